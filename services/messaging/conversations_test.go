package messaging_test

import (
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
		for query, want := range map[string][2]int{"": {3, 2}, "DESK": {3, 1}, "globex": {1, 2}, "help": {1, 0}, "e": {3, 2}, "nobody": {0, 0}} {
			for i, owner := range []Caller{acme, globex} {
				OldEqual(t, owner.OK("conversations", J{"query": query, "limit": 1}).Get("total"), want[i])
				OldEqual(t, owner.OK("conversations", J{"query": query, "uncounted": true}).Get("conversations.#"), want[i])
			}
		}
	}
	check()
	// With many namesakes the search starts from the other end.
	w.SQL(`INSERT INTO messaging.participants (id, account_id, kind, name, path)
		SELECT 'p_' || i, 'guests', 'guest', 'x', 'guest/desk-helper-globex-' || i FROM generate_series(1, 400) i`)
	check()
}
