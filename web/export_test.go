package web_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func spreadsheet(t *testing.T, file harness.Answer) [][]string {
	t.Helper()
	text, hasMark := strings.CutPrefix(file.Body, "\ufeff")
	OldEqual(t, []any{hasMark, file.Header.Get("Content-Type")}, []any{true, "text/csv; charset=utf-8"})
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	Check(t, err)
	return rows
}

func TestNoCellOfAnExportIsAFormula(t *testing.T) {
	e := newEstate(t)
	cells := [][2]string{
		{"=SUM(A1:A9)", "'=SUM(A1:A9)"}, {"@acme/reviewer", "'@acme/reviewer"}, {"-4+4", "'-4+4"}, {"+1", "'+1"}, {"＝1", "'＝1"},
		{"设置", "设置"}, {"a list,\r\nof \"two\"", "a list,\nof \"two\""}, {"one\rtwo", "one\ntwo"},
	}
	for _, cell := range cells {
		e.agent.Say("acme", cell[0])
	}
	e.owner.Agent("other", J{"label": "=cmd()"})
	b := e.SignIn(e.owner)
	rows := spreadsheet(t, b.Open(e.path("/me/messages/{channel}/export.csv")))
	for i, row := range rows[len(rows)-len(cells):] {
		OldEqual(t, row[4], cells[i][1])
	}
	Has(t, fmt.Sprint(spreadsheet(t, b.Open("/me/keys.csv"))), "[acme/other l1 '=cmd() program")
}

func TestExportsAreWholePastOneBatch(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot")
	var channel string
	for i := range 205 {
		owner.Agent(fmt.Sprint("bot-", i))
		channel = bot.Say("acme", fmt.Sprint("line ", i)).Get("channel").Str
	}
	bot.Say("acme", "```\n![x](https://example.com/x.png)")
	owner.OK("end", J{"participant": bot.ID, "listener": "l1"})
	b := w.SignIn(owner)

	OldEqual(t, len(spreadsheet(t, b.Open("/me/messages/"+channel+"/export.csv"))), 1+206)
	OldEqual(t, len(spreadsheet(t, b.Open("/me/keys.csv"))), 1+206)
	OldEqual(t, len(spreadsheet(t, b.Open("/me/activity.csv?q=created+an+agent"))), 1+206)
	Has(t, b.Open("/me/messages/"+channel+"/export.md").Body, "```\nline 0\n```", "```\nline 204\n```", "````\n```\n![x](https://example.com/x.png)\n````")
	account := b.Open("/me/export.json").Body
	OldEqual(t, []any{gjson.Valid(account), strings.Count(account, `"line `)}, []any{true, 205})
}
