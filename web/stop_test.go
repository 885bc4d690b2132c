package web_test

import (
	"net/http"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestEveryPageSaysThatAllIsStoppedUntilItIsStarted(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	browser, neighbour := w.SignIn(acme), w.SignIn(w.Account("globex"))
	project := acme.OK("POST /api/mesh/project", J{"name": "Shop", "key": "SHOP"}).Get("data.id").Str
	builder := acme.In(project).Pair("builder", "generator")
	acme.Agent("bot")
	session := w.Machine(acme).Report("one", "working").Get("id").Str

	const notice = "Stop all is in force"
	stopped := browser.Fill(browser.Open("/me/agents/stop"), "reason", "<b>Too dear</b>")
	Has(t, stopped.Body, "Stopped 1 agent, 1 AI session and 1 project agent")
	agents := "/projects/" + project + "/agents"
	for _, path := range []string{"/me", "/me/connect", "/me/messages", agents} {
		Has(t, browser.Open(path).Body, notice, `href="/me/agents/start"`)
	}
	Has(t, browser.Open("/me/agents/"+session).Body, "&lt;b&gt;Too dear", "Hears once it is started")
	Lacks(t, neighbour.Open("/me").Body, notice)
	Has(t, browser.Open(agents).Body, "acme has stopped it", builder.ID+"/start")
	started := browser.Fill(browser.Open("/me/agents/start")).Body
	Has(t, started, "Started 1 agent, 1 AI session and 1 project agent")
	Lacks(t, started, notice)

	form := browser.Open(agents + "/" + builder.ID + "/stop")
	Has(t, browser.Fill(form, "reason", "Wait").Body, "The agent is stopped")
	Has(t, browser.Fill(form, "reason", "Wait").Body, "already stopped")
	Has(t, browser.Submit(agents+"/"+builder.ID+"/start").Body, "no longer stopped")
}

func TestABudgetIsSetOnTheAgentsPageAndCharted(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	bot, browser := acme.Agent("bot"), w.SignIn(acme)
	bot.Say("acme/#all", "Hello")
	page := "/me/agents/" + bot.ID
	Has(t, browser.Open(page).Body, "1 today, with no limit", "Wakes on each of the last")
	form := browser.Open(page + "/budget")
	for _, typed := range []string{"0", "-3", "many", "1000001"} {
		refused := browser.Fill(form, "wakes", typed)
		Equal(t, refused.Status, http.StatusBadRequest)
		Has(t, refused.Body, "A budget is a whole number", `value="`+typed+`"`)
	}
	Has(t, browser.Fill(form, "messages", "1", "wakes", "2,000").Body, "1 of 1 today", "0 of 2,000 today", "its sends are refused")
	Has(t, browser.Fill(form, "messages", "7").Body, "Someone else has saved this meanwhile")
	Has(t, browser.Open("/me/agents").Body, "Budget spent")
	Has(t, browser.Fill(browser.Open(page+"/budget"), "messages", "").Body, "1 today, with no limit", "0 of 2,000 today")
}
