package projects_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// Rare words are found through the index and common ones by reading in order, so there are enough tickets for both.
func TestTicketSearchFindsWhatReadingEveryTicketWould(t *testing.T) {
	w, acme := newProject(t)
	acme.OK(patch, J{"scope": "Payments."})
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("retry retry retry retry retry retry retry retry Queue 50%_off a x1 用户設定 Straße deadline line pay-7 \\d+")
	texts := map[string]string{}
	for range 20 {
		var batch []J
		for range 20 {
			title := words[0]
			for range random.IntN(4) {
				title += " " + words[random.IntN(len(words))]
			}
			batch = append(batch, Ticket(J{"title": title, "description": "Zzz zzz zzz.", "expectedFiles": []string{"z"}}))
			texts[fmt.Sprint("PAY-", len(texts)+1)] = title
		}
		acme.OK("POST /api/mesh/ticket/batch", J{"tickets": batch})
	}
	acme.OK("PATCH /api/mesh/ticket/content", J{"ticketId": "PAY-3", "title": "Quagga"})
	texts["PAY-3"] = "Quagga"
	// This one is too long to be indexed.
	var files []string
	for n := range 100 {
		files = append(files, strings.Repeat("z", 300+n))
	}
	acme.OK("PATCH /api/mesh/ticket/content", J{"ticketId": "PAY-5", "title": "Quagga deadline", "expectedFiles": files})
	texts["PAY-5"] = "Quagga deadline"
	OldEqual(t, w.Count(`SELECT count(*) FROM projects.ticket_runs WHERE cardinality(runs) = 1`), 1)
	other := w.Account("globex")
	other = other.In(other.OK(create, J{"name": "Payments"}).Get("data.id").Str)
	other.OK(patch, J{"scope": "Theirs."})
	other.OK("POST /api/mesh/ticket", Ticket(J{"title": "Quagga retry queue"}))
	other.OK("POST /api/mesh/ticket", Ticket(J{"title": "Quagga retry queue", "expectedFiles": files}))

	keys := func(list gjson.Result) (all []string) {
		for _, key := range list.Get("tickets.#.key").Array() {
			all = append(all, key.Str)
		}
		return all
	}
	folded := strings.NewReplacer("ß", "ss")
	for _, query := range []string{"retry", "QUEUE", "quagga", "%_o", "%x", "用户", "户設定", "strasse", "line dead", "x1 a", "a q", "\\d", "ertry", "pay-39", "retry quagga"} {
		var want []string
		for n := range len(texts) {
			key := fmt.Sprint("PAY-", n+1)
			text := folded.Replace(strings.ToLower(key + " " + texts[key]))
			if !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) }) {
				want = append(want, key)
			}
		}
		asked, first := "?limit=200&q="+url.QueryEscape(query), fmt.Sprint(query, want[:min(len(want), 200)])
		OldEqual(t, fmt.Sprint(query, keys(acme.OK("GET /api/mesh/search"+asked, nil).Get("data"))), first)
		OldEqual(t, fmt.Sprint(query, keys(acme.OK("GET /api/mesh/project/search"+asked, nil).Get("data"))), first)
		OldEqual(t, acme.OK("GET /api/mesh/board"+asked, nil).Get("data.total").Int(), len(want))
	}
	OldEqual(t, keys(acme.OK("GET /api/mesh/project/search?limit=2&q=pay-7", nil).Get("data"))[0], "PAY-7")
}

func TestTheLedgersTotalIsOfWhatItsFilterMatches(t *testing.T) {
	_, acme := newProject(t)
	acme.OK(patch, J{"scope": "Payments."})
	for _, ticket := range []string{"PAY-1", "PAY-2", "PAY-3"} {
		acme.OK("POST /api/mesh/ticket", Ticket())
		acme.Pair(ticket, "generator").HandIn(ticket)
	}
	for _, filter := range []string{"", "type=tested", "ticketId=PAY-2", "q=passed", "type=TESTED&ticketId=PAY-2"} {
		all := acme.OK("GET /api/mesh/ledger?limit=200&"+filter, nil).Get("data.entries.#").Int()
		if all == 0 {
			t.Errorf("%q matches nothing", filter)
		}
		OldEqual(t, acme.OK("GET /api/mesh/ledger?limit=1&"+filter, nil).Get("data.total").Int(), all)
	}
}
