package auth_test

import (
	"context"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
)

// onceValid accepts the first token that it is asked about, and then none.
type onceValid struct {
	auth.Verifier
	spent bool
}

func (v *onceValid) Verify(context.Context, string, auth.Audience) (auth.Principal, error) {
	if v.spent {
		return auth.Principal{}, auth.ErrRefused
	}
	v.spent = true
	return auth.Principal{Account: "acme"}, nil
}

func TestACheckIsSharedOnlyWithinItsPageForItsTokenAndService(t *testing.T) {
	verifier := auth.SharingVerifier{Verifier: &onceValid{}}
	page := auth.ShareChecks(t.Context())
	for _, c := range []struct {
		name     string
		caller   context.Context
		token    string
		audience auth.Audience
		valid    bool
	}{
		{"the first call", page, "a", auth.Messaging, true},
		{"the page's next call", page, "a", auth.Messaging, true},
		{"another token", page, "b", auth.Messaging, false},
		{"another service", page, "a", auth.Projects, false},
		{"the page drawn again", auth.ShareChecks(page), "a", auth.Messaging, false},
		{"a call by itself", t.Context(), "a", auth.Messaging, false},
	} {
		if _, err := verifier.Verify(auth.WithChecksOf(t.Context(), c.caller), c.token, c.audience); (err == nil) != c.valid {
			t.Errorf("%s gives %v", c.name, err)
		}
	}
}

// validWhileWanted accepts any token, unless its caller has gone.
type validWhileWanted struct{ auth.Verifier }

func (validWhileWanted) Verify(ctx context.Context, _ string, _ auth.Audience) (auth.Principal, error) {
	return auth.Principal{}, ctx.Err()
}

func TestACallThatIsGivenUpFailsNoOtherOfItsPage(t *testing.T) {
	verifier, page := auth.SharingVerifier{Verifier: validWhileWanted{}}, auth.ShareChecks(t.Context())
	givenUp, cancel := context.WithCancel(page)
	cancel()
	if _, err := verifier.Verify(givenUp, "a", auth.Messaging); err == nil {
		t.Error("a call that was given up went on")
	}
	if _, err := verifier.Verify(page, "a", auth.Messaging); err != nil {
		t.Error(err)
	}
}
