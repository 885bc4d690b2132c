package web_test

import (
	"net/http"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// A double click, or a resend after a lost answer, is the same form twice.
func TestEveryFormIsSafeToSubmitTwice(t *testing.T) {
	sweep := newInputSweep(t)
	sweep.signInReaders()
	sweep.snapshot()
	owner := sweep.readers[0]
	for _, form := range postedForms(owner.pages) {
		first := pressAndConfirm(owner.Browser, form)
		if first.Status < http.StatusBadRequest {
			t.Run(addressKind(form.Action), func(t *testing.T) {
				afterFirst := sweep.rowCounts()
				second := pressAndConfirm(owner.For(t), form)
				if second.Status >= http.StatusBadRequest {
					Has(t, alertsOf(second.Body), "already")
				}
				Equal(t, sweep.rowCounts(), afterFirst)
			})
		}
		sweep.reset()
	}
}

func TestAFormWhoseIDIsSpentSaysSoAndCanThenBeUsedAgain(t *testing.T) {
	fix := newFixture(t)
	browser := fix.SignIn(fix.owner)
	form := browser.Open(fix.path("/me/agents/{agent}/keys/new"))
	browser.Fill(form, "label", "laptop")
	again := browser.Fill(form, "label", "laptop")
	Has(t, again.Body, "already created")
	Has(t, browser.Fill(again).Body, "mdk_key_")
}

// rowCounts says how many rows each of the services' tables has, where that is not what it began with.
// It leaves out deliveries, which are made in the background. A second press of Test is also a second attempt.
func (sweep *inputSweep) rowCounts() string {
	var counts string
	sweep.catchUp()
	Check(sweep.T, sweep.DB.Messaging.QueryRow(sweep.T.Context(), `
		SELECT coalesce(string_agg(name || ' ' || added, ', ' ORDER BY name), '') FROM (
			SELECT schemaname || '.' || tablename AS name, (xpath('//added/text()', query_to_xml(format(
				'SELECT (SELECT count(*) FROM %1$I.%2$I) - (SELECT count(*) FROM kept.%1$s_%2$s) AS added', schemaname, tablename
			), false, true, '')))[1]::text AS added
			FROM pg_tables WHERE schemaname IN ('identity', 'messaging', 'projects')
				AND tablename NOT IN ('attempts', 'delivery_attempts', 'river_job', 'river_leader', 'river_queue')
		) tables WHERE added <> '0'`).Scan(&counts))
	return counts
}
