package alerts

import (
	"context"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

var errNoSubscription = api.Errorf(http.StatusNotFound, "That browser gets no alerts. It may have been signed out.").At("subscription")

// splitBySignIn returns the subscriptions whose browsers are still signed in, and the ids of the others.
func (s *Service) splitBySignIn(ctx context.Context, subscriptions []destination) (live []destination, ended []string, err error) {
	if len(subscriptions) == 0 {
		return nil, nil, nil
	}
	grants := make([]string, len(subscriptions))
	for i, d := range subscriptions {
		grants[i] = *d.GrantID
	}
	signIns, err := s.config.SignIns(ctx, grants)
	if err != nil {
		return nil, nil, err
	}
	signedIn := map[string]bool{}
	for _, signIn := range signIns {
		signedIn[signIn.Grant] = true
	}
	for _, d := range subscriptions {
		if signedIn[*d.GrantID] {
			live = append(live, d)
		} else {
			ended = append(ended, d.ID)
		}
	}
	return live, ended, nil
}

// DeleteSignedOut deletes the subscriptions of browsers that are signed out. They get nothing in any case.
func (s *Service) DeleteSignedOut(ctx context.Context) error {
	all, err := postgres.Rows[destination](ctx, s.db, "list all subscriptions", `
		SELECT id, grant_id FROM destinations WHERE browser_id IS NOT NULL`, nil)
	if err != nil {
		return err
	}
	_, ended, err := s.splitBySignIn(ctx, all)
	if err != nil {
		return err
	}
	return deleteDestinations(ctx, s.db, ended...)
}

// browsers is an account's live subscriptions, the newest first, as one of its browsers sees them.
type browsers struct {
	caller        auth.SignIn
	subscriptions []destination
}

func (s *Service) readBrowsers(ctx context.Context, c core.Caller) (browsers, error) {
	own, err := s.config.SignIns(ctx, []string{c.Grant})
	if err != nil {
		return browsers{}, err
	}
	if len(own) == 0 {
		return browsers{}, auth.ErrRefused
	}
	all, err := postgres.Rows[destination](ctx, s.db, "list subscriptions", `
		SELECT * FROM destinations WHERE account_id = @account AND participant_id IS NULL AND format = 'push' ORDER BY id DESC`,
		postgres.Args{"account": c.Account})
	if err != nil {
		return browsers{}, err
	}
	live, _, err := s.splitBySignIn(ctx, all)
	if err != nil {
		return browsers{}, err
	}
	return browsers{caller: own[0], subscriptions: live}, nil
}

// find returns the subscription with an id, or with "" the caller's own.
func (b browsers) find(id string) (destination, bool) {
	id = cleanID(id)
	i := slices.IndexFunc(b.subscriptions, func(d destination) bool { return d.ID == id || (id == "" && b.isCurrent(d)) })
	if i < 0 {
		return destination{}, false
	}
	return b.subscriptions[i], true
}

func (b browsers) isCurrent(d destination) bool { return *d.BrowserID == b.caller.Browser }

func (b browsers) show(d destination) wire.PushSubscription {
	return wire.PushSubscription{
		ID: d.ID, Browser: d.Name, Current: b.isCurrent(d), Level: d.Level, HideText: !d.IncludeText,
		CreatedAt: d.CreatedAt, LastSent: d.LastSent,
	}
}

func (s *Service) pushList(ctx context.Context, c core.Caller, _ api.None) (wire.PushSubscriptions, error) {
	all, err := s.readBrowsers(ctx, c)
	if err != nil {
		return wire.PushSubscriptions{}, err
	}
	out := wire.PushSubscriptions{Key: s.pushKey.Public, Subscriptions: []wire.PushSubscription{}}
	for _, d := range all.subscriptions {
		out.Subscriptions = append(out.Subscriptions, all.show(d))
	}
	return out, nil
}

func (to settings) withPushOptions(in wire.PushOptions) (settings, error) {
	if in.HideText != nil {
		to.IncludeText = !*in.HideText
	}
	if err := setLevel(in.Level, &to.Level); err != nil {
		return settings{}, err
	}
	return to, nil
}

func (s *Service) pushSet(ctx context.Context, c core.Caller, in wire.PushSetRequest) (wire.PushAnswer, error) {
	all, err := s.readBrowsers(ctx, c)
	if err != nil {
		return wire.PushAnswer{}, err
	}
	before, ok := all.find(in.Subscription)
	if !ok {
		return wire.PushAnswer{}, errNoSubscription
	}
	wanted, err := before.withPushOptions(in.PushOptions)
	if err != nil {
		return wire.PushAnswer{}, err
	}
	if wanted == before.settings {
		return wire.PushAnswer{Subscription: all.show(before), Effect: api.Effect{Unchanged: true}}, nil
	}
	after, err := saveSettings(ctx, s.db, before.ID, wanted)
	if err != nil {
		return wire.PushAnswer{}, postgres.IfMissing(err, errNoSubscription)
	}
	audit.Note(ctx, "Changed a browser's alerts", after.Name)
	return wire.PushAnswer{Subscription: all.show(after)}, nil
}

func (s *Service) pushUnsubscribe(ctx context.Context, c core.Caller, in wire.PushRequest) (api.Effect, error) {
	all, err := s.readBrowsers(ctx, c)
	if err != nil {
		return api.Effect{}, err
	}
	subscription, ok := all.find(in.Subscription)
	if !ok {
		return api.Effect{Unchanged: true}, nil
	}
	audit.Note(ctx, "Turned off a browser's alerts", subscription.Name)
	return api.Effect{}, deleteDestinations(ctx, s.db, subscription.ID)
}

func (s *Service) pushTest(ctx context.Context, c core.Caller, in wire.PushRequest) (wire.Attempt, error) {
	all, err := s.readBrowsers(ctx, c)
	if err != nil {
		return wire.Attempt{}, err
	}
	subscription, ok := all.find(in.Subscription)
	if !ok {
		return wire.Attempt{}, errNoSubscription
	}
	return s.sendTest(ctx, subscription)
}
