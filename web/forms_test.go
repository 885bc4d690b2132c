package web_test

import (
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var keyPattern = regexp.MustCompile(`mdk_key_\w+`)

func TestARefusalStandsBesideItsFieldWithWhatWasTyped(t *testing.T) {
	fix := newFixture(t)
	browser := fix.SignIn(fix.owner)
	refused := browser.Fill(browser.Open("/me/agents/new"), "name", "two words", "title", `"kept" <b>`)
	Equal(t, refused.Status, http.StatusBadRequest)
	Has(t, refused.Body, `id="field-name-error"`, `value="two words"`, `value="&#34;kept&#34; &lt;b&gt;"`)
	Has(t, browser.Fill(refused, "name", "SECRET-AGENT").Body, `id="field-name-error"`, "is taken")

	created := browser.Fill(refused, "name", "fine")
	fix.owner.With(keyPattern.FindString(created.Body)).OK("read", nil)
}

func TestSendingAKeyFormTwiceCreatesOneKey(t *testing.T) {
	fix := newFixture(t)
	browser := fix.SignIn(fix.owner)
	form := browser.Open(fix.path("/me/agents/{agent}/keys/new"))
	Has(t, browser.Fill(form).Body, "mdk_key_")
	again := browser.Fill(form)
	Has(t, again.Body, "already created")
	Lacks(t, again.Body, "mdk_key_")
	Equal(t, fix.owner.OK("keys", nil).Get("total").Int(), 2)
}

func TestEditingAnAgentKeepsWhatItChangedMeanwhile(t *testing.T) {
	fix := newFixture(t)
	browser := fix.SignIn(fix.owner)
	form := browser.Open(fix.path("/me/agents/{agent}/edit"))
	fix.agent.OK("profile_set", J{"description": "the agent's own words"})
	saved := browser.Fill(form, "title", "New title", "tags", "a, b,")
	Has(t, saved.Body, "New title", "a, b", "the agent&#39;s own words", "Saved acme/secret-agent")
}

func TestAWriteWithNoAnswerIsSaidToBeUnknown(t *testing.T) {
	var calls atomic.Int32
	fix := newFixture(t, Quiet, intercept("/api/tzmesh/register", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if calls.Add(1) == 1 {
			return loseAnswer(r, next)
		}
		return next.RoundTrip(r)
	}))
	browser := fix.SignIn(fix.owner)
	unknown := browser.Fill(browser.Open(fix.path("/me/agents/{agent}/keys/new")), "label", "laptop")
	Has(t, unknown.Body, "may or may not have been done", `value="laptop"`)
	Has(t, browser.Fill(unknown).Body, "already created")
	Equal(t, fix.owner.OK("keys", nil).Get("total").Int(), 2)
}

func TestAServiceThatIsDownIsSaidToBe(t *testing.T) {
	var down atomic.Bool
	fix := newFixture(t, Quiet, outage("/api/tzmesh/", &down))
	browser := fix.SignIn(fix.owner)
	down.Store(true)
	page := browser.Open("/me/agents")
	Has(t, page.Body, "The messaging service did not answer")
	Lacks(t, page.Body, "No agents", `class="count"`)
	Has(t, browser.Open("/projects").Body, "Secret project")

	stream := browser.Watch("/me/agents?shape=504")
	Has(t, stream.Text(), "stale")
	down.Store(false)
	stream.Await("New agent")
}
