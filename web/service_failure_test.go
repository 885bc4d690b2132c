package web_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// awaitPage opens a page until it has every part, and returns it.
func awaitPage(browser Browser, address string, parts ...string) string {
	browser.T.Helper()
	var body string
	Eventually(browser.T, address+" shows "+strings.Join(parts, " and "), func() bool {
		body = browser.Open(address).Body
		isMissing := func(part string) bool { return !strings.Contains(body, part) }
		return !slices.ContainsFunc(parts, isMissing)
	})
	return body
}

func TestAFailingServiceSpoilsOnlyItsOwnPanels(t *testing.T) {
	t.Parallel()
	for name, hasOurCalls := range serviceKinds {
		t.Run(name, func(t *testing.T) {
			fix := newRemoteFixture(t, configuredClient)
			fix.messaging.Whole, fix.projects.Whole = hasOurCalls, hasOurCalls
			blank := fix.owner.OK("POST /api/mesh/project", J{"name": "Blank"}).Get("data.id").Str
			browser := fix.signIn()
			browser.Open("/projects/" + blank)

			failures := map[string]http.HandlerFunc{
				"down": breakConnection,
				"429":  tooManyRequests,
				"500":  messagingError,
				"HTML": maintenancePage,
			}
			// Reading its way through an endless answer is the same work for either kind, and the slowest.
			if hasOurCalls {
				failures["endless"] = answerEndlessly
			}
			for name, failure := range failures {
				t.Run(name, func(t *testing.T) { checkEachServiceFailing(t, fix, browser.For(t), failure) })
			}

			fix.messaging.Fail(breakConnection)
			awaitPage(browser, "/me/agents", "This page is unavailable")
			agentsTab, projectsTab := browser.Watch("/me/agents?shape=504"), browser.Watch("/projects")
			settingsTab := browser.Watch("/me/settings?shape=no-policy")
			settingsTab.Await("Time zone")
			fix.owner.In(blank).OK("PATCH /api/mesh/brief", J{"scope": "written"})
			projectsTab.Await("Version 1")
			Lacks(t, projectsTab.Text(), "stale")
			fix.messaging.Fail(nil)
			agentsTab.Await("New agent")
			settingsTab.Await("Wake for mentions")
		})
	}
}

// checkEachServiceFailing has the projects service fail and recover, and then messaging.
func checkEachServiceFailing(t *testing.T, fix remoteFixture, browser Browser, failure http.HandlerFunc) {
	fix.projects.Fail(failure)
	awaitPage(browser, "/projects", "This page is unavailable", "The projects service")
	Has(t, browser.Open("/me").Body, "acme/secret-agent", "The projects service")
	fix.projects.Fail(nil)
	awaitPage(browser, "/me", "Blank has no brief")

	fix.messaging.Fail(failure)
	agents := awaitPage(browser, "/me/agents", "This page is unavailable", "The messaging service")
	Lacks(t, agents, "No agents", `class="count"`)
	Has(t, browser.Open("/me").Body, "Blank has no brief", "The messaging service")
	Has(t, browser.Open("/projects").Body, "Blank")
	settings := browser.Open("/me/settings").Body
	Has(t, settings, "The messaging service", "Time zone", "Theme", "/live/me/settings?shape=no-policy")
	Lacks(t, settings, "None yet", "Wake for mentions")
	fix.messaging.Fail(nil)
	awaitPage(browser, "/me", "acme/secret-agent")
}

func TestASlowServiceHoldsUpOnlyItsOwnPages(t *testing.T) {
	t.Parallel()
	fix := newRemoteFixture(t, configuredClient)
	fix.messaging.Whole, fix.projects.Whole = true, true
	browser := fix.signIn()

	// A page that waited as long as for its own service would outlast this browser's patience.
	browser.Timeout = 8 * time.Second
	fix.projects.Fail(neverAnswer)
	Has(t, browser.Open("/me").Body, "acme/secret-agent", "The projects service did not answer")
	fix.projects.Fail(nil)
	fix.messaging.Fail(neverAnswer)
	Has(t, browser.Open("/projects").Body, "Secret project")
	Has(t, browser.Open("/me").Body, "Needs you", "The messaging service did not answer")
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	fix := newRemoteFixture(t, configuredClient)
	browser := fix.signIn()
	stream := browser.Watch("/me/messages")
	var refusedAt, askedAgainAt atomic.Int64
	fix.messaging.Fail(func(w http.ResponseWriter, r *http.Request) {
		// A call that was already on its way is not a new one.
		now := time.Now().UnixMilli()
		isFirst := refusedAt.CompareAndSwap(0, now)
		if !isFirst && now-refusedAt.Load() > 500 {
			askedAgainAt.CompareAndSwap(0, now)
		}
		if askedAgainAt.Load() == 0 {
			w.Header().Set("Retry-After", "2")
		}
		tooManyRequests(w, r)
	})
	stream.Await("stale")
	Has(t, browser.Open("/me/keys").Body, "The messaging service asks for a pause")
	Eventually(t, "it asks again", func() bool { return browser.Open("/me/keys").Status != 0 && askedAgainAt.Load() != 0 })
	if waited := askedAgainAt.Load() - refusedAt.Load(); waited < 2000 {
		t.Errorf("it asked again after %d ms", waited)
	}
	fix.messaging.Fail(nil)
	fix.agent.Say("acme", "after the pause")
	stream.Await("after the pause")
}
