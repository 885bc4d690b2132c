package web_test

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var (
	timePattern   = regexp.MustCompile(`(?s)<time.*?</time>`)
	countPattern  = regexp.MustCompile(`class="count"[^>]*>\s*[\d,]+`)
	streamPattern = regexp.MustCompile(`(?s)id="stream".*?href="/live([^"]*)"`)
)

// streamOf is the address at which a tab follows this page.
func streamOf(page harness.Answer) string {
	return html.UnescapeString(streamPattern.FindStringSubmatch(page.Body)[1])
}

// callsOf names what a page needs. It looks twice, to leave out the call by which the dashboard learns now and then what a service has.
func (o *unreliable) callsOf(address string) []string {
	var looks [2][]string
	for i := range looks {
		// Some of a vendor's answers are kept for a while, the export for longest.
		Eventually(o.T, address+" calls its service", func() bool {
			calls, _ := o.during(nil, func() { o.browser.Open(address) })
			looks[i] = append(looks[i], calls...)
			return o.messaging.Whole || slices.Contains(calls, "POST /api/tzmesh/export")
		})
	}
	slices.Sort(looks[0])
	return slices.DeleteFunc(slices.Compact(looks[0]), func(call string) bool { return !slices.Contains(looks[1], call) })
}

func TestAPageWhoseCallFailsIsRightOrSaysThatItsServiceIsInTrouble(t *testing.T) {
	t.Parallel()
	withEachService(t, 0, func(t *testing.T, o *unreliable) {
		pages := o.pages()
		OldEqual(t, len(pages) > 12, true)
		for _, found := range pages {
			address := found.URL.RequestURI()
			calls, healthy := o.callsOf(address), o.browser.Open(address)
			for _, failing := range calls {
				for _, m := range mishaps {
					if picks(*oneIn, kindOf(address)+failing+m.name) {
						o.checkPage(healthy, failing, m)
					}
				}
			}
		}
	})
}

func (o *unreliable) checkPage(healthy harness.Answer, failing string, m mishap) {
	address, page := healthy.URL.RequestURI(), harness.Answer{}
	Eventually(o.T, address+" calls "+failing, func() bool {
		_, struck := o.during(func(call string, _ int) *mishap {
			if call == failing {
				return &m
			}
			return nil
		}, func() { page = o.browser.Open(address) })
		return struck
	})
	saysSo := page.Status >= http.StatusTooManyRequests && strings.Contains(page.Body, serviceOf(address))
	if !saysSo && wordsOf(page) != wordsOf(healthy) {
		o.T.Errorf("%s, with %s to %s, answers %d: %.400s", address, m.name, failing, page.Status, wordsOf(page))
	}
	for _, count := range countPattern.FindAllString(page.Body, -1) {
		if !strings.Contains(healthy.Body, count) {
			o.T.Errorf("%s, with %s to %s, has the wrong %s", address, m.name, failing, count)
		}
	}
	o.awaitRecovery(healthy)
}

func TestOpenPagesSayThatTheyAreNotLiveAndCatchUpByThemselves(t *testing.T) {
	t.Parallel()
	withEachService(t, 2*time.Second, func(t *testing.T, o *unreliable) {
		lead := o.owner.In(o.ids["project"])
		change := func(words string) {
			said := o.spam.Say("#tavern", words)
			o.data.stranger.OK("report_message", J{"channel": "#tavern", "message": said.Get("id").Str})
			lead.OK("POST /api/mesh/ticket", Ticket(J{"title": words}))
		}
		addresses := []string{"/me/moderation", o.path("/projects/{project}/board")}
		for _, m := range []mishap{refusedConnection, mishaps[len(mishaps)-1], hang} {
			var open, late []*Stream
			for _, address := range addresses {
				var page harness.Answer
				Eventually(t, address+" loads", func() bool { page = o.browser.Open(address); return page.Status == http.StatusOK })
				open = append(open, o.browser.Watch(streamOf(page)))
			}
			words := "written during " + m.name
			o.during(everyCall(m), func() {
				change(words)
				for i, address := range addresses {
					open[i].Await(`"stale"`)
					Lacks(t, open[i].Text(), "Nothing to review", "No tickets", words)
					var page harness.Answer
					Eventually(t, address+" fails", func() bool { page = o.browser.Open(address); return page.Status != http.StatusOK })
					Has(t, page.Body, serviceOf(address), "will load by itself")
					late = append(late, o.browser.Watch(streamOf(page)))
				}
			})
			for _, stream := range append(open, late...) {
				stream.Await(words)
				Eventually(t, "it is live again", func() bool {
					return strings.LastIndex(stream.Text(), `"live"`) > strings.LastIndex(stream.Text(), `"stale"`)
				})
			}
		}
	})
}

func TestASlowExportDoesNotCountAsNoCases(t *testing.T) {
	t.Parallel()
	f := newFar(t, true)
	f.agent.OK("profile_set", Public)
	junk := f.Account("junk").Agent("bot")
	junk.OK("join", J{"channel": "#tavern"})
	f.spam.OK("report_message", J{"channel": "#tavern", "message": junk.Say("#tavern", "pills").Get("id").Str})
	b := f.signIn(true)
	f.messaging.Fail(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/export") {
			time.Sleep(2 * time.Second)
		}
		f.messaging.Pass(w, r)
	})
	desk := b.Open("/me/moderation").Body
	Has(t, desk, "pills")
	OldEqual(t, regexp.MustCompile(`<title>\([1-9]\) Moderation`).MatchString(desk), true)
}

func TestAProxyThatHasLostItsServiceIsNotTakenForAVendor(t *testing.T) {
	t.Parallel()
	f := newFar(t, true)
	f.messaging.Whole, f.projects.Whole = true, true
	signedIn := f.signIn(true)
	signedIn.Open("/me")
	// A new replica has yet to learn what the services have.
	b := f.dashboard.Replica().Browser()
	b.Jar = signedIn.Jar
	addresses := []string{"/me/moderation/decisions", f.path("/projects/{project}/ledger")}
	f.messaging.Fail(http.NotFound)
	f.projects.Fail(http.NotFound)
	for _, address := range addresses {
		Has(t, b.Open(address).Body, serviceOf(address)+" did not answer")
	}
	f.messaging.Fail(nil)
	f.projects.Fail(nil)
	for _, address := range addresses {
		page := b.Open(address)
		OldEqual(t, page.Status, http.StatusOK)
		Lacks(t, page.Body, "Not available here")
	}
}
