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

// callFault is one way for a call to go wrong.
type callFault struct {
	name string
	// answer is nil for a connection that is refused.
	answer http.HandlerFunc
	// afterWork says that the service does the call's work first.
	afterWork bool
	// affectsLaterCalls says that every later call goes the same way.
	affectsLaterCalls bool
}

var (
	refusedConnection = callFault{name: "a refused connection"}
	hang              = callFault{name: "a hang", answer: neverAnswer}
	otherJSON         = callFault{name: "other JSON", answer: answerWith(http.StatusOK, `{"status": "maintenance"}`)}

	callFaults = []callFault{
		refusedConnection,
		{name: "a broken connection", answer: breakConnection},
		{name: "a 429", answer: tooManyRequests},
		{name: "a 500", answer: internalError},
		{name: "a proxy's 404", answer: answerWith(http.StatusNotFound, "404 page not found"), affectsLaterCalls: true},
		{name: "HTML", answer: maintenancePage},
		{name: "half an answer", answer: answerWith(http.StatusOK, `{"data": {"cases": [`)},
		otherJSON,
	}
	lostAnswers = []callFault{
		{name: "a lost answer", answer: breakConnection, afterWork: true},
		{name: "a late 500", answer: internalError, afterWork: true},
		{name: "a late 502", answer: answerWith(http.StatusBadGateway, "<html>Bad gateway</html>"), afterWork: true},
	}
)

// internalError answers in the dialect of the service that was called.
func internalError(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/api/mesh/") {
		projectsError(w, r)
	} else {
		messagingError(w, r)
	}
}

// faultPlan says what goes wrong with a call, if anything. N counts the calls of that name since the plan began, from 1.
type faultPlan func(call string, n int) *callFault

// flakyFixture is a dashboard whose calls to the services elsewhere go wrong to a plan.
type flakyFixture struct {
	remoteFixture
	// data puts the services' rows back.
	data    *inputSweep
	browser Browser

	mu    sync.Mutex
	plan  faultPlan
	calls []string
	// injected holds what went wrong with each call that did.
	injected []callFault
}

func newFlakyFixture(t *testing.T, hasOurCalls bool, timeout time.Duration) *flakyFixture {
	flaky := &flakyFixture{}
	flaky.remoteFixture = newRemoteFixture(t, configuredClient, intercept("/api/", flaky.send), func(c *server.Config) {
		c.Parts.PollEvery, c.Parts.Timeout = 10*time.Millisecond, timeout
	})
	for _, proxy := range []*Vendor{flaky.messaging, flaky.projects} {
		proxy.Whole = hasOurCalls
		proxy.Fail(func(w http.ResponseWriter, r *http.Request) { flaky.serve(proxy, w, r) })
	}
	flaky.data = &inputSweep{fixture: flaky.fixture}
	flaky.data.addSweepData()
	// A vendor's moderation queue has only the reports that reached the moderator, and the removals that this dashboard made.
	flaky.data.stranger.OK("join", J{"channel": "#tavern"})
	flaky.data.stranger.OK("report_message", J{"channel": "#tavern", "message": flaky.spam.Say("#tavern", "miracle cure").Get("id").Str})
	flaky.browser = flaky.signIn()
	return flaky
}

// withEachService runs a test against services that have our additions, and against a vendor's.
func withEachService(t *testing.T, timeout time.Duration, test func(*testing.T, *flakyFixture)) {
	for name, hasOurCalls := range serviceKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFlakyFixture(t, hasOurCalls, timeout))
		})
	}
}

// faultHeader carries the index of a call's fault in injected, from the dashboard's side of the network to the service's.
const faultHeader = "Test-Fault"

// send is the dashboard's side of the network, where the plan is consulted.
func (flaky *flakyFixture) send(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	flaky.mu.Lock()
	call := r.Method + " " + r.URL.Path
	flaky.calls = append(flaky.calls, call)
	var fault *callFault
	if flaky.plan != nil {
		fault = flaky.plan(call, occurrences(flaky.calls, call))
	}
	if fault != nil {
		r = r.Clone(r.Context())
		r.Header.Set(faultHeader, fmt.Sprint(len(flaky.injected)))
		flaky.injected = append(flaky.injected, *fault)
		if fault.affectsLaterCalls {
			flaky.plan = everyCall(*fault)
		}
	}
	flaky.mu.Unlock()
	if fault != nil && fault.answer == nil {
		// Closing the service's port would let another program take it.
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}
	return next.RoundTrip(r)
}

// serve is the service's side, where the fault is acted out.
func (flaky *flakyFixture) serve(proxy *Vendor, w http.ResponseWriter, r *http.Request) {
	var index int
	if _, err := fmt.Sscan(r.Header.Get(faultHeader), &index); err != nil {
		proxy.Pass(w, r)
		return
	}
	flaky.mu.Lock()
	fault := flaky.injected[index]
	flaky.mu.Unlock()
	if fault.afterWork {
		proxy.Pass(httptest.NewRecorder(), r)
	}
	fault.answer(w, r)
}

func occurrences(calls []string, call string) int {
	count := 0
	for _, earlier := range calls {
		if earlier == call {
			count++
		}
	}
	return count
}

// setPlan returns the calls that were made under the plan before, and how many faults there have been in all.
func (flaky *flakyFixture) setPlan(plan faultPlan) (calls []string, faults int) {
	flaky.mu.Lock()
	defer flaky.mu.Unlock()
	calls = flaky.calls
	flaky.calls, flaky.plan = nil, plan
	return calls, len(flaky.injected)
}

// during does something under a plan, and returns the calls that were made and whether any went wrong.
func (flaky *flakyFixture) during(plan faultPlan, do func()) (calls []string, anyFailed bool) {
	_, before := flaky.setPlan(plan)
	do()
	calls, after := flaky.setPlan(nil)
	return calls, after > before
}

// everyCall has all calls go wrong.
func everyCall(fault callFault) faultPlan { return func(string, int) *callFault { return &fault } }

// pages finds one of each kind of the moderation and project pages that the service offers.
func (flaky *flakyFixture) pages() []harness.Answer {
	start := []string{flaky.path("/projects/{project}"), flaky.path("/projects/{project}/tickets/{waiting}"), "/projects", "/me/moderation"}
	if flaky.messaging.Whole {
		start = append(start, flaky.data.addresses()...)
	}
	for _, form := range Forms(flaky.browser.Open("/me/moderation")) {
		if pick, ok := form.Unticked["pick"]; ok {
			start = append(start, "/me/moderation/selected/dismiss?pick="+pick, "/me/moderation/selected/both?pick="+pick)
			break
		}
	}
	return slices.DeleteFunc(crawl(flaky.browser, start), func(page harness.Answer) bool {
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

// pageText is what a page says, without its sidebar and its clocks.
func pageText(page harness.Answer) string {
	_, content, _ := strings.Cut(page.Body, `<div id="content">`)
	content, _, _ = strings.Cut(content, `id="stream"`)
	return strings.Join(strings.Fields(tagPattern.ReplaceAllString(timePattern.ReplaceAllString(content, ""), " ")), " ")
}

// awaitRecovery opens a page until it reads as it did. A pause that a service asked for, and its cached failures, take a moment to pass.
func (flaky *flakyFixture) awaitRecovery(healthy harness.Answer) {
	flaky.T.Helper()
	address := healthy.URL.RequestURI()
	Eventually(flaky.T, address+" is as it was", func() bool {
		page := flaky.browser.Open(address)
		sameCounts := slices.Equal(countPattern.FindAllString(page.Body, -1), countPattern.FindAllString(healthy.Body, -1))
		return sameCounts && pageText(page) == pageText(healthy)
	})
}
