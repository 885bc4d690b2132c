package projects_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	wire "github.com/meshdeck/meshdeck/api/projects"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/views/ui"
)

// awkward is whatever CSV, a spreadsheet or the way that lists and criteria are written could take for its own.
var awkward = []string{
	"=1+1", "'=A1", "''", "-", "@x", "＝", `"`, `""`, ",", ";", "|", "\t", "\n", "\n\n", "\n  ", " ", "{a,b}", "{", "1. ", "- [ ] ",
	" [log]", " [pr, manual]", "[U+202E]", "[U+", "\u202e", "\u200b", "\ufeff", "\U000e0041", "👩‍💻", "é", "支払",
	"word", "Title", `\`, "007",
}

func awkwardTicket(random *rand.Rand) J {
	text := func() string {
		var text strings.Builder
		for range 1 + random.IntN(5) {
			text.WriteString(awkward[random.IntN(len(awkward))])
		}
		return text.String() + "x"
	}
	pick := func(words []string) string { return words[random.IntN(len(words))] }
	var criteria []J
	for range 1 + random.IntN(3) {
		criteria = append(criteria, J{"title": text(), "description": pick([]string{"", text()}), "evidence": pick(wire.EvidenceKinds)})
	}
	return J{
		"title": text(), "type": pick(wire.TicketTypes), "description": text(), "riskClass": pick(wire.RiskClasses),
		"expectedFiles":      []string{"a" + strings.Join(strings.Fields(text()), " "), "src/*.{go,md}"},
		"acceptanceCriteria": criteria, "doneDefinition": text() + " and twenty characters",
		"verificationCommand": text() + " and ten more",
		"tags":                []string{"a, b", fmt.Sprintf("%.40s", text())}[:random.IntN(3)],
		"priority":            pick(wire.Priorities), "points": random.IntN(101),
	}
}

func TestExportedTicketsImportAgainWithoutLoss(t *testing.T) {
	w, lead := newProject(t)
	random := rand.New(rand.NewPCG(18, 1))
	lead.OK(patchBrief, J{"scope": "Payments"})
	for range 6 {
		var batch []J
		for range wire.MaxBatch {
			batch = append(batch, awkwardTicket(random))
		}
		Equal(t, lead.OK("POST /api/mesh/ticket/batch", J{"tickets": batch}).Get("data.errors").Raw, "[]")
	}
	w.SQL(`UPDATE projects.tickets SET draft = number % 7 = 0, status = (ARRAY['backlog', 'done', 'cancelled'])[1 + number % 3],
		criteria = CASE number % 10 WHEN 0 THEN '[]' WHEN 1 THEN jsonb_set(criteria, '{0,manual}', 'true') ELSE criteria END,
		description = CASE WHEN number = 5 THEN repeat('long ', 1000) || 'end' ELSE description END`)
	w.SQL(`INSERT INTO projects.ticket_waits SELECT a.id, b.id FROM projects.tickets a, projects.tickets b
		WHERE a.number % 4 = 0 AND b.number IN (a.number - 1, a.number + 2)`)
	for _, file := range []string{"jira.csv", "linear.csv", "github.json"} {
		lead.OK(importFile, sampleFile(t, file))
	}

	lead.Pair("builder", "generator")
	w.SQL(`UPDATE projects.tickets SET created_at = now() - number * interval '49 hours', updated_at = now() - number * interval '1 hour',
		closed_at = now() - number * interval '2 hours', assignee_id = (SELECT id FROM projects.agents WHERE name = 'builder'
			AND (status = 'done' OR number % 4 > 0 AND number <= 150 AND NOT draft AND risk_class <> 'irreversible'))`)

	file := lead.OK(exportTickets, nil).Raw
	rows := csvRows(t, file)
	for _, row := range rows[1:] {
		for _, cell := range row {
			Equal(t, strings.IndexAny(strings.TrimSpace(cell), "=+-@＝") == 0 || ui.HasHidden(cell), false)
		}
	}
	Equal(t, addedAndKnown(lead.OK(importFile, file)), "[0,159]")

	other := w.Account("globex")
	other = anotherProject(other)
	other.OK(patchBrief, J{"scope": "Payments"})
	other.Pair("builder", "generator")
	Equal(t, other.OK(importFile, file).Get("data.[added,notes]").Raw, "[159,[]]")
	again := csvRows(t, other.OK(exportTickets, nil).Raw)
	for column, heading := range rows[0] {
		for i, row := range rows {
			want := row[column]
			if heading == "Source key" && want == "" {
				want = row[0]
			}
			Equal(t, heading+": "+again[i][column], heading+": "+want)
		}
	}
	const fields = "key,title,type,description,riskClass,expectedFiles,acceptanceCriteria,doneDefinition,verificationCommand," +
		"tags,priority,points,status,draft,waitsFor,sourceUrl"
	Equal(t, ticketsAs(other, fields), ticketsAs(lead, fields))
	// A ticket that had no source now has the one that it came from.
	Equal(t, ticketsAs(other, "sourceKey"), append(ticketsAs(lead, "key")[:150], ticketsAs(lead, "sourceKey")[150:]...))

	Equal(t, addedAndKnown(other.OK(importFile, file)), "[0,159]")
	Equal(t, addedAndKnown(other.OK(importFile, sampleFile(t, "github.json"))), "[0,2]")
	Equal(t, addedAndKnown(lead.OK(importFile, other.OK(exportTickets, nil).Raw)), "[0,159]")
}

func TestAProjectsJSONExportIsRefusedAsWhatItIs(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 2)
	exported := lead.OK(exportProject, nil)
	for name, file := range map[string]string{
		"as exported": exported.Raw,
		"reformatted": "\ufeff" + strings.ReplaceAll(exported.Get("@pretty").Raw, "\n", "\r\n"),
		"long":        strings.Replace(exported.Raw, "Add retry", strings.Repeat("x", 2<<20), 1),
	} {
		t.Run(name, func(t *testing.T) {
			Has(t, lead.For(t).Refused(invalid, importFile, file), "a whole project's JSON export", "Export CSV", exportTickets)
		})
	}
	Equal(t, w.Count(`SELECT count(*) FROM projects.tickets`), 2)
	Equal(t, addedAndKnown(lead.OK(importFile, `{"exportedAt":"2026-01-02","project":"Shop","title":"A"}`)), "[1,0]")
}

func csvRows(t *testing.T, file string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	Check(t, err)
	return rows
}

func TestAFileForgesNoActAndPassesNoGate(t *testing.T) {
	w, lead := newProject(t)
	lead.Pair("builder", "generator")
	member := lead.Admit(w.Account("globex"), "member")
	answer := member.OK(importFile, "Title,Status,Assignee,Created by,Created,Meshdeck ID\n"+
		"A,done,BUILDER,acme,2020-02-03 04:05:06,\nB,backlog,builder,,2999-01-01,\nC,done,nobody,,3/4/20,\n")
	Equal(t, ticketsAs(lead, "assignee,createdBy,sourceAuthor,description"), []string{
		`["builder","globex","acme",""]`, `["globex","Created: 2999-01-01"]`, `["globex","Created: 3/4/20"]`,
	})
	Has(t, answer.Get("data.notes").Raw, "no agent may take a draft", `Row 4 (\"nobody\"): no agent`, "a date is not a past one")
	Has(t, ticketsAs(lead, "createdAt")[0], "2020-02-03")
	Equal(t, lead.OK("GET /api/mesh/ticket?key=PAY-1", nil).Get("data.[createdBy,sourceAuthor]").Raw, `["globex","acme"]`)
}

func TestAProjectsExportHasItsWorkAndNoSecret(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 2)
	sprint := lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	lead.OK("POST /api/mesh/sprint/assign", J{"ticketId": "PAY-2", "sprintId": sprint})
	agent.HandIn("PAY-1")
	session := agent.OK(begin, beginRequest("PAY-2", "b")).Get("data.sessionId").Str
	entry := agent.OK("POST /api/mesh/ledger", J{"type": "FOUND", "content": "A private word.", "sessionId": session}).Get("data.id").Str
	lead.OK("POST "+wire.EraseEntry.Path, J{"id": entry})
	invitation := lead.OK("POST /api/mesh/invitation", nil).Get("data.code").Str
	pairing := lead.OK("POST /api/mesh/pair", J{"name": "late"}).Get("data.code").Str
	// More than a batch, on one ticket and across two.
	w.SQL(`INSERT INTO projects.comments (ticket_id, author, text)
		SELECT id, 'acme', n::text FROM projects.tickets, generate_series(1, 600) n`)
	anotherProject(lead).OK(importFile, "Title\nAnother project's\n")

	raw := lead.OK(exportProject, nil).Raw
	var export wire.ProjectExport
	Check(t, json.Unmarshal([]byte(raw), &export, json.RejectUnknownMembers(true)))
	Equal(t, export.Project.Name, "Payments")
	Equal(t, []int{len(export.Members), len(export.Agents), len(export.Briefs), len(export.Sprints)}, []int{1, 1, 1, 1})
	Equal(t, []int{len(export.Tickets), len(export.Comments)}, []int{2, 1200})
	Equal(t, export.Handoffs[0].TicketKey+" "+export.Handoffs[0].Summary, "PAY-1 It retries now.")
	Equal(t, export.Ledger[len(export.Ledger)-1].Content, "Erased by acme.")
	Lacks(t, raw, "A private word", "mdk_", invitation, pairing, "Another project's")
}
