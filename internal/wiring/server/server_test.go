package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestMain(m *testing.M) { Main(m) }

func TestEveryCallChecksWhoMakesIt(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	agent := acme.Agent("bot")
	for _, spec := range w.Calls {
		call := spec.Method + " " + spec.Path
		if spec.Who&api.Nobody != 0 {
			continue
		}
		none := acme.With("").Do(call, nil)
		OldEqual(t, []any{call, none.Status}, []any{call, 401})
		Has(t, none.Header.Get("WWW-Authenticate"), "Bearer")
		acme.With("").Refused(spec.Dialect.NoCredential, call, nil)
		acme.With("mdk_pat_guess").Refused(spec.Dialect.Codes[401], call, nil)
		if spec.Who&api.Agent == 0 {
			status := agent.Do(call, nil).Status
			OldEqual(t, []any{call, status == 401 || status == 403}, []any{call, true})
		}
	}
}

func TestNoCallShowsOrChangesAnotherAccountsThings(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	agent, spy := acme.Agent("hidden", J{"title": "classified"}), globex.Agent("spy")
	direct := agent.Say("acme", "classified")
	room := agent.OK("create", J{"name": "room", "description": "classified"}).Get("channel.id").Str
	inRoom := agent.Say(room, "classified").Get("id").Str
	globex = globex.In(acme.OK("POST /api/mesh/project", J{"name": "classified"}).Get("data.id").Str)
	view := func() string {
		return acme.OK("participants", nil).Raw + acme.OK("conversations", nil).Raw + acme.OK("history", J{"channel": room}).Raw + acme.OK("GET /api/mesh/project", nil).Raw
	}
	before := view()
	for _, spec := range w.Calls {
		if strings.HasSuffix(spec.Path, "/events") {
			continue
		}
		for _, body := range []J{
			{}, {"as": agent.ID}, {"participant": agent.ID}, {"attach": agent.ID}, {"participant": agent.ID, "listener": "l1"}, {"scope": "x"},
			{"to": agent.ID, "text": "x"}, {"channel": room}, {"channel": direct.Get("channel").Str}, {"channel": room, "text": "x"},
			{"channel": room, "last": 5}, {"channel": room, "seq": 1}, {"channel": room, "message": inRoom}, {"name": "x", "creator": agent.ID},
			{"channel": room, "message": inRoom, "reason": "x"}, {"channel": room, "participant": agent.ID, "reason": "x"}, {"channel": room, "participant": spy.ID},
		} {
			for _, caller := range []Caller{globex, spy} {
				Lacks(t, caller.Do(spec.Method+" "+spec.Path, body).Raw, "classified", "acme/hidden")
			}
		}
	}
	OldEqual(t, view(), before)
}

func TestAMalformedBodyIsRefusedAndChangesNothing(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	before := w.Dump()
	for _, spec := range w.Calls {
		if spec.Method == http.MethodGet {
			continue
		}
		call := spec.Method + " " + spec.Path
		for _, body := range []string{`{`, `[]`, `"x"`, `{} {}`, `{"nmae": 1}`, "{\"name\": \"\xff\"}", `{"name": "\u0000"}`, strings.Repeat("[", 100_000)} {
			acme.Refused(spec.Dialect.Codes[400], call, body)
		}
		Has(t, acme.Refused(spec.Dialect.Codes[413], call, strings.Repeat(" ", 1<<20+1)), "1 MiB")
	}
	OldEqual(t, acme.Refused("invalid_request", "send", `{"as": 5}`), "`as` must be text.")
	acme.Refused("not_found", "nonsense", nil)
	acme.Refused("method_not_allowed", "GET /api/tzmesh/register", nil)
	OldEqual(t, w.Dump(), before)
	acme.OK("interrupt_policy", "\ufeff{\r\n}\r\n")
}

func TestRatesAreLimitedByCredentialAndByAddress(t *testing.T) {
	slow := limit.Rate{PerSecond: 0.01, Burst: 3}
	w := Start(t, func(c *server.Config) { c.Rates = limit.Rates{Credential: slow, Address: slow} })
	acme := w.Account("acme")
	for caller, status := range map[*Caller]int{&acme: 200, new(acme.With("wrong")): 401} {
		for range 3 {
			OldEqual(t, caller.Do("summary", nil).Status, status)
		}
		limited := caller.Do("summary", nil)
		OldEqual(t, []any{limited.Status, limited.Get("error"), limited.Header.Get("Retry-After")}, []any{429, "rate_limited", 100})
	}
	w.Account("globex").OK("summary", nil)
}

func TestHostIsCheckedAndHeadersAreSet(t *testing.T) {
	w := Start(t)
	b := w.Browser()
	b.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for host, want := range map[string]int{"rebound.example": 421, "127.0.0.1.example.com": 421, "localhost:1": 302} {
		req, err := b.Request(t.Context(), "/health", nil)
		Check(t, err)
		req.Host = host
		req.Header.Set("Accept", "text/html")
		answer, err := b.Send(req)
		OldEqual(t, []any{host, answer.Status, err}, []any{host, want, nil})
	}
	health := b.Open("/health")
	Has(t, health.Body, `"ok":true`, `"version"`)
	Has(t, health.Header.Get("Content-Security-Policy"), "default-src 'self'", "frame-ancestors 'none'")
	Lacks(t, health.Header.Get("Content-Security-Policy"), "unsafe")
}

func TestBehindTLSEveryCookieIsSecureAndThePublicURLIsNeverDialled(t *testing.T) {
	w := Start(t, func(c *server.Config) { c.PublicURL = "HTTPS://Meshdeck.invalid:443/" })
	b := w.Browser()
	var cookies []string
	b.Origin = w.Origin
	b.Transport = proxy{w.Transport(), &cookies}
	Check(t, b.UseLink(t.Context(), w.Link(w.Account("acme")), Password))
	b.Submit("/theme", "theme", "dark")
	OldEqual(t, len(cookies) >= 4, true)
	for _, cookie := range cookies {
		Has(t, cookie, "__Host-", "Secure", "HttpOnly", "SameSite=Lax")
	}
	origin, _ := url.Parse(w.Origin)
	OldEqual(t, origin.Host, "meshdeck.invalid")
}

// proxy stands in for one that ends TLS, and notes the cookies that pass.
type proxy struct {
	next    http.RoundTripper
	cookies *[]string
}

func (p proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	res, err := p.next.RoundTrip(r)
	if err == nil {
		res.Request = r
		*p.cookies = append(*p.cookies, res.Header.Values("Set-Cookie")...)
	}
	return res, err
}
