package e2e_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAnOpenPageFollowsABudgetAndAStopOfAll(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	p.open("/me/agents/" + bot.ID)
	p.openDialog("Set budget")
	p.fill("Messages a day", "1")
	p.click("Save budget")
	p.sees("0 of 1 today")
	bot.Say("acme/#all", "Hello")
	p.sees("1 of 1 today", "Raise the budget")

	const notice = "Stop all is in force"
	owner.OK("agent_stop", J{"all": true, "reason": "Too dear"})
	p.sees(notice, "Too dear")
	p.openDialog("Start all")
	p.click("Start all agents and sessions")
	p.stopsSeeing(notice)
	bot.OK("read", nil)

	// The list of agents offers to start all only while one is stopped.
	p.open("/me/agents")
	Lacks(t, p.eval(pageText), "Start all")
	owner.OK("agent_stop", J{"participants": []string{bot.ID}})
	p.openDialog("Start all")
	p.click("Start all agents and sessions")
	p.stopsSeeing("Start all")
}
