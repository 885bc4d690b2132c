package web_test

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/meshdeck/meshdeck/internal/server"
	. "github.com/meshdeck/meshdeck/internal/testkit"
)

var keyPattern = regexp.MustCompile(`mdk_key_\w+`)

func TestARefusalStandsBesideItsFieldWithWhatWasTyped(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	refused := b.Fill(b.Open("/me/agents/new"), "name", "two words", "title", `"kept" <b>`, "visibility", "public")
	Equal(t, refused.Status, 400)
	Has(t, refused.Body, `id="field-name-error"`, `value="two words"`, `value="&#34;kept&#34; &lt;b&gt;"`, `value="public" checked`)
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
	Has(t, again.Body, "already made")
	Lacks(t, again.Body, "mdk_key_")
	Equal(t, e.owner.OK("keys", nil).Get("total"), 2)
}

func TestEditingAnAgentKeepsWhatItChangedMeanwhile(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	form := b.Open(e.path("/me/agents/{agent}/edit"))
	e.agent.OK("profile_set", J{"description": "the agent's own words"})
	Has(t, b.Fill(form, "title", "New title", "tags", "a, b,").Body, "New title", "a, b", "the agent&#39;s own words", "Saved acme/secret-agent")
}

func TestAFormOutlivesItsSignIn(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	form := b.Open(e.path("/projects/{project}/brief"))
	e.SQL(`DELETE FROM identity.browsers`)
	held := b.Fill(form, "goals", "typed\r\nwith care")
	Has(t, held.Body, "Your sign-in has ended")
	b.Fill(b.Open("/me"), "login", "acme", "password", Password)
	Has(t, b.Fill(held).Body, "typed\nwith care", "Saved as version 2")
}

func TestASaveSendsOnlyTheChangedFieldsAndItsVersion(t *testing.T) {
	var sent atomic.Value
	e := newEstate(t, intercept("/api/mesh/brief", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		sent.Store(string(body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		return next.RoundTrip(r)
	}))
	e.owner.In(e.ids["project"]).OK("PATCH /api/mesh/brief", J{"goals": []string{"one", "two"}, "context": "\nfirst\n\nthird \n"})
	b := e.SignIn(e.owner)
	saved := b.Fill(b.Open(e.path("/projects/{project}/brief")), "scope", "new")
	Equal(t, sent.Load(), `{"scope":"new","expectedVersion":2}`)
	Has(t, b.Fill(saved).Body, "nothing was saved")
}

func TestBriefEditsToDifferentFieldsBothStandAndToOneFieldConflict(t *testing.T) {
	e := newEstate(t)
	b, lead := e.SignIn(e.owner), e.owner.In(e.ids["project"])
	brief := func() string {
		return lead.OK("GET /api/mesh/context", nil).Get("data.[briefVersion,brief.goals,brief.stack]").Raw
	}
	form := b.Open(e.path("/projects/{project}/brief"))
	b.Fill(form, "goals", "theirs")
	b.Fill(form, "stack", "Go")
	Equal(t, brief(), `[3,"theirs","Go"]`)
	Has(t, b.Fill(form, "stack", "Go").Body, "Already saved")

	conflict := b.Fill(form, "goals", "mine")
	Equal(t, conflict.Status, 409)
	Has(t, conflict.Body, "mine</textarea>", "Goals in version 3", ">theirs<", "Go</textarea>")
	Equal(t, brief(), `[3,"theirs","Go"]`)

	// Another kind of refusal must not count as having seen the other version.
	tooLong := b.Fill(form, "goals", "mine", "context", strings.Repeat("x", 128<<10+1))
	Has(t, tooLong.Body, `id="field-context-error"`)
	Equal(t, b.Fill(tooLong, "context", "").Status, 409)

	b.Fill(conflict, "goals", "theirs and mine")
	Equal(t, brief(), `[4,"theirs and mine","Go"]`)
}

func TestAStaleRemovalShowsTheColleaguesDecision(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	form := b.Open(Href(b.Open("/me/moderation"), "Remove account"))
	b.Fill(form, "reason", "first", "length", "forever")
	stopped := b.Fill(form, "reason", "second", "length", "day")
	Equal(t, stopped.Status, 409)
	Has(t, stopped.Body, "removed the account for good", `value="second"`)
	Has(t, e.spam.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "for good")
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
	Has(t, b.Fill(unknown).Body, "already made")
	Equal(t, e.owner.OK("keys", nil).Get("total"), 2)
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

	stream := b.Watch("/me/agents?recovering=1")
	Has(t, stream.Text(), "stale")
	down.Store(false)
	stream.Await("navigate")
}
