package auth_test

import (
	"net/http"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
)

func TestAVerifiersRefusalsAskForANewSignIn(t *testing.T) {
	for name, refusal := range map[string]error{"refused": auth.ErrRefused, "suspended": auth.ErrSuspended} {
		t.Run(name, func(t *testing.T) {
			if !api.HasStatus(refusal, http.StatusUnauthorized) {
				t.Errorf("got status %d", api.AsError(refusal).Status)
			}
		})
	}
}

func TestNoPathIsTheResourceOfTwoServices(t *testing.T) {
	owners := map[string]auth.Audience{}
	for audience, paths := range auth.Resources {
		for _, path := range paths {
			if other, taken := owners[path]; taken {
				t.Errorf("%s is both %s's and %s's", path, other, audience)
			}
			owners[path] = audience
		}
	}
}

func TestNoAppCanAskForTheAccountItself(t *testing.T) {
	if paths, offered := auth.Resources[auth.Identity]; offered {
		t.Errorf("identity is a resource at %v", paths)
	}
}

// During an upgrade, replicas of two versions must hear each other's revocations.
func TestTheTopicOfAnAccountsCredentialsIsFixed(t *testing.T) {
	if got := auth.Topic("a_1"); got != "credentials:a_1" {
		t.Errorf("got %q", got)
	}
}
