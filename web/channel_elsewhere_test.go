package web_test

import (
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestChannelsAndProfilesAreEditedWithOnlyDocumentedArguments(t *testing.T) {
	f := newFar(t, true)
	b := f.signIn(true)
	room := b.Fill(b.Open("/me/channels/new"), "name", "news").URL.Path
	f.agent.OK("join", J{"channel": "acme/#news"})
	for _, form := range []string{room + "/edit", f.path("/me/agents/{agent}/edit")} {
		opened := b.Open(form)
		Has(t, b.Fill(opened, "description", "first words").Body, "Saved")
		OldEqual(t, b.Fill(opened, "description", "second words").Status, 409)
	}
	for _, want := range []string{"is now a poster", "was a poster already"} {
		Has(t, b.Submit(room+"/members/"+f.agent.ID+"/role", "role", "poster", "holds", "true").Body, want, ">Poster<")
	}
	Lacks(t, strings.Join(f.messaging.Calls(""), " "), "expected_versions")
	Lacks(t, strings.Join(f.messaging.Calls("/api/tzmesh/create"), " "), "client_id")
}
