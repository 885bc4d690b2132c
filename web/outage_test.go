package web_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// mishap is one way for a call to go wrong.
type mishap struct {
	name string
	// answer is nil for a connection that is refused.
	answer http.HandlerFunc
	// late says that the service does the call's work first.
	late bool
	// spreads says that every later call goes the same way.
	spreads bool
}

var (
	refusedConnection = mishap{name: "a refused connection"}
	hang              = mishap{name: "a hang", answer: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }}
	mishaps           = []mishap{
		refusedConnection,
		{name: "a broken connection", answer: faults["down"]},
		{name: "a 429", answer: faults["429"]},
		{name: "a 500", answer: internalError},
		{name: "a proxy's 404", answer: answering(http.StatusNotFound, "404 page not found"), spreads: true},
		{name: "HTML", answer: faults["HTML"]},
		{name: "half an answer", answer: answering(http.StatusOK, `{"data": {"cases": [`)},
		{name: "other JSON", answer: answering(http.StatusOK, `{"status": "maintenance"}`)},
	}
	lostAnswers = []mishap{
		{name: "a lost answer", answer: faults["down"], late: true},
		{name: "a late 500", answer: internalError, late: true},
		{name: "a late 502", answer: answering(http.StatusBadGateway, "<html>Bad gateway</html>"), late: true},
	}
)

func internalError(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/api/mesh/") {
		answering(http.StatusInternalServerError, `{"error": {"code": "INTERNAL_ERROR", "message": "It broke."}}`)(w, r)
	} else {
		faults["500"](w, r)
	}
}

// plan says what goes wrong with a call, if anything. N counts the calls of that name since the plan began, from 1.
type plan func(call string, n int) *mishap

// unreliable is a dashboard whose calls to the services elsewhere go wrong to a plan.
type unreliable struct {
	far
	// data puts the services' rows back.
	data    *proof
	browser Browser

	mu    sync.Mutex
	plan  plan
	calls []string
	// struck holds what went wrong with each call that did.
	struck []mishap
}

func newUnreliable(t *testing.T, whole bool, timeout time.Duration) *unreliable {
	o := &unreliable{}
	o.far = newFar(t, true, intercept("/api/", o.send), func(c *server.Config) {
		c.Parts.PollEvery, c.Parts.Timeout = 10*time.Millisecond, timeout
	})
	for _, v := range []*Vendor{o.messaging, o.projects} {
		v.Whole = whole
		v.Fail(func(w http.ResponseWriter, r *http.Request) { o.serve(v, w, r) })
	}
	o.data = &proof{estate: o.estate}
	o.data.furnish()
	// A vendor's desk has only the reports that reached the moderator, and the removals that this dashboard made.
	o.data.stranger.OK("join", J{"channel": "#tavern"})
	o.data.stranger.OK("report_message", J{"channel": "#tavern", "message": o.spam.Say("#tavern", "miracle cure").Get("id").Str})
	o.browser = o.signIn(true)
	return o
}

// withEachService runs a test against services that have our additions, and against a vendor's.
func withEachService(t *testing.T, timeout time.Duration, test func(*testing.T, *unreliable)) {
	for name, whole := range map[string]bool{"ours": true, "a vendor's": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newUnreliable(t, whole, timeout))
		})
	}
}

// mishapHeader carries the place of a call's mishap in struck, from the dashboard's side of the network to the service's.
const mishapHeader = "Test-Mishap"

func (o *unreliable) send(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	o.mu.Lock()
	call := r.Method + " " + r.URL.Path
	o.calls = append(o.calls, call)
	var m *mishap
	if o.plan != nil {
		m = o.plan(call, occurrences(o.calls, call))
	}
	if m != nil {
		r = r.Clone(r.Context())
		r.Header.Set(mishapHeader, fmt.Sprint(len(o.struck)))
		if o.struck = append(o.struck, *m); m.spreads {
			o.plan = everyCall(*m)
		}
	}
	o.mu.Unlock()
	if m != nil && m.answer == nil {
		// Closing the service's port would let another program take it.
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}
	return next.RoundTrip(r)
}

func (o *unreliable) serve(v *Vendor, w http.ResponseWriter, r *http.Request) {
	var place int
	if _, err := fmt.Sscan(r.Header.Get(mishapHeader), &place); err != nil {
		v.Pass(w, r)
		return
	}
	o.mu.Lock()
	m := o.struck[place]
	o.mu.Unlock()
	if m.late {
		v.Pass(httptest.NewRecorder(), r)
	}
	m.answer(w, r)
}

func occurrences(calls []string, call string) (n int) {
	for _, made := range calls {
		if made == call {
			n++
		}
	}
	return n
}

func (o *unreliable) follow(p plan) (calls []string, struck int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	calls, o.calls, o.plan = o.calls, nil, p
	return calls, len(o.struck)
}

// during does something under a plan, and returns the calls that were made and whether any went wrong.
func (o *unreliable) during(p plan, do func()) (calls []string, struck bool) {
	_, before := o.follow(p)
	do()
	calls, after := o.follow(nil)
	return calls, after > before
}

// everyCall has all calls go wrong.
func everyCall(m mishap) plan { return func(string, int) *mishap { return &m } }

// pages finds one of each kind of the desk's and the projects' pages that the service offers.
func (o *unreliable) pages() []harness.Answer {
	start := []string{o.path("/projects/{project}"), o.path("/projects/{project}/tickets/{waiting}"), "/projects", "/me/moderation"}
	if o.messaging.Whole {
		start = append(start, o.data.addresses()...)
	}
	for _, form := range Forms(o.browser.Open("/me/moderation")) {
		if pick, ok := form.Unticked["pick"]; ok {
			start = append(start, "/me/moderation/selected/dismiss?pick="+pick, "/me/moderation/selected/both?pick="+pick)
			break
		}
	}
	return slices.DeleteFunc(crawl(o.browser, start), func(page harness.Answer) bool {
		isOurs := strings.HasPrefix(page.URL.Path, "/me/moderation") || strings.HasPrefix(page.URL.Path, "/projects")
		return !isOurs || !strings.Contains(page.Body, `<div id="content">`)
	})
}

// serviceOf is how a page names the service that an address is about.
func serviceOf(address string) string {
	if strings.HasPrefix(address, "/projects") {
		return "The projects service"
	}
	return "The messaging service"
}

// wordsOf is what a page says, without its sidebar and its clocks.
func wordsOf(page harness.Answer) string {
	_, content, _ := strings.Cut(page.Body, `<div id="content">`)
	content, _, _ = strings.Cut(content, `id="stream"`)
	return strings.Join(strings.Fields(tagPattern.ReplaceAllString(timePattern.ReplaceAllString(content, ""), " ")), " ")
}

// awaitRecovery opens a page until it reads as it did. A pause that a service asked for, and its cached failures, take a moment to pass.
func (o *unreliable) awaitRecovery(healthy harness.Answer) {
	o.T.Helper()
	address := healthy.URL.RequestURI()
	Eventually(o.T, address+" is as it was", func() bool { return wordsOf(o.browser.Open(address)) == wordsOf(healthy) })
}
