package web_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const outcomeUnknown = "may or may not have been done"

// recordedAction is a form, with what it does when all is well.
type recordedAction struct {
	Form
	calls []string
	// rows counts the services' rows once it is done.
	rows int
}

// stored reports whether the services, or the dashboard's own record of decisions, hold anything new.
func (flaky *flakyFixture) stored() bool {
	// Reading an export is logged.
	changed := slices.DeleteFunc(strings.Fields(flaky.data.changed()), func(table string) bool { return strings.Contains(table, ".audit") })
	return len(changed) > 0 || flaky.dashboard.Count(`SELECT count(*) FROM dashboard.decisions`) > 0
}

func (flaky *flakyFixture) rows() int {
	return flaky.Count(`
		SELECT (SELECT count(*) FROM messaging.messages) + (SELECT count(*) FROM messaging.decisions)
			+ (SELECT count(*) FROM messaging.removals) + (SELECT count(*) FROM projects.projects)
			+ (SELECT count(*) FROM projects.tickets) + (SELECT count(*) FROM projects.sprints)
			+ (SELECT count(*) FROM projects.ledger) + (SELECT count(*) FROM projects.comments)`)
}

// awaitHealthy waits until nothing of an earlier failure or action is remembered.
func (flaky *flakyFixture) awaitHealthy() {
	Eventually(flaky.T, "both services are asked afresh", func() bool {
		var queue, list harness.Answer
		calls, _ := flaky.during(nil, func() { queue, list = flaky.browser.Open("/me/moderation"), flaky.browser.Open("/projects") })
		afresh := flaky.messaging.Whole || slices.Contains(calls, "POST /api/tzmesh/export")
		return afresh && queue.Status == http.StatusOK && list.Status == http.StatusOK
	})
}

func (flaky *flakyFixture) undo() {
	flaky.data.reset()
	flaky.dashboard.SQL(`
		DELETE FROM dashboard.decisions;
		DELETE FROM dashboard.drafts;
		DELETE FROM dashboard.seen_briefs WHERE version > 1`)
	flaky.awaitHealthy()
}

// press submits a form, and follows no redirect.
func (flaky *flakyFixture) press(form Form) harness.Answer {
	return pressAndConfirm(withoutRedirects(flaky.browser), form)
}

// withAnEdit changes a field of a form that would otherwise save what is there.
func withAnEdit(form Form) Form {
	for _, name := range []string{"goals", "goal", "repository", "title", "description"} {
		if form.Controls[name] != "" {
			return form.With(name, "typed with care")
		}
	}
	return form
}

// actions finds the moderation and project forms that store something.
func (flaky *flakyFixture) actions() (actions []recordedAction) {
	pages := flaky.pages()
	flaky.data.snapshot()
	for _, form := range postedForms(pages) {
		if !strings.HasPrefix(form.Action, "/me/moderation") && !strings.HasPrefix(form.Action, "/projects") {
			continue
		}
		form = withAnEdit(form)
		var answer harness.Answer
		calls, _ := flaky.during(nil, func() { answer = flaky.press(form) })
		if answer.Status < http.StatusBadRequest && flaky.stored() {
			actions = append(actions, recordedAction{Form: form, calls: calls, rows: flaky.rows()})
		}
		flaky.undo()
	}
	return actions
}

func TestAnActionWhoseCallFailsSaysWhatIsTrueAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	withEachService(t, 0, func(t *testing.T, flaky *flakyFixture) {
		actions := flaky.actions()
		Equal(t, len(actions) > 6, true)
		for _, action := range actions {
			for i := range action.calls {
				flaky.checkFaultsOfCall(action, i)
			}
		}
	})
}

// checkFaultsOfCall has an action's i-th call go wrong in a sample of the ways, both once and lastingly.
func (flaky *flakyFixture) checkFaultsOfCall(action recordedAction, i int) {
	failing := action.calls[i]
	nth := occurrences(action.calls[:i+1], failing)
	// A vendor documents no answer to a messaging write, so any JSON is its word that it was done.
	anyJSONWillDo := !flaky.messaging.Whole && strings.Contains(failing, "/tzmesh/re")
	for _, fault := range slices.Concat(callFaults, lostAnswers) {
		if anyJSONWillDo && fault.name == otherJSON.name {
			continue
		}
		for _, lasting := range []bool{false, true} {
			what := fmt.Sprintf("%s, with %s to call %d of %s (lasting: %t)", addressKind(action.Action), fault.name, nth, failing, lasting)
			if isSampled(extremesOneIn(), what) || fault.afterWork && isSampled(*oneIn, what) {
				flaky.checkAction(what, action, faultFromCall(failing, nth, fault, lasting))
			}
		}
	}
}

// faultFromCall has one call go wrong. If that is lasting, every later one is refused.
func faultFromCall(failing string, nth int, fault callFault, lasting bool) faultPlan {
	begun := false
	return func(call string, number int) *callFault {
		switch {
		case call == failing && number == nth:
			begun = true
			return &fault
		case begun && lasting:
			return &refusedConnection
		}
		return nil
	}
}

// checkAction submits a form under a plan. The answer must be true, keep what was typed, and be safe to send again.
func (flaky *flakyFixture) checkAction(what string, action recordedAction, plan faultPlan) {
	defer flaky.undo()
	var answer harness.Answer
	flaky.during(plan, func() { answer = flaky.press(action.Form) })
	// A bulk action gives each case's result on a page of its own.
	words := tagPattern.ReplaceAllString(answer.Body, " ")
	failed := answer.Status >= http.StatusBadRequest || strings.Contains(words, serviceOf(action.Action))
	said := fmt.Sprintf("%d %s %.300s", answer.Status, alertsOf(answer.Body), pageText(answer))
	stored := flaky.stored()
	switch {
	case !failed && !stored:
		flaky.T.Errorf("%s: nothing was done, and it says %s", what, said)
	case failed && !strings.Contains(words, serviceOf(action.Action)):
		flaky.T.Errorf("%s: it does not name the service, but says %s", what, said)
	case failed && stored && !strings.Contains(words, outcomeUnknown) && !strings.Contains(words, "The rest did not go through"):
		flaky.T.Errorf("%s: it was done, and it says %s", what, said)
	}
	if answer.Status < http.StatusBadRequest {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(action.Controls)) {
		typed := action.Values.Get(name)
		kept := slices.ContainsFunc(Forms(answer), func(form Form) bool { return form.Values.Get(name) == typed })
		if typedIn(action.Controls[name]) && typed != "" && !kept {
			flaky.T.Errorf("%s: the %s that was typed is gone from %s", what, name, said)
		}
	}
	// A vendor's service cannot tell a repeat.
	if !flaky.messaging.Whole && flaky.stored() {
		return
	}
	flaky.awaitHealthy()
	again := flaky.press(action.Form)
	if again.Status >= http.StatusBadRequest || flaky.rows() != action.rows {
		flaky.T.Errorf("%s: sent again, it leaves %d rows for %d, and says %d %s",
			what, flaky.rows(), action.rows, again.Status, alertsOf(again.Body))
	}
}

func TestAnActionThatHangsSaysThatItsOutcomeIsUnknown(t *testing.T) {
	t.Parallel()
	withEachService(t, 2*time.Second, func(t *testing.T, flaky *flakyFixture) {
		lateHang := hang
		lateHang.afterWork = true
		removal := casePattern.FindString(flaky.browser.Open("/me/moderation").Body) + "/remove?what=message"
		for _, test := range []struct{ address, field, write string }{
			{removal, "reason", "POST /api/tzmesh/remove_message"},
			{flaky.path("/projects/{project}/brief"), "goals", "PATCH /api/mesh/brief"},
		} {
			t.Run(test.write, func(t *testing.T) {
				browser := flaky.browser.For(t)
				form := browser.Open(test.address)
				flaky.during(faultFromCall(test.write, 1, lateHang, true), func() {
					answer := browser.Fill(form, test.field, "typed with care")
					Has(t, answer.Body, serviceOf(test.address)+" did not answer", outcomeUnknown, "typed with care")
				})
				flaky.awaitHealthy()
			})
		}
		Equal(t, flaky.Count(`SELECT count(*) FROM messaging.decisions WHERE reason = 'typed with care'`), 1)
		Has(t, flaky.browser.Open(flaky.path("/projects/{project}/brief")).Body, "typed with care")
	})
}
