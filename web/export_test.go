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
	Equal(t, hasMark, true)
	Equal(t, file.Header.Get("Content-Type"), "text/csv; charset=utf-8")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	Check(t, err)
	return rows
}

func TestNoCellOfAnExportIsAFormula(t *testing.T) {
	fix := newFixture(t)
	cells := []struct{ said, exported string }{
		{"=SUM(A1:A9)", "'=SUM(A1:A9)"}, {"@acme/reviewer", "'@acme/reviewer"}, {"-4+4", "'-4+4"}, {"+1", "'+1"}, {"＝1", "'＝1"},
		{"设置", "设置"}, {"a list,\r\nof \"two\"", "a list,\nof \"two\""}, {"one\rtwo", "one\ntwo"},
	}
	for _, cell := range cells {
		fix.agent.Say("acme", cell.said)
	}
	fix.owner.Agent("other", J{"label": "=cmd()"})
	browser := fix.SignIn(fix.owner)
	rows := spreadsheet(t, browser.Open(fix.path("/me/messages/{channel}/export.csv")))
	for i, row := range rows[len(rows)-len(cells):] {
		Equal(t, row[4], cells[i].exported)
	}
	Has(t, fmt.Sprint(spreadsheet(t, browser.Open("/me/keys.csv"))), "[acme/other l1 '=cmd() program")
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
	browser := w.SignIn(owner)

	Equal(t, len(spreadsheet(t, browser.Open("/me/messages/"+channel+"/export.csv"))), 1+206)
	Equal(t, len(spreadsheet(t, browser.Open("/me/keys.csv"))), 1+206)
	Equal(t, len(spreadsheet(t, browser.Open("/me/activity.csv?q=created+an+agent"))), 1+206)
	markdown := browser.Open("/me/messages/" + channel + "/export.md")
	Has(t, markdown.Body, "```\nline 0\n```", "```\nline 204\n```", "````\n```\n![x](https://example.com/x.png)\n````")
	account := browser.Open("/me/export.json").Body
	Equal(t, gjson.Valid(account), true)
	Equal(t, strings.Count(account, `"line `), 205)
}
