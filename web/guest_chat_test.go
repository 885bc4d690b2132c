package web_test

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

var admitsEveryone = J{"visibility": "public", "admits": "everyone"}

// guestCookies are those that hold a browser's secrets as a guest.
func guestCookies(b Browser) (found []*http.Cookie) {
	origin, _ := url.Parse(b.Origin)
	for _, cookie := range b.Jar.Cookies(origin) {
		if strings.Contains(cookie.Name, "guest_") {
			found = append(found, cookie)
		}
	}
	return found
}

func TestAGuestChatsFromThePublicPage(t *testing.T) {
	w := Start(t)
	acme, guest := w.Account("acme"), w.Browser()
	sage := acme.Agent("sage", admitsEveryone, J{"global": true})
	acme.Agent("closed", Public)
	Lacks(t, guest.Open("/@acme/closed").Body, `id="chat"`)

	page := guest.Open("/@sage")
	Has(t, guest.Submit("/chat/acme/closed", "text", "Hi").Body, "only from those with an account")
	Has(t, w.Browser().Fill(page, "text", "No cookies").Body, "Allow cookies", "No cookies</textarea>")
	Has(t, guest.Fill(page, "text", " ").Body, "A message needs some")
	guest.Fill(page, "text", "Hello <b>there")
	// A double click drops the first answer, and its cookie with it.
	origin, _ := url.Parse(guest.Origin)
	guest.Jar.SetCookies(origin, []*http.Cookie{{Name: guestCookies(guest)[0].Name, Path: "/", MaxAge: -1}})
	guest.Fill(page, "text", "Hello <b>there")
	page = guest.Fill(page, "text", "Hello <b>there")
	Has(t, page.Body, "Hello &lt;b&gt;there", "Check for replies")
	Has(t, strings.Join(page.Header.Values("Set-Cookie"), " "), "guest_", "HttpOnly")
	Lacks(t, page.Body+page.URL.String()+w.Dump(), guestCookies(guest)[0].Value)
	Lacks(t, w.Browser().Open("/@sage").Body, "Hello &lt;")
	read := sage.OK("read", J{"ack": true}).Get("messages")
	Equal(t, read.Get("#.text").Raw, `["Hello <b>there"]`)
	channel := read.Get("0.channel").Str

	waiting := Later(func() harness.Answer { return guest.Open("/@sage?after=1") })
	Eventually(t, "it waits", func() bool { return w.Count(`SELECT count(*) FROM messaging.waits`) == 1 })
	sage.OK("send", J{"channel": channel, "text": "Welcome"})
	page = Receive(t, waiting)
	Has(t, page.Body, "Welcome")
	Lacks(t, page.Body, "A person")

	acme.OK("agent_stop", J{"all": true})
	Has(t, guest.Fill(page, "text", "Anyone?").Body, "Anyone?", "sage is stopped")
	acme.OK("take_over", J{"channel": channel})
	acme.OK("send", J{"channel": channel, "text": "I am here"})
	page = guest.Open("/chat/sage")
	Has(t, page.Body, "I am here", "A person")
	Lacks(t, page.Body, "is stopped", "acme")

	acme.OK("profile_set", J{"participant": sage.ID, "one_way": "Mail us."})
	Has(t, guest.Open("/@sage").Body, "I am here", "chat-state closed", "Its owner says: Mail us.")
	acme.OK("profile_set", J{"participant": sage.ID, "one_way": nil})
	acme.OK("block", J{"participant": read.Get("0.sender").Str})
	Has(t, guest.Fill(page, "text", "Let me in").Body, "chat-state closed", "does not take your messages", "Let me in</textarea>")

	w.SQL(`UPDATE messaging.listeners SET created_at = now() - interval '8 days', last_call = NULL WHERE account_id = 'guests'`)
	Check(t, w.Messaging.Tidy(t.Context()))
	page = guest.Fill(page, "text", "Back again")
	Has(t, page.Body, "has ended", "Back again</textarea>")
	page = guest.Fill(page)
	Has(t, page.Body, "Back again")
	Lacks(t, page.Body, "has ended", "I am here")
}

// withHeader adds a header to each of a browser's requests.
type withHeader struct{ name, value string }

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(h.name, h.value)
	return http.DefaultTransport.RoundTrip(r)
}

func TestNewGuestsAreLimitedByTheirOwnAddressAndComeFromThisSite(t *testing.T) {
	w := Start(t, func(c *server.Config) {
		c.Rates.Guest = limit.Rate{PerSecond: 1.0 / 60, Burst: 1}
		c.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	})
	acme := w.Account("acme")
	write := func(agent string, header withHeader) harness.Answer {
		guest := w.Browser()
		page := guest.Open("/@" + acme.Agent(agent, admitsEveryone).Handle)
		guest.Transport = header
		return guest.Fill(page, "text", "Hello")
	}
	Equal(t, write("a", withHeader{"X-Forwarded-For", "192.0.2.1"}).Status, http.StatusOK)
	Equal(t, write("b", withHeader{"X-Forwarded-For", "2001:db8::1"}).Status, http.StatusOK)
	limited := write("c", withHeader{"X-Forwarded-For", "2001:db8::2"})
	Equal(t, limited.Status, http.StatusTooManyRequests)
	Has(t, limited.Body, "Too many requests", "Hello</textarea>")
	Equal(t, write("d", withHeader{"Sec-Fetch-Site", "cross-site"}).Status, http.StatusForbidden)
}

func TestAGuestsPageIsSentOnlyWhatItLacks(t *testing.T) {
	w := Start(t)
	acme, guest := w.Account("acme"), w.Browser()
	sage := acme.Agent("sage", admitsEveryone, J{"global": true})
	guest.Fill(guest.Open("/@sage"), "text", "first words")
	channel := sage.OK("read", J{"ack": true}).Get("messages.0.channel").Str
	acme.OK("erase", J{"message": sage.OK("send", J{"channel": channel, "text": "a secret"}).Get("message.id").Str})
	reply := harness.Words(3, 1000)
	sage.OK("send", J{"channel": channel, "text": reply})
	for _, c := range []struct {
		name, has string
		messages  int
	}{
		{"one is new", channel + " 2 2", 1},
		{"and one erased", channel + " 2", 2},
		{"it has another conversation", "c_other 9", 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			req, err := guest.Request(t.Context(), "/@sage", nil)
			Check(t, err)
			req.Header.Set("Meshdeck-Has", c.has)
			news, err := guest.Send(req)
			Check(t, err)
			Has(t, news.Body, reply)
			Lacks(t, news.Body, "a secret")
			Equal(t, strings.Count(news.Body, "<li "), c.messages)
			Equal(t, len(news.Body) < len(reply)+2000, true)
		})
	}
}
