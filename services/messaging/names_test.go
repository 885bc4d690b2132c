package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestNamesFindsWhatTheFourListsDo(t *testing.T) {
	w := openWorkshop(t)
	acme, globex := w.acme, w.globex
	for _, channel := range []string{"refund-crew", "refund-past"} {
		id := acme.OK("create", J{"name": channel, "description": "Plans of " + channel}).Get("channel.id").Str
		acme.OK("invite", J{"channel": id, "participant": "globex"})
		globex.OK("join", J{"channel": id})
	}
	globex.OK("leave", J{"channel": "acme/#refund-past"})
	bot := acme.Agent("refunder", J{"title": "Handles Refunds"})
	acme.OK("profile_set", J{"participant": bot.ID, "team": "acme/#refund-crew", "shared": true})
	acme.Agent("refund-private")
	globex.Agent("auditor", J{"title": "Checks refunds"})

	found := globex.OK("names", J{"query": "REFUND"})
	Equal(t, found.Get("agents.#.[name,detail]").Raw, `[["globex/auditor","Checks refunds"]]`)
	Equal(t, found.Get("shared.#.[name,detail]").Raw, `[["acme/refunder","acme"]]`)
	Equal(t, found.Get("channels.#.[name,detail]").Raw, `[["acme/#refund-crew","Plans of refund-crew"],["acme/#refund-past"]]`)
	Equal(t, globex.OK("names", J{"query": "acme"}).Get("teammates.#.handle").Raw, `["acme","`+w.worker.Handle+`"]`)
	bot.Refused("forbidden", "names", J{"query": "refund"})

	for _, who := range []Caller{acme, globex, w.Account("initech")} {
		for _, query := range []string{"", "refund", " @Acme ", "plans past", "#refund", "globex/", "%", "nothing"} {
			for _, limit := range []int{1, 50} {
				in := J{"query": query, "limit": limit}
				found := who.OK("names", in)
				Equal(t, found.Get("agents.#.id").Raw, who.OK("participants", in).Get("participants.#.id").Raw)
				Equal(t, found.Get("shared.#.id").Raw, who.OK("shared_agents", in).Get("agents.#.id").Raw)
				Equal(t, found.Get("teammates").Raw, who.OK("teammates", in).Get("teammates").Raw)
				Equal(t, found.Get("channels.#.[id,detail]").Raw, who.OK("channels", in).Get("channels.#.[id,description]").Raw)
			}
		}
	}
}
