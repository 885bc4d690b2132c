package web

import "context"

// An act's toast shows once, on the page that the act leads to. It is handed to that page if the same request draws it,
// and otherwise waits in the session.

// handedToastKey holds a *string, which the page empties.
type handedToastKey struct{}

// takeToast returns the toast that this page is to show, and no other.
func (u *userRequest) takeToast() string {
	// One that waits in the session meanwhile is another tab's.
	if handed, ok := u.r.Context().Value(handedToastKey{}).(*string); ok {
		toast := *handed
		*handed = ""
		return toast
	}
	if u.storedToast == "" {
		return ""
	}
	taken, err := u.config.Store.TakeToast(u.r.Context(), u.sessionCookie(u.r), u.storedToast)
	if err != nil {
		u.config.Log.WarnContext(u.r.Context(), "a toast waits for the next page", "error", err)
	}
	if !taken {
		return ""
	}
	return u.storedToast
}

// storeToast leaves a toast for the browser's next page. The act is done, so a failure here must not read as the act's.
func (u *userRequest) storeToast(toast string) {
	ctx := context.WithoutCancel(u.r.Context())
	if err := u.config.Store.SetToast(ctx, u.sessionCookie(u.r), toast); err != nil {
		u.config.Log.WarnContext(ctx, "a toast is lost", "error", err)
	}
}
