package messaging_test

import (
	"fmt"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

func TestConversationsAreFoundByPartOfEitherHandle(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	acme.Agent("worker")
	acme.Agent("scout").Say("acme/worker", "Hello.")
	for n := range 60 {
		globex.Agent(fmt.Sprint("worker-", n)).Say("globex", "Hello.")
	}
	for query, want := range map[string]int{"WORK": 1, "cout": 1, "e": 1, "worker-5": 0, "globex": 0, "nobody": 0} {
		found := acme.OK("conversations", J{"query": query})
		Equal(t, fmt.Sprint(query, found.Get("total").Int(), found.Get("conversations.#").Int()), fmt.Sprint(query, want, want))
	}
	for query, want := range map[string]int{"work": 60, "worker-5": 11} {
		Equal(t, globex.OK("conversations", J{"query": query, "limit": 2}).Get("total").Int(), want)
	}
}
