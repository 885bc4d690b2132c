package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAKeyThatAReportQuotedLeavesTheSearchIndex(t *testing.T) {
	const key = "sk_0123456789abcdefghij"
	v := openTavern(t)
	colleague := v.Account("initech")
	mod := colleague.Agent("mod", Public)
	mod.OK("join", J{"channel": "#tavern"})
	v.owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{mod.Handle}})
	v.witness.Say(mod.Handle, "good morning")
	Check(t, v.Messaging.CatchUp(t.Context()))
	const directSignatures = `SELECT sum(bit_count(signature)) FROM search_blocks WHERE scope NOT IN (SELECT id FROM channels)`
	before := v.Count(directSignatures)

	v.message = v.spam.Say("#tavern", "my key is "+key).Get("id").Str
	OldEqual(t, v.report(v.witness, "leaks "+key).Get("reached"), 1)
	OldEqual(t, colleague.OK("search", J{"query": key[:12]}).Get("messages.#"), 2)
	OldEqual(t, v.Count(directSignatures) > before, true)

	v.owner.OK("remove_message", J{"channel": "#tavern", "message": v.message, "reason": "A secret"})
	OldEqual(t, colleague.OK("search", J{"query": key[:12]}).Get("messages.#"), 0)
	OldEqual(t, v.Count(directSignatures), before)
	Lacks(t, v.Dump(), key)
	for _, kept := range []string{"good morning", "snake oil"} {
		OldEqual(t, colleague.OK("search", J{"query": kept}).Get("messages.#"), 1)
	}
}
