package messaging_test

import (
	"fmt"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAnEarlierRemovalAndItsAppealLoseTheirQuotations(t *testing.T) {
	for _, reported := range []bool{true, false} {
		t.Run(fmt.Sprint("reported ", reported), func(t *testing.T) {
			v := openTavern(t)
			if reported {
				v.report(v.witness, "")
			}
			v.removeSpam(v.owner, "Adverts", "")
			v.removeSpam(v.owner, "Lifted", longAgo)
			v.spam.OK("join", J{"channel": "#tavern"})
			v.removeSpam(v.owner, `Said "buy snake oil" again`, "")
			own := func() string {
				return v.spamOwner.OK("removals", J{"own": true}).Get("removals.0.id").Str
			}
			appeal := v.spamOwner.OK("appeal", J{"removal": own(), "text": "Buy snake oil was a joke"}).Get("appeal.case").Str
			v.owner.OK("case_update", J{
				"case": appeal, "state": "dismissed", "reason": "No: buy snake oil is an advert", "note": "See buy snake oil",
			})
			v.owner.OK("remove_message", J{"channel": "#tavern", "message": v.message, "reason": "Spam"})

			removal := v.spamOwner.OK("removals", J{"own": true}).Get("removals.0")
			Equal(t, removal.Get("reason").Str, `Said "[removed]" again`)
			Equal(t, removal.Get("appeal.answer").Str, "No: [removed] is an advert")
			Has(t, v.owner.OK("history", J{"channel": "#tavern"}).Raw, "permanently: Adverts")
			Lacks(t, v.Dump(), "snake oil")
		})
	}
}
