package web_test

import (
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestASearchKeepsToItsDayWhereTheClocksSkipMidnight(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	owner.Agent("bot").Say("acme", "deployed")
	browser := w.SignIn(owner)
	for _, c := range []struct{ zone, sent, itsDay, otherDay string }{
		{"America/Santiago", "2025-09-06 23:30", "2025-09-06", "2025-09-07"},
		{"America/Santiago", "2025-09-07 23:30", "2025-09-07", "2025-09-08"},
		{"Africa/Cairo", "2025-04-26 00:30", "2025-04-26", "2025-04-25"},
	} {
		t.Run(c.zone+" "+c.sent, func(t *testing.T) {
			browser := browser.For(t)
			browser.Submit(zonePath, "zone", c.zone)
			w.SQL(`UPDATE messaging.messages SET at = $1::text::timestamptz`, c.sent+" "+c.zone)
			hitsOn := func(day string) int {
				return strings.Count(browser.Open("/me/search?q=deployed&from="+day+"&to="+day).Body, "<mark>")
			}
			Equal(t, hitsOn(c.itsDay), 1)
			Equal(t, hitsOn(c.otherDay), 0)
		})
	}
}
