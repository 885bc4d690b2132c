package messaging_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// largest counts 64 KiB against a quota.
var largest = strings.Repeat("x", 64<<10-256)

func withQuota(bytes int64) func(*server.Config) { return func(c *server.Config) { c.Quota = bytes } }

func spaceWarnings(w *World, owner Caller) string {
	w.CatchUp()
	return owner.OK("inbox", nil).Get(`items.#(kind=="space")#.text`).Raw
}

func TestAnAccountIsWarnedAndThenRefusedAtItsQuotaUntilItDeletes(t *testing.T) {
	w := Start(t, withQuota(1<<20))
	acme, globex := w.Account("acme"), w.Account("globex")
	feed, sink := acme.Agent("feed"), acme.Agent("sink")
	send := func(i int) J { return J{"to": sink.Handle, "text": largest, "client_id": fmt.Sprint(i)} }
	for i := range 16 {
		feed.OK("send", send(i))
		if i == 11 {
			Equal(t, spaceWarnings(w, acme), "[]")
		}
		if i == 12 {
			Has(t, spaceWarnings(w, acme), "over 80% of your 1 MiB")
		}
	}
	Has(t, feed.Refused("quota_exceeded", "send", send(16)), "1 MiB", "Do not retry")
	Has(t, spaceWarnings(w, acme), "all of your 1 MiB")
	Equal(t, feed.OK("send", send(15)).Get("unchanged").Bool(), true)
	Equal(t, acme.OK("space", nil).Get("[own,senders.#.handle,senders.0.messages,conversations.0.name]").Raw,
		`[{"used":1048576,"limit":1048576},["acme/feed"],16,"acme/feed and acme/sink"]`)
	Has(t, w.SignIn(acme).Open("/me/settings/space").Body, "1 MiB of 1 MiB", "Your agents cannot send", "acme/feed")

	acme.Say(feed.Handle, "The person can still write.")
	globex.Agent("bot").Say("globex", "So can others.")
	Equal(t, spaceWarnings(w, globex), "[]")

	acme.OK("channel_delete", J{"channel": acme.OK("space", nil).Get("conversations.0.channel").Str})
	Eventually(t, "the space is free", func() bool { return acme.OK("space", nil).Get("own.used").Int() < 1000 })
	feed.OK("send", send(16))
	Equal(t, spaceWarnings(w, acme), "[]")
}

func TestThePersonCanWriteAfterTheMessageThatCrossedTheQuota(t *testing.T) {
	acme := Start(t, withQuota(1000)).Account("acme")
	feed := acme.Agent("feed")
	feed.Say("acme", largest)
	acme.Say(feed.Handle, largest)
	acme.Say(feed.Handle, largest)
	Has(t, acme.Refused("quota_exceeded", "send", J{"to": feed.Handle, "text": "Stop"}), "Delete a conversation")
}

func fromAddress(c Caller, address string) Caller {
	c.Header = http.Header{"X-Forwarded-For": {address}}
	return c
}

func behindProxy(c *server.Config) {
	c.Rates, c.TrustedProxies = limit.Defaults, []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
}

func TestOneAddressUsesUpOnlyItsOwnGuests(t *testing.T) {
	w := Start(t, behindProxy)
	support := w.Account("acme").Agent("support", Public, J{"admits": "everyone"})
	hello, long := J{"to": support.Handle, "text": "Hello"}, J{"to": support.Handle, "text": largest}

	many := fromAddress(support.With(""), "192.0.2.1")
	for range 30 {
		many.OK("guest", hello)
	}
	many.Refused("rate_limited", "guest", hello)

	wordy := fromAddress(support.With(""), "192.0.2.2")
	for range 8 {
		wordy.With(wordy.OK("guest", long).Get("secret").Str).OK("send", long)
	}
	Has(t, wordy.Refused("rate_limited", "guest", long), "1 MiB a day")

	fromAddress(support.With(""), "192.0.2.3").OK("guest", long)
}

func TestGuestsHaveAnAllowanceApartFromTheAccountsQuota(t *testing.T) {
	w := Start(t, withQuota(32*128<<10))
	acme := w.Account("acme")
	support := acme.Agent("support", Public, J{"admits": "everyone"})
	long := J{"to": support.Handle, "text": largest}
	first := support.OK("guest", long)
	guest := support.With(first.Get("secret").Str)
	guest.OK("send", long)

	guest.Refused("quota_exceeded", "send", long)
	Equal(t, guest.OK("guest_history", nil).Get("refusal.error").Str, "quota_exceeded")
	support.Refused("quota_exceeded", "guest", long)
	Has(t, spaceWarnings(w, acme), "guests cannot write")
	Equal(t, acme.OK("space", nil).Get("[own.used,guests.used,senders]").Raw, "[0,131072,[]]")
	support.OK("send", J{"channel": first.Get("message.channel").Str, "text": "The agent still answers."})
	support.OK("guest", J{"to": w.Account("globex").Agent("support", Public, J{"admits": "everyone"}).Handle, "text": "Hello"})
}

func TestTheSpaceThatIsReportedIsWhatIsStored(t *testing.T) {
	w := Start(t)
	random := rand.New(rand.NewPCG(1, 16))
	owners := []Caller{w.Account("acme"), w.Account("globex")}
	var bots []Caller
	for i := range 4 {
		bots = append(bots, owners[i%2].Agent(fmt.Sprint("bot", i), Public))
	}
	const some = `id = (SELECT id FROM messaging.messages ORDER BY md5(id || $1::int) LIMIT 1)`
	for step := range 150 {
		switch from := random.IntN(4); random.IntN(8) {
		case 0:
			w.SQL(`UPDATE messaging.messages SET text = 'gone', removed = true WHERE `+some, step)
		case 1:
			w.CatchUp()
			w.SQL(`DELETE FROM messaging.messages WHERE `+some, step)
		default:
			bots[from].Say(bots[(from+1+random.IntN(3))%4].Handle, strings.Repeat("é", 1+random.IntN(5000)))
		}
		owner := owners[step%2]
		stored := w.Count(`
			SELECT coalesce(sum(256 + octet_length(text)), 0) FROM messaging.messages m JOIN messaging.participants p ON p.id = sender_id
			WHERE account_id = $1 AND NOT removed`, owner.ID)
		space, bySender := owner.OK("space", nil), 0
		for _, bytes := range space.Get("senders.#.bytes").Array() {
			bySender += int(bytes.Int())
		}
		Equal(t, []int{int(space.Get("own.used").Int()), bySender}, []int{stored, stored})
	}
}

func TestAnAccountsAgentsSendOnlySoManyBytesAtOnce(t *testing.T) {
	w := Start(t, func(c *server.Config) { c.Rates.AccountBytes = limit.Rate{PerSecond: 1 << 10, Burst: 128 << 10} })
	acme := w.Account("acme")
	acme.Agent("one").Say("acme", largest)
	acme.Agent("two").Say("acme", largest)
	refused := acme.Agent("three").Do("send", J{"to": "acme", "text": largest})
	Has(t, refused.Raw, "rate_limited", "1 KiB a second")
	Equal(t, refused.Header.Get("Retry-After"), "64")
	acme.Say("acme/one", largest)
	w.Account("globex").Agent("bot").Say("globex", largest)
}
