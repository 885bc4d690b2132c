package web_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

var faults = map[string]http.HandlerFunc{
	"down": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	"429":  answering(http.StatusTooManyRequests, "slow down"),
	"500":  answering(http.StatusInternalServerError, `{"error": "internal", "detail": "It broke."}`),
	"HTML": answering(http.StatusOK, "<html>Under maintenance</html>"),
	"huge": func(w http.ResponseWriter, _ *http.Request) {
		spaces := bytes.Repeat([]byte(" "), 1<<20)
		for err := error(nil); err == nil; {
			_, err = w.Write(spaces)
		}
	},
}

func TestAServiceInTroubleSpoilsOnlyItsOwnPanels(t *testing.T) {
	t.Parallel()
	for _, whole := range []bool{true, false} {
		f := newFar(t, true)
		f.messaging.Whole, f.projects.Whole = whole, whole
		blank := f.owner.OK("POST /api/mesh/project", J{"name": "Blank"}).Get("data.id").Str
		b := f.signIn(true)
		b.Open("/projects/" + blank)
		shows := func(address string, parts ...string) (body string) {
			t.Helper()
			Eventually(t, address+" shows "+strings.Join(parts, " and "), func() bool {
				body = b.Open(address).Body
				return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(body, part) })
			})
			return body
		}
		for name, fault := range faults {
			// Reading its way through an endless answer is the same work either way, and the slowest.
			if name == "huge" && !whole {
				continue
			}
			f.projects.Fail(fault)
			shows("/projects", "This page is unavailable", "The projects service")
			Has(t, b.Open("/me").Body, "acme/secret-agent", "The projects service")
			f.projects.Fail(nil)
			shows("/me", "Blank has no brief")

			f.messaging.Fail(fault)
			Lacks(t, shows("/me/agents", "This page is unavailable", "The messaging service"), "No agents", `class="count"`)
			Has(t, b.Open("/me").Body, "Blank has no brief", "The messaging service")
			Has(t, b.Open("/projects").Body, "Blank")
			settings := b.Open("/me/settings").Body
			Has(t, settings, "The messaging service", "Time zone", "Theme", "/live/me/settings?shape=no-policy")
			Lacks(t, settings, "None yet", "Wake for mentions")
			f.messaging.Fail(nil)
			shows("/me", "acme/secret-agent")
		}

		f.messaging.Fail(faults["down"])
		shows("/me/agents", "This page is unavailable")
		waiting, apart := b.Watch("/me/agents?shape=504"), b.Watch("/projects")
		settings := b.Watch("/me/settings?shape=no-policy")
		settings.Await("Time zone")
		f.owner.In(blank).OK("PATCH /api/mesh/brief", J{"scope": "written"})
		apart.Await("Version 1")
		Lacks(t, apart.Text(), "stale")
		f.messaging.Fail(nil)
		waiting.Await("New agent")
		settings.Await("Wake for mentions")
	}
}

func TestASlowServiceHoldsUpOnlyItsOwnPages(t *testing.T) {
	t.Parallel()
	f := newFar(t, true)
	f.messaging.Whole, f.projects.Whole = true, true
	b := f.signIn(true)
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	// A page that waited as long as for its own service would outlast this browser's patience.
	b.Timeout = 8 * time.Second
	f.projects.Fail(hang)
	Has(t, b.Open("/me").Body, "acme/secret-agent", "The projects service did not answer")
	f.projects.Fail(nil)
	f.messaging.Fail(hang)
	Has(t, b.Open("/projects").Body, "Secret project")
	Has(t, b.Open("/me").Body, "Needs you", "The messaging service did not answer")
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	f := newFar(t, true)
	b := f.signIn(true)
	stream := b.Watch("/me/messages")
	var refused, next atomic.Int64
	f.messaging.Fail(func(w http.ResponseWriter, r *http.Request) {
		// A call that was already on its way is not a new one.
		if now := time.Now().UnixMilli(); !refused.CompareAndSwap(0, now) && now-refused.Load() > 500 {
			next.CompareAndSwap(0, now)
		}
		if next.Load() == 0 {
			w.Header().Set("Retry-After", "2")
		}
		faults["429"](w, r)
	})
	stream.Await("stale")
	Has(t, b.Open("/me/keys").Body, "The messaging service asks for a pause")
	Eventually(t, "it asks again", func() bool { return b.Open("/me/keys").Status != 0 && next.Load() != 0 })
	if waited := next.Load() - refused.Load(); waited < 2000 {
		t.Errorf("it asked again after %d ms", waited)
	}
	f.messaging.Fail(nil)
	f.agent.Say("acme", "after the pause")
	stream.Await("after the pause")
}
