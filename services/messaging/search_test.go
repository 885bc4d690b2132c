package messaging_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestSearchIsLiteralInAnyCaseOrderAndScript(t *testing.T) {
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot")
	for _, c := range []struct {
		text            string
		found, notFound []string
	}{
		{"Closed BUG-17 after lunch", []string{"BUG-17", "bug-17", "lunch closed", "ＢＵＧ"}, []string{"BUG-18", "lunch dinner"}},
		{"read globex/#design and web/feed.go", []string{"globex/#design", "feed.go"}, []string{"feed_go"}},
		{`now 80% of kebab_name in C:\tmp`, []string{"80%", "kebab_name", `c:\tmp`}, []string{"8%%", "ke_ab"}},
		{"请确认订单已经发货", []string{"订单已经", "订单"}, []string{"已订"}},
		{"注文を確認してください", []string{"確認", "注文 ください"}, []string{"認確"}},
		{"Die Größe ändert sich, ΟΔΟΣ İstanbul", []string{"größe", "GRÖSSE", "a\u0308ndert", "οδος"}, []string{"verändert"}},
	} {
		id := bot.Say("acme", c.text).Get("id").Str
		for _, query := range slices.Concat(c.found, c.notFound) {
			t.Run(query, func(t *testing.T) {
				Equal(t, strings.Contains(acme.For(t).OK("search", J{"query": query}).Raw, id), slices.Contains(c.found, query))
			})
		}
	}
	for _, query := range []string{" x ", strings.Repeat("語", 201)} {
		Has(t, acme.Refused("invalid_request", "search", J{"query": query}), "2 to 200")
	}
}

func TestSearchAgreesWithReadingEverything(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	agents := []Caller{acme.Agent("a", Public), acme.Agent("b", Public), globex.Agent("c", Public), globex.Agent("d", Public)}
	globex.OK("create", J{"name": "tavern", "kind": "public"})
	for _, agent := range agents {
		agent.OK("join", J{"channel": "#tavern"})
	}
	random := rand.New(rand.NewPCG(7, 7))
	word := func(length int) string {
		letters := make([]rune, length)
		for i := range letters {
			letters[i] = []rune("abcdéF語_%")[random.IntN(9)]
		}
		return string(letters)
	}
	type said struct{ id, text, from, to, at string }
	var readable []said
	left := false
	for i := range 500 {
		from, to := agents[random.IntN(4)], agents[random.IntN(4)]
		if i == 350 {
			agents[0].OK("leave", J{"channel": "#tavern"})
			agents[1].OK("leave", J{"channel": "#tavern"})
			left = true
		}
		ours := strings.HasPrefix(from.Handle, "acme") || strings.HasPrefix(to.Handle, "acme")
		if from.ID == to.ID {
			if from, to, ours = agents[2], (Caller{Handle: "#tavern"}), !left; i%2 == 0 && !left {
				from = agents[0]
			}
		}
		text := word(6) + " " + word(5) + strings.Repeat(" ·", random.IntN(400))
		if sent := from.Say(to.Handle, text); ours {
			readable = append(readable, said{sent.Get("id").Str, strings.ToLower(text), from.ID, to.ID, sent.Get("at").Str})
		}
	}
	slices.Reverse(readable)
	for i := range 80 {
		words := []string{word(2 + i%3), word(1)}[:1+i%2]
		body := J{"query": strings.Join(words, " "), "limit": 1 + random.IntN(30)}
		candidates, who := readable, ""
		if i%4 == 0 {
			who = agents[random.IntN(4)].ID
			body["counterpart"] = who
		}
		if i%5 == 0 {
			body["until"], body["from"], candidates = readable[40].at, readable[200].at, readable[41:201]
		}
		var want, got []string
		for _, m := range candidates {
			lacks := func(word string) bool { return !strings.Contains(m.text, strings.ToLower(word)) }
			if !slices.ContainsFunc(words, lacks) && (who == "" || who == m.from || who == m.to) {
				want = append(want, m.id)
			}
		}
		for more := true; more; more = body["cursor"] != "" {
			page := acme.OK("search", body)
			for _, id := range page.Get("messages.#.id").Array() {
				got = append(got, id.Str)
			}
			body["cursor"] = page.Get("next_cursor").Str
		}
		t.Run(strings.Join(words, " "), func(t *testing.T) { Equal(t, got, want) })
	}
}

func TestARemovedMessageCannotBeFound(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	acme.OK("create", J{"name": "tavern", "kind": "public"})
	for _, indexed := range []bool{true, false} {
		id := acme.Say("#tavern", "snake oil").Get("id").Str
		if indexed {
			Equal(t, acme.OK("search", J{"query": "snake"}).Get("messages.0.mark").Str, "#tavern")
		}
		acme.OK("remove_message", J{"channel": "#tavern", "message": id, "reason": "advert"})
		Equal(t, acme.OK("search", J{"query": "snake"}).Get("messages.#").Raw, "0")
		Lacks(t, w.Dump(), "snake")
	}
}

func TestActivityIsCountedInTheReadersDays(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot := acme.Agent("bot")
	channel := bot.Say("acme", "now").Get("channel").Str
	kathmandu, err := time.LoadLocation("Asia/Kathmandu")
	Check(t, err)
	year, month, day := time.Now().In(kathmandu).Date()
	midnight := time.Date(year, month, day-2, 0, 0, 0, 0, kathmandu)
	w.SQL(`
		WITH old AS (
			INSERT INTO messaging.messages (channel_id, seq, id, at, sender_id, kind, text)
			VALUES ($1, 2, 'm_2', $3::timestamptz - interval '1 minute', $2, 'message', 'x'), ($1, 3, 'm_3', $3, $2, 'message', 'x')
			RETURNING channel_id, seq
		) INSERT INTO messaging.unindexed_messages (channel_id, seq) TABLE old`, channel, bot.ID, midnight)
	Check(t, w.Messaging.CatchUp(t.Context()))
	Has(t, acme.OK("activity", J{"zone": "asia/kathmandu"}).Get("days.#.messages").Raw, "0,1,1,0,1]")
	total := 0
	for _, count := range acme.OK("participants", J{"activity": true}).Get("participants.0.activity").Array() {
		total += int(count.Int())
	}
	Equal(t, total, 3)
	acme.Refused("invalid_request", "activity", J{"zone": "Mars/Olympus"})
}

func TestHistoryOpensAtAMessageOrATime(t *testing.T) {
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot")
	var channel string
	var ids, times []string
	for i := range 21 {
		sent := bot.Say("acme", fmt.Sprint(i))
		channel, ids, times = sent.Get("channel").Str, append(ids, sent.Get("id").Str), append(times, sent.Get("at").Str)
	}
	seqs := func(body J) string {
		body["channel"], body["limit"] = channel, 3
		return acme.OK("history", body).Get("messages.#.seq").Raw
	}
	Equal(t, seqs(J{"message": ids[9]}), "[9,10,11]")
	for i, at := range times[:18] {
		Equal(t, seqs(J{"from": at}), fmt.Sprintf("[%d,%d,%d]", i+1, i+2, i+3))
	}
	Equal(t, seqs(J{"from": "2999-01-01T00:00:00Z"}), "[19,20,21]")
}
