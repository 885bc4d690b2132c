package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// follow opens the stream of a page that has these regions, as its script would.
func follow(t *testing.T, browser Browser, has harness.Regions) *harness.Tab {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	tab, err := browser.Follow(ctx, has.Stream(), has)
	Check(t, err)
	return tab
}

func TestANewMessageCostsItsOwnSizeAndUnder2kBMore(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	for i := range 50 {
		owner.Agent(fmt.Sprint("other-", i)).Say("acme", harness.Words(i, 300))
	}
	browser, teammate := w.SignIn(owner), w.Account("globex")
	team := owner.OK("create", J{"name": "team"}).Get("channel.id").Str
	owner.OK("invite", J{"channel": team, "participant": "globex"})
	teammate.OK("join", J{"channel": team})
	for i, c := range []struct {
		name, to, section string
		size, history     int
		shared            bool
	}{
		{"a conversation", "acme", "/me/messages/", 1000, 60, false},
		{"large messages, of which the oldest makes way", "acme", "/me/messages/", messaging.MaxText, 10, false},
		{"a channel", "acme/#all", "/me/channels/", 1000, 60, false},
		{"a conversation that a teammate reads", "acme", "/me/messages/", 1000, 10, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			owner, browser := owner.For(t), browser.For(t)
			bot, other := owner.Agent(fmt.Sprint("bot-", i)), owner.Agent(fmt.Sprint("late-", i))
			var channel string
			for n := range c.history {
				channel = bot.Say(c.to, harness.Words(n, c.size)).Get("channel").Str
			}
			other.Say("acme", "this row is at the top")
			if c.shared {
				browser.Fill(browser.Open("/me/agents/"+bot.ID+"/share"), "team", "acme/#team")
				browser = w.For(t).SignIn(teammate)
			}
			owner.OK("mark_all_read", nil)
			w.CatchUp()
			tab := follow(t, browser, harness.RegionsOf(browser.Open(c.section+channel).Body))
			Equal(t, tab.Log, []string{"event: datastar-patch-signals\ndata: signals {\"state\":\"live\"}\n"})

			for n := c.history; n < c.history+2; n++ {
				tab.Received, tab.Inflated, tab.Log = 0, 0, nil
				bot.Say(c.to, harness.Words(n, c.size))
				Check(t, tab.Until("history", fmt.Sprintf("(%d)", n)))
				w.CatchUp()
				Check(t, tab.Settle(t.Context()))
				owner.OK("mark_read", J{"channel": channel})
				w.CatchUp()
				Check(t, tab.Settle(t.Context()))
				t.Log(tab.Received-c.size, "bytes more, and inflated", tab.Inflated-c.size)
				// The second limit keeps compression from hiding a message or a row that is sent twice.
				if tab.Received >= c.size+2000 || tab.Inflated >= c.size+5000 {
					t.Errorf("%d bytes cost %d, and inflated %d:\n%.6000s", c.size, tab.Received, tab.Inflated, strings.Join(tab.Log, ""))
				}
			}
		})
	}
}

func TestATabAlwaysHasWhatAFreshLoadGives(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot, other, browser := owner.Agent("bot"), owner.Agent("other"), w.SignIn(owner)
	said := []string{bot.Say("acme", "(1)").Get("id").Str}
	channel := bot.Say("acme", "(2)").Get("channel").Str
	tab := follow(t, browser, harness.RegionsOf(browser.Open("/me/messages/"+channel).Body))
	erased := map[int]bool{}
	acts := []func(n int){
		func(n int) { bot.Say("acme", harness.Words(0, 20+n*n*n%3000)) },
		func(int) { bot.Say("acme", harness.Words(0, messaging.MaxText)) },
		func(n int) {
			owner.OK("send", J{"channel": channel, "text": "**yes**\n\n`<b>`", "reply_to": said[n%len(said)]})
		},
		func(int) { other.Say("acme", "elsewhere") },
		func(int) { bot.OK("read", J{"ack": true}) },
		func(int) { owner.OK("mark_read", J{"channel": channel}) },
		func(int) {
			said = append(said, bot.Say("acme", fmt.Sprintf("secret %d.", len(said))).Get("id").Str)
		},
		func(n int) {
			owner.OK("erase", J{"message": said[n%len(said)]})
			erased[n%len(said)] = true
		},
	}
	for step, n := range rapid.SliceOfN(rapid.IntRange(0, 999), 48, 48).Example(1) {
		hasGap := step%7 == 6
		if hasGap {
			Check(t, tab.Close())
		}
		acts[(n+step)%len(acts)](n)
		if hasGap {
			tab = follow(t, browser, tab.Regions)
		}
		Check(t, tab.Settle(t.Context()))
		for i := range erased {
			Lacks(t, tab.HTML("history")+tab.HTML("conversations"), fmt.Sprintf("secret %d.", i))
		}
	}
	Equal(t, len(erased) > 1, true)
}

func TestAFirstUpdateOnAnotherReplicaSendsNothingThatThePageHas(t *testing.T) {
	fix := newFixture(t)
	fix.CatchUp()
	browser, elsewhere := fix.SignIn(fix.owner), fix.Replica().Browser()
	elsewhere.Jar = browser.Jar
	for _, page := range []string{"/me/agents", "/me/keys", "/me/messages/{channel}", "/me/moderation", "/projects/{project}/board"} {
		t.Run(page, func(t *testing.T) {
			tab := follow(t, elsewhere, harness.RegionsOf(browser.For(t).Open(fix.path(page)).Body))
			Lacks(t, strings.Join(tab.Log, ""), "datastar-change")
		})
	}
}

func TestScrollingSendsOnlyTheMessagesThatTheTabLacksAndThePageIsBounded(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	first := owner.Agent("bot").Say("acme", "(1)")
	channel := first.Get("channel").Str
	w.SQL(`
		WITH grown AS (UPDATE messaging.channels SET last_seq = 1000 WHERE id = $1)
		INSERT INTO messaging.messages (channel_id, seq, id, at, sender_id, kind, text)
		SELECT $1, n, 'm_' || n, now(), $2, 'message', '(' || n || ')' || repeat(' word', CASE WHEN n <= 100 THEN 13000 ELSE 300 END)
		FROM generate_series(2, 1000) n`,
		channel, first.Get("sender_id").Str)
	owner.OK("mark_read", J{"channel": channel})
	browser := w.SignIn(owner)
	has := harness.RegionsOf(browser.Open("/me/messages/" + channel).Body)
	for _, c := range []struct{ around, shown, sent int }{{955, 150, 100}, {860, 150, 66}, {50, 9, 9}, {48, 9, 2}} {
		t.Run(fmt.Sprint("around ", c.around), func(t *testing.T) {
			tab, err := browser.Follow(t.Context(), fmt.Sprintf("/live/me/messages/%s?around=%d", channel, c.around), has)
			Check(t, err)
			Has(t, tab.HTML("history"), fmt.Sprintf("(%d)", c.around))
			Equal(t, strings.Count(tab.HTML("history"), ") word"), c.shown)
			// The message that no longer begins the run may be drawn otherwise.
			if sent := strings.Count(strings.Join(tab.Log, ""), ") word"); sent < c.sent || sent > c.sent+1 {
				t.Errorf("%d messages were sent, and %d lacking", sent, c.sent)
			}
		})
	}
}

func TestACompressedStreamEndsWhole(t *testing.T) {
	w := Start(t)
	browser := w.SignIn(w.Account("acme"))
	tab := follow(t, browser, harness.RegionsOf(browser.Open("/me/keys").Body))
	browser.Submit("/auth/sign-out")
	var err error
	for err == nil {
		_, err = tab.Next()
	}
	// A wrong checksum or a missing end would be another error.
	Equal(t, errors.Is(err, io.EOF), true)
	Has(t, strings.Join(tab.Log, ""), "signed-out")
}
