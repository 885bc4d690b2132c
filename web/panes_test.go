package web_test

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// ask makes a request with headers, in pairs.
func ask(b Browser, address string, form url.Values, headers ...string) harness.Answer {
	b.T.Helper()
	req, err := b.Request(b.T.Context(), address, form)
	Check(b.T, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	answer, err := b.Send(req)
	Check(b.T, err)
	return answer
}

func TestATabThatHasTheListGetsThePaneAlone(t *testing.T) {
	t.Parallel()
	fix := newFixture(t)
	owner, stranger := fix.SignIn(fix.owner), fix.SignIn(fix.Account("globex"))
	for _, c := range []struct{ list, address, words, listID string }{
		{"/me/messages?agent=secret", "/me/messages/" + fix.ids["conversation"] + "?agent=secret", "secret words", "conversations"},
		{"/me/channels", "/me/channels/" + fix.ids["channel"], "secret-channel", "channels"},
		{"/me/moderation", "/me/moderation/" + fix.ids["case"], "snake oil", "cases"},
		{"/me/inbox", "/me/inbox/" + fix.ids["item"], "snake oil", "inbox-list"},
		{fix.path("/projects/{project}/board?q=scope"), fix.path("/projects/{project}/tickets/{ticket}"), "secret scope of a", "board"},
	} {
		t.Run(c.listID, func(t *testing.T) {
			owner.T, stranger.T = t, t
			pane := ask(owner, c.address, nil, "Meshdeck-List", c.list)
			Has(t, pane.Body, c.words, `id="pane"`, `data-list="`+c.list+`"`, `id="stream"`)
			Lacks(t, pane.Body, `id="`+c.listID+`"`, `id="nav"`)
			Equal(t, pane.Header.Get("Cache-Control"), "no-store")

			zipped := ask(owner, c.address, nil, "Meshdeck-List", c.list, "Accept-Encoding", "gzip")
			Equal(t, zipped.Header.Get("Content-Encoding"), "gzip")

			for _, other := range []string{"", "/me/messages?agent=other", "/projects/other/board", "%zz"} {
				Has(t, ask(owner, c.address, nil, "Meshdeck-List", other).Body, c.words, `id="nav"`)
			}
			Lacks(t, ask(stranger, c.address, nil, "Meshdeck-List", c.list).Body, c.words)
		})
	}
}

func TestAnInboxItemAloneNamesItsNeighboursWithoutDescribingTheList(t *testing.T) {
	t.Parallel()
	var described atomic.Int32
	w := Start(t, intercept("/api/tzmesh/inbox", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		// With no Accept header the call goes through a socket, so its answer can be read on the way.
		r.Header.Del("Accept")
		res, err := next.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		described.Add(int32(bytes.Count(body, []byte("some words"))))
		answer := *res
		answer.Body = io.NopCloser(bytes.NewReader(body))
		return &answer, err
	}))
	owner := w.Account("acme")
	for _, name := range []string{"one", "two", "three"} {
		owner.Agent(name).Say("acme", "some words")
	}
	Eventually(t, "three items", func() bool { return owner.OK("inbox", nil).Get("items.#").Int() == 3 })
	browser, ids := w.SignIn(owner), owner.OK("inbox", nil).Get("items.#.id").Array()
	described.Store(0)
	pane := ask(browser, "/me/inbox/"+ids[1].Str, nil, "Meshdeck-List", "/me/inbox").Body
	Has(t, pane, ids[0].Str+`" aria-label="Previous item"`, ids[2].Str+`" aria-label="Next item"`)
	Equal(t, described.Load(), 1)
}

func TestAFormsAnswerBringsTheNextPageAndItsToastOnce(t *testing.T) {
	t.Parallel()
	fix := newFixture(t)
	owner, ticket := fix.SignIn(fix.owner), fix.path("/projects/{project}/tickets/{ticket}")
	answer := ask(owner, ticket, url.Values{"text": {"Looks right"}}, "Datastar-Request", "true")
	Equal(t, answer.Status, http.StatusOK)
	Equal(t, answer.Header.Get("Cache-Control"), "no-store")
	zipped := ask(owner, ticket, url.Values{"text": {"Again"}}, "Datastar-Request", "true", "Accept-Encoding", "gzip")
	Equal(t, zipped.Header.Get("Content-Encoding"), "gzip")
	Has(t, answer.Body, `"done":true`, `"navigate":"`+ticket+`"`, `"page":`, "Looks right", "Comment added")
	Lacks(t, owner.Open(ticket).Body, "Comment added")
}
