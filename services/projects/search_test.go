package projects_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// Rare words are found through the index and common ones by reading in order, so there are enough tickets for both.
func TestTicketSearchFindsWhatReadingEveryTicketWould(t *testing.T) {
	w, acme := newProject(t)
	acme.OK(patchBrief, J{"scope": "Payments."})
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
	for i := range 100 {
		files = append(files, strings.Repeat("z", 300+i))
	}
	acme.OK("PATCH /api/mesh/ticket/content", J{"ticketId": "PAY-5", "title": "Quagga deadline", "expectedFiles": files})
	texts["PAY-5"] = "Quagga deadline"
	Equal(t, w.Count(`SELECT count(*) FROM projects.ticket_runs WHERE cardinality(runs) = 1`), 1)
	other := w.Account("globex")
	other = other.In(other.OK(createProject, J{"name": "Payments"}).Get("data.id").Str)
	other.OK(patchBrief, J{"scope": "Theirs."})
	other.OK("POST /api/mesh/ticket", Ticket(J{"title": "Quagga retry queue"}))
	other.OK("POST /api/mesh/ticket", Ticket(J{"title": "Quagga retry queue", "expectedFiles": files}))

	folded := strings.NewReplacer("ß", "ss")
	for _, query := range []string{
		"retry", "QUEUE", "quagga", "%_o", "%x", "用户", "户設定", "strasse", "line dead", "x1 a",
		"a q", "\\d", "ertry", "pay-39", "retry quagga",
	} {
		t.Run(query, func(t *testing.T) {
			acme := acme.For(t)
			var want []string
			for i := range len(texts) {
				key := fmt.Sprint("PAY-", i+1)
				text := folded.Replace(strings.ToLower(key + " " + texts[key]))
				isMissing := func(word string) bool { return !strings.Contains(text, word) }
				if !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), isMissing) {
					want = append(want, key)
				}
			}
			asked, firstPage := "?limit=200&q="+url.QueryEscape(query), want[:min(len(want), 200)]
			Equal(t, stringsOf(acme.OK("GET /api/mesh/search"+asked, nil).Get("data.tickets.#.key")), firstPage)
			Equal(t, stringsOf(acme.OK("GET /api/mesh/project/search"+asked, nil).Get("data.tickets.#.key")), firstPage)
			Equal(t, acme.OK("GET /api/mesh/board"+asked, nil).Get("data.total").Int(), int64(len(want)))
			columns := "GET /api/mesh/board/columns?limit=3&q=" + url.QueryEscape(query)
			backlog := acme.OK(columns, nil).Get("data.columns.0")
			Equal(t, stringsOf(backlog.Get("tickets.#.key")), want[:min(len(want), 3)])
			Equal(t, backlog.Get("count").Int(), int64(len(want)))
			Equal(t, backlog.Get("nextCursor").Exists(), len(want) > 3)
			Equal(t, acme.OK(columns+"&status=done", nil).Get("data.columns.0.count").Int(), 0)
		})
	}
	Equal(t, acme.OK("GET /api/mesh/project/search?limit=2&q=pay-7", nil).Get("data.tickets.0.key").Str, "PAY-7")
}

func TestTheLedgersTotalIsOfWhatItsFilterMatches(t *testing.T) {
	_, acme := newProject(t)
	acme.OK(patchBrief, J{"scope": "Payments."})
	for _, ticket := range []string{"PAY-1", "PAY-2", "PAY-3"} {
		acme.OK("POST /api/mesh/ticket", Ticket())
		acme.Pair(ticket, "generator").HandIn(ticket)
	}
	for _, filter := range []string{"", "type=tested", "ticketId=PAY-2", "q=passed", "type=TESTED&ticketId=PAY-2", "type=TESTED&q=passed"} {
		t.Run(filter, func(t *testing.T) {
			acme := acme.For(t)
			all := acme.OK("GET /api/mesh/ledger?limit=200&"+filter, nil).Get("data.entries.#").Int()
			if all == 0 {
				t.Errorf("%q matches nothing", filter)
			}
			Equal(t, acme.OK("GET /api/mesh/ledger?limit=1&"+filter, nil).Get("data.total").Int(), all)
		})
	}
}

// The oldest entries' words are rare among the newest, and so are found through the index.
func TestLedgerSearchFindsWhatReadingEveryEntryWould(t *testing.T) {
	w, acme := newProject(t)
	random := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields("retry Queue 50%_off x1 用户設定 deadline line")
	add := func(agent Caller, content string) string {
		return agent.OK(logEntry, J{"type": "FOUND", "content": content, "sessionId": ""}).Get("data.id").Str
	}
	planner := acme.Pair("planner", "orchestrator")
	add(leadOf(w.Account("globex"), "Other").Pair("planner", "orchestrator"), "retry quagga")
	acme.OK("POST /api/mesh/ledger/erase", J{"id": add(planner, "retry quagga")})
	var newestFirst []string
	for range 30 {
		content := words[random.IntN(len(words))] + " " + words[random.IntN(len(words))]
		add(planner, content)
		newestFirst = slices.Insert(newestFirst, 0, content)
	}
	// The last of these is too long to be indexed.
	_, err := w.DB.Projects.Exec(t.Context(), `
		INSERT INTO ledger (project_id, ticket_key, author, type, content, file_ref, rationale, severity, folded)
		SELECT $1, '', 'acme', 'FOUND', text, '', '', '', text || repeat(' zzz', CASE n WHEN 200 THEN 1100 ELSE 0 END)
		FROM generate_series(1, 200) n, LATERAL (SELECT CASE n WHEN 200 THEN 'deadline' ELSE 'usual' END AS text) chosen`,
		acme.Header.Get("X-Mesh-Project"))
	Check(t, err)
	newestFirst = slices.Concat([]string{"deadline"}, slices.Repeat([]string{"usual"}, 199), newestFirst)

	for _, query := range []string{"retry", "QUEUE", "quagga", "%_o", "用户", "line dead", "x1 q", "ertry", "usual"} {
		t.Run(query, func(t *testing.T) {
			acme := acme.For(t)
			want := slices.DeleteFunc(slices.Clone(newestFirst), func(content string) bool {
				isMissing := func(word string) bool { return !strings.Contains(strings.ToLower(content), word) }
				return slices.ContainsFunc(strings.Fields(strings.ToLower(query)), isMissing)
			})
			found := []string{}
			for cursor, more := "", true; more; {
				page := acme.OK(fmt.Sprintf("GET /api/mesh/ledger?limit=%d&q=%s&cursor=%s",
					2+len(want)/3, url.QueryEscape(query), cursor), nil).Get("data")
				Equal(t, page.Get("total").Int(), int64(len(want)))
				found = append(found, stringsOf(page.Get("entries.#.content"))...)
				cursor, more = page.Get("nextCursor").Str, page.Get("hasMore").Bool()
			}
			Equal(t, found, want)
			searched := acme.OK("GET /api/mesh/search?scope=ledger&limit=200&q="+url.QueryEscape(query), nil)
			Equal(t, strings.Join(stringsOf(searched.Get("data.ledger.#.content")), "\n"), strings.Join(want, "\n"))
		})
	}
}
