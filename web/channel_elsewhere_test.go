package web_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestChannelsAndProfilesAreEditedWithOnlyDocumentedArguments(t *testing.T) {
	fix := newRemoteFixture(t, configuredClient)
	browser := fix.signIn()
	channelPath := browser.Fill(browser.Open("/me/channels/new"), "name", "news").URL.Path
	fix.agent.OK("join", J{"channel": "acme/#news"})
	for name, form := range map[string]string{"a channel": channelPath + "/edit", "an agent": fix.path("/me/agents/{agent}/edit")} {
		t.Run(name, func(t *testing.T) {
			browser := browser.For(t)
			opened := browser.Open(form)
			Has(t, browser.Fill(opened, "description", "first words").Body, "Saved")
			Equal(t, browser.Fill(opened, "description", "second words").Status, http.StatusConflict)
		})
	}
	for _, want := range []string{"is now a poster", "was a poster already"} {
		Has(t, browser.Submit(channelPath+"/members/"+fix.agent.ID+"/role", "role", "poster", "holds", "true").Body, want, ">Poster<")
	}
	Lacks(t, strings.Join(fix.messaging.Calls(""), " "), "expected_versions")
	Lacks(t, strings.Join(fix.messaging.Calls("/api/tzmesh/create"), " "), "client_id")
}
