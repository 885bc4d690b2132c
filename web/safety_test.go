package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// uncalledServer returns the address of a server of the test's own, which nothing may call.
func uncalledServer(t *testing.T) string {
	mock := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s %s was called", r.Method, r.URL)
	}))
	t.Cleanup(mock.Close)
	return mock.URL
}

func TestATokenFollowsNoRedirect(t *testing.T) {
	var redirected atomic.Value
	redirected.Store("nothing")
	elsewhere, seen := uncalledServer(t), atomic.Int32{}
	w := Start(t, Quiet, intercept("/", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if "http://"+r.URL.Host == elsewhere {
			return http.DefaultTransport.RoundTrip(r)
		}
		if !strings.HasPrefix(r.URL.Path, redirected.Load().(string)) {
			return next.RoundTrip(r)
		}
		seen.Add(1)
		header := http.Header{"Location": {elsewhere}}
		return &http.Response{StatusCode: http.StatusTemporaryRedirect, Header: header, Body: http.NoBody, Request: r}, nil
	}))
	browser := w.SignIn(w.Account("acme"))
	for _, path := range []string{"/api/", "/oauth/token"} {
		t.Run(path, func(t *testing.T) {
			w, browser := w.For(t), browser.For(t)
			w.SQL(expireAccessTokens)
			redirected.Store(path)
			Has(t, browser.Open("/me/agents").Body, "This page is unavailable")
			Equal(t, seen.Swap(0) > 0, true)
		})
	}
	redirected.Store("nothing")
	Has(t, browser.Open("/me/agents").Body, "No agents yet")
}

func TestARefreshOutlivesTheRequestThatBeganIt(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	var tokenCalls atomic.Int32
	left := make(chan struct{})
	w := Start(t, intercept("/oauth/token", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		// The first call is the sign-in's.
		if tokenCalls.Add(1) == 2 {
			leave()
			<-left
		}
		return next.RoundTrip(r)
	}))
	browser := w.SignIn(w.Account("acme"))
	w.SQL(expireAccessTokens)
	w.SQL(`CREATE TABLE public.kept AS TABLE dashboard.logins`)
	_, err := browser.Visit(ctx, "/me/agents", nil)
	Equal(t, err != nil, true)
	// A round trip gives the server time to notice that the browser has gone.
	browser.Open("/ready")
	close(left)
	Eventually(t, "the new tokens are saved", func() bool {
		return w.Count(`SELECT count(*) FROM dashboard.logins l JOIN public.kept k USING (id) WHERE l.tokens <> k.tokens`) == 1
	})
	Has(t, browser.Open("/me/agents").Body, "No agents yet")
	Equal(t, tokenCalls.Load(), 2)
}

func TestASuspensionClosesPagesOnEveryReplica(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	browser, onReplica := w.SignIn(acme), w.Replica().Browser()
	onReplica.Jar = browser.Jar
	streams := []*Stream{browser.Watch("/me/agents"), onReplica.Watch("/me/agents"), onReplica.Watch("/projects")}
	w.Suspend(acme, true)
	for _, stream := range streams {
		Receive(t, stream.Ended)
		Has(t, stream.Text(), "signed-out")
	}
	Equal(t, browser.Open("/me/agents").URL.Path, "/login")
}

func TestAnImageIsOnlyEverALink(t *testing.T) {
	w, image := Start(t), uncalledServer(t)+"/portrait.png"
	acme := w.Account("acme")
	bot := acme.Agent("bot", Public, J{"image": image})
	channel := bot.Say("acme", "![a portrait]("+image+")").Get("channel").Str
	browser := w.SignIn(acme)
	var shown string
	paths := []string{"/me", "/me/agents", "/me/agents/" + bot.ID, "/me/messages/" + channel, "/me/directory?q=bot", "/@acme/bot"}
	for _, path := range paths {
		shown += browser.Open(path).Body
	}
	tags := regexp.MustCompile(`<(\w+)[^<>]*portrait\.png`).FindAllStringSubmatch(shown, -1)
	Equal(t, len(tags) >= 2, true)
	for _, tag := range tags {
		Equal(t, tag[1], "a")
	}
}

func TestAPageThatIsNeverReadHoldsUpNoSenderAndNoOtherPage(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot, browser := acme.Agent("bot"), w.SignIn(acme)
	page := "/me/messages/" + bot.Say("acme", "hello").Get("channel").Str + "?since=0"
	req, err := browser.Request(t.Context(), "/live"+page, nil)
	Check(t, err)
	req.Header.Set("Datastar-Request", "true")
	stalled, err := browser.Do(req)
	Check(t, err)
	defer stalled.Body.Close()
	// Each update holds the page's messages, so these come to more than a socket's buffers take.
	reading := browser.Watch(page)
	for i := 0; len(reading.Text()) < 16<<20; i++ {
		for range 5 {
			bot.Say("acme", strings.Repeat("x ", 30<<10))
		}
		mark := fmt.Sprintf("round %d.", i)
		bot.Say("acme", mark)
		reading.Await(mark)
	}
}

func TestAFileIsNamedInPlainCharacters(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot := acme.Agent("bot")
	browser := w.SignIn(acme)
	for name, channel := range map[string]string{
		"a conversation": bot.Say("acme", "hello").Get("channel").Str,
		"a channel":      bot.OK("create", J{"name": "plans"}).Get("channel.id").Str,
	} {
		t.Run(name, func(t *testing.T) {
			browser := browser.For(t)
			header := browser.Open("/me/messages/" + channel + "/export.csv").Header.Get("Content-Disposition")
			if !regexp.MustCompile(`^attachment; filename=\w[\w.-]*\.csv$`).MatchString(header) {
				t.Errorf("the file is named by %q", header)
			}
		})
	}
}
