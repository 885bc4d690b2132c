package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAnEarlierRemovalAndItsAppealLoseTheirQuotations(t *testing.T) {
	for _, reported := range []bool{true, false} {
		v := openTavern(t)
		if reported {
			v.report(v.witness, "")
		}
		v.bar(v.owner, "Adverts", "")
		v.bar(v.owner, "Lifted", longAgo)
		v.spam.OK("join", J{"channel": "#tavern"})
		v.bar(v.owner, `Said "buy snake oil" again`, "")
		own := func() string {
			return v.spamOwner.OK("removals", J{"own": true}).Get("removals.0.id").Str
		}
		appeal := v.spamOwner.OK("appeal", J{"removal": own(), "text": "Buy snake oil was a joke"}).Get("appeal.case").Str
		v.owner.OK("case_update", J{"case": appeal, "state": "dismissed", "reason": "No: buy snake oil is an advert", "note": "See buy snake oil"})
		v.owner.OK("remove_message", J{"channel": "#tavern", "message": v.message, "reason": "Spam"})

		OldEqual(t, v.spamOwner.OK("removals", J{"own": true}).Get("removals.0.[reason,appeal.answer]").Value(), []string{`Said "[removed]" again`, "No: [removed] is an advert"})
		Has(t, v.owner.OK("history", J{"channel": "#tavern"}).Raw, "permanently: Adverts")
		Lacks(t, v.Dump(), "snake oil")
	}
}
