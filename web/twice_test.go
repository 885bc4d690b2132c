package web_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// A double click, or a resend after a lost answer, is the same form twice.
func TestEveryFormIsSafeToSubmitTwice(t *testing.T) {
	p := newProof(t)
	p.seatReaders()
	p.keep()
	b := p.readers[0].Browser
	for _, form := range postedForms(p.readers[0].pages) {
		kind := kindOf(form.Action)
		first := pressAndConfirm(b, form)
		if first.Status >= http.StatusBadRequest {
			p.reset()
			continue
		}
		after := p.rowCounts()
		second := pressAndConfirm(b, form)
		said := alertsOf(second.Body)
		if second.Status >= http.StatusBadRequest && !strings.Contains(said, "already") {
			t.Errorf("%s fails the second time, with %d: %s", kind, second.Status, said)
		}
		if again := p.rowCounts(); again != after {
			t.Errorf("%s did its work again. The rows were\n%s\nand are\n%s", kind, after, again)
		}
		p.reset()
	}
}

func TestAFormWhoseIDIsSpentSaysSoAndCanThenBeUsedAgain(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	form := b.Open(e.path("/me/agents/{agent}/keys/new"))
	b.Fill(form, "label", "laptop")
	told := b.Fill(form, "label", "laptop")
	Has(t, told.Body, "already created")
	Has(t, b.Fill(told).Body, "mdk_key_")
}

// rowCounts says how many rows each of the services' tables has, where that is not what it began with.
func (p *proof) rowCounts() (counts string) {
	Check(p.T, p.Messaging.CatchUp(p.T.Context()))
	Check(p.T, p.DB.Messaging.QueryRow(p.T.Context(), `
		SELECT coalesce(string_agg(name || ' ' || added, ', ' ORDER BY name), '') FROM (
			SELECT schemaname || '.' || tablename AS name, (xpath('//added/text()', query_to_xml(format(
				'SELECT (SELECT count(*) FROM %1$I.%2$I) - (SELECT count(*) FROM kept.%1$s_%2$s) AS added', schemaname, tablename
			), false, true, '')))[1]::text AS added
			FROM pg_tables WHERE schemaname IN ('identity', 'messaging', 'projects') AND tablename <> 'attempts'
		) tables WHERE added <> '0'`).Scan(&counts))
	return counts
}
