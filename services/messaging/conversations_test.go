package messaging_test

import (
	"strconv"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestEachAccountCountsAndFindsOnlyItsOwnConversations(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	desk, bot := acme.Agent("desk", J{"visibility": "public"}), globex.Agent("bot")
	acme.Agent("helper").Say("acme/desk", "within acme")
	desk.Say("acme", "to the owner")
	for range 2 {
		bot.Say("acme/desk", "across accounts")
	}
	bot.Say("globex", "within globex")
	check := func() {
		t.Helper()
		totals := map[string][2]int{"": {3, 2}, "DESK": {3, 1}, "globex": {1, 2}, "help": {1, 0}, "e": {3, 2}, "nobody": {0, 0}}
		for query, want := range totals {
			t.Run("query "+query, func(t *testing.T) {
				for i, owner := range []Caller{acme, globex} {
					Equal(t, owner.For(t).OK("conversations", J{"query": query, "limit": 1}).Get("total").Raw, strconv.Itoa(want[i]))
					Equal(t, owner.For(t).OK("conversations", J{"query": query, "uncounted": true}).Get("conversations.#").Raw,
						strconv.Itoa(want[i]))
				}
			})
		}
	}
	check()
	// With many namesakes the search starts from the other end.
	w.SQL(`INSERT INTO messaging.participants (id, account_id, kind, name, path)
		SELECT 'p_' || i, 'guests', 'guest', 'x', 'guest/desk-helper-globex-' || i FROM generate_series(1, 400) i`)
	check()
}
