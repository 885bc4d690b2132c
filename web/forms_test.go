package web_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

var keyPattern = regexp.MustCompile(`mdk_key_\w+`)

func TestARefusalStandsBesideItsFieldWithWhatWasTyped(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	refused := b.Fill(b.Open("/me/agents/new"), "name", "two words", "title", `"kept" <b>`)
	OldEqual(t, refused.Status, 400)
	Has(t, refused.Body, `id="field-name-error"`, `value="two words"`, `value="&#34;kept&#34; &lt;b&gt;"`)
	Has(t, b.Fill(refused, "name", "SECRET-AGENT").Body, `id="field-name-error"`, "is taken")

	made := b.Fill(refused, "name", "fine")
	e.owner.With(keyPattern.FindString(made.Body)).OK("read", nil)
}

func TestSendingAKeyFormTwiceMakesOneKey(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	form := b.Open(e.path("/me/agents/{agent}/keys/new"))
	Has(t, b.Fill(form).Body, "mdk_key_")
	again := b.Fill(form)
	Has(t, again.Body, "already created")
	Lacks(t, again.Body, "mdk_key_")
	OldEqual(t, e.owner.OK("keys", nil).Get("total"), 2)
}

func TestEditingAnAgentKeepsWhatItChangedMeanwhile(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	form := b.Open(e.path("/me/agents/{agent}/edit"))
	e.agent.OK("profile_set", J{"description": "the agent's own words"})
	Has(t, b.Fill(form, "title", "New title", "tags", "a, b,").Body, "New title", "a, b", "the agent&#39;s own words", "Saved acme/secret-agent")
}

func TestAWriteWithNoAnswerIsSaidToBeUnknown(t *testing.T) {
	var calls atomic.Int32
	e := newEstate(t, Quiet, intercept("/api/tzmesh/register", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if calls.Add(1) == 1 {
			return loseAnswer(r, next)
		}
		return next.RoundTrip(r)
	}))
	b := e.SignIn(e.owner)
	unknown := b.Fill(b.Open(e.path("/me/agents/{agent}/keys/new")), "label", "laptop")
	Has(t, unknown.Body, "may or may not have been done", `value="laptop"`)
	Has(t, b.Fill(unknown).Body, "already created")
	OldEqual(t, e.owner.OK("keys", nil).Get("total"), 2)
}

// outage makes a service answer as a broken proxy would, while down is set.
func outage(prefix string, down *atomic.Bool) func(*server.Config) {
	return intercept(prefix, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if down.Load() {
			return &http.Response{StatusCode: http.StatusBadGateway, Status: "502 Bad Gateway", Body: io.NopCloser(strings.NewReader("<html>"))}, nil
		}
		return next.RoundTrip(r)
	})
}

func TestAServiceThatIsDownIsSaidToBe(t *testing.T) {
	var down atomic.Bool
	e := newEstate(t, Quiet, outage("/api/tzmesh/", &down))
	b := e.SignIn(e.owner)
	down.Store(true)
	page := b.Open("/me/agents")
	Has(t, page.Body, "The messaging service did not answer")
	Lacks(t, page.Body, "No agents", `class="count"`)
	Has(t, b.Open("/projects").Body, "Secret project")

	stream := b.Watch("/me/agents?shape=504")
	Has(t, stream.Text(), "stale")
	down.Store(false)
	stream.Await("New agent")
}
