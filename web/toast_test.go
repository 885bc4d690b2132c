package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	zonePath  = "/me/settings/zone"
	zoneToast = "Time zone saved"
)

// leaveToast posts a form without scripts, and does not yet go where its answer leads.
func leaveToast(b Browser) {
	b.T.Helper()
	b.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	Equal(b.T, b.Submit(zonePath, "zone", "Asia/Tokyo").Status, http.StatusSeeOther)
	b.CheckRedirect = nil
}

func TestAToastShowsOnceWithoutScripts(t *testing.T) {
	w := Start(t)
	browser := w.SignIn(w.Account("acme"))
	Has(t, browser.Submit(zonePath, "zone", "Asia/Tokyo").Body, zoneToast)
	Lacks(t, browser.Open("/me/settings").Body, zoneToast)
}

func TestAToastShowsOnOneOfTwoPagesThatLoadTogether(t *testing.T) {
	w := Start(t)
	browser := w.SignIn(w.Account("acme"))
	leaveToast(browser)

	lock, err := w.DB.Identity.Begin(t.Context())
	Check(t, err)
	_, err = lock.Exec(t.Context(), `SELECT FROM dashboard.sessions FOR UPDATE`)
	Check(t, err)
	open := func() string { return browser.Open("/me/settings").Body }
	first, second := Later(open), Later(open)
	Eventually(t, "both have read the toast", func() bool {
		return w.Count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) == 2
	})
	Check(t, lock.Rollback(t.Context()))
	Equal(t, strings.Count(Receive(t, first)+Receive(t, second), zoneToast), 1)
}

func TestAToastOutlastsAnotherTabsForm(t *testing.T) {
	w := Start(t)
	browser := w.SignIn(w.Account("acme"))
	leaveToast(browser)

	other := ask(browser, "/projects/new", url.Values{"name": {"Shop"}}, "Datastar-Request", "true").Body
	Has(t, other, "Created Shop")
	Lacks(t, other, zoneToast)
	Has(t, browser.Open("/me/settings").Body, zoneToast)
	Lacks(t, browser.Open("/me/settings").Body, zoneToast, "Created Shop")
}
