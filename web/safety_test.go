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

// bystander returns the address of a server of the test's own, which nothing may call.
func bystander(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was called", r.Method, r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestATokenFollowsNoRedirect(t *testing.T) {
	var redirected atomic.Value
	redirected.Store("nothing")
	elsewhere, seen := bystander(t), atomic.Int32{}
	w := Start(t, Quiet, intercept("/", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if "http://"+r.URL.Host == elsewhere {
			return http.DefaultTransport.RoundTrip(r)
		} else if !strings.HasPrefix(r.URL.Path, redirected.Load().(string)) {
			return next.RoundTrip(r)
		}
		seen.Add(1)
		return &http.Response{StatusCode: http.StatusTemporaryRedirect, Header: http.Header{"Location": {elsewhere}}, Body: http.NoBody, Request: r}, nil
	}))
	b := w.SignIn(w.Account("acme"))
	for _, path := range []string{"/api/", "/oauth/token"} {
		w.SQL(expireAccessTokens)
		redirected.Store(path)
		Has(t, b.Open("/me/agents").Body, "This page is unavailable")
		OldEqual(t, seen.Swap(0) > 0, true)
	}
	redirected.Store("nothing")
	Has(t, b.Open("/me/agents").Body, "No agents yet")
}

func TestARefreshOutlivesTheRequestThatBeganIt(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	var trades atomic.Int32
	left := make(chan struct{})
	w := Start(t, intercept("/oauth/token", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		// The first trade is the sign-in's.
		if trades.Add(1) == 2 {
			leave()
			<-left
		}
		return next.RoundTrip(r)
	}))
	b := w.SignIn(w.Account("acme"))
	w.SQL(expireAccessTokens)
	w.SQL(`CREATE TABLE public.kept AS TABLE dashboard.logins`)
	_, err := b.Visit(ctx, "/me/agents", nil)
	OldEqual(t, err != nil, true)
	// A round trip gives the server time to notice that the browser has gone.
	b.Open("/ready")
	close(left)
	Eventually(t, "the new tokens are saved", func() bool {
		return w.Count(`SELECT count(*) FROM dashboard.logins l JOIN public.kept k USING (id) WHERE l.tokens <> k.tokens`) == 1
	})
	Has(t, b.Open("/me/agents").Body, "No agents yet")
	OldEqual(t, trades.Load(), 2)
}

func TestASuspensionClosesPagesOnEveryReplica(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	b, onReplica := w.SignIn(acme), w.Replica().Browser()
	onReplica.Jar = b.Jar
	streams := []*Stream{b.Watch("/me/agents"), onReplica.Watch("/me/agents"), onReplica.Watch("/projects")}
	w.Suspend(acme, true)
	for _, stream := range streams {
		Receive(t, stream.Ended)
		Has(t, stream.Text(), "signed-out")
	}
	OldEqual(t, b.Open("/me/agents").URL.Path, "/login")
}

func TestAnImageIsOnlyEverALink(t *testing.T) {
	w, image := Start(t), bystander(t)+"/portrait.png"
	acme := w.Account("acme")
	bot := acme.Agent("bot", Public, J{"image": image})
	channel := bot.Say("acme", "![a portrait]("+image+")").Get("channel").Str
	b := w.SignIn(acme)
	var shown string
	for _, path := range []string{"/me", "/me/agents", "/me/agents/" + bot.ID, "/me/messages/" + channel, "/me/directory?q=bot", "/@acme/bot"} {
		shown += b.Open(path).Body
	}
	tags := regexp.MustCompile(`<(\w+)[^<>]*portrait\.png`).FindAllStringSubmatch(shown, -1)
	OldEqual(t, len(tags) >= 2, true)
	for _, tag := range tags {
		OldEqual(t, tag[1], "a")
	}
}

func TestAPageThatIsNeverReadHoldsUpNoSenderAndNoOtherPage(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot, b := acme.Agent("bot"), w.SignIn(acme)
	page := "/me/messages/" + bot.Say("acme", "hello").Get("channel").Str
	req, err := b.Request(t.Context(), "/live"+page, nil)
	Check(t, err)
	req.Header.Set("Datastar-Request", "true")
	stalled, err := b.Do(req)
	Check(t, err)
	defer stalled.Body.Close()
	// Each update holds the page's messages, so these come to more than a socket's buffers take.
	reading := b.Watch(page)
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
	b := w.SignIn(acme)
	for _, channel := range []string{bot.Say("acme", "hello").Get("channel").Str, bot.OK("create", J{"name": "room"}).Get("channel.id").Str} {
		header := b.Open("/me/messages/" + channel + "/export.csv").Header.Get("Content-Disposition")
		OldEqual(t, []any{header, regexp.MustCompile(`^attachment; filename=\w[\w.-]*\.csv$`).MatchString(header)}, []any{header, true})
	}
}
