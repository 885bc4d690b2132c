package ui

import "context"

type offersKey struct{}

// WithOffers tells components which addresses the services can serve.
func WithOffers(ctx context.Context, offers func(href string) bool) context.Context {
	return context.WithValue(ctx, offersKey{}, offers)
}

// Offered is false for an address that would only say that a service cannot do this. Buttons that lead to one are left out.
func Offered(ctx context.Context, href string) bool {
	offers, limited := ctx.Value(offersKey{}).(func(string) bool)
	return !limited || offers(href)
}
