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

// act is a form, with what it does when all is well.
type act struct {
	Form
	calls []string
	// rows counts the services' rows once it is done.
	rows int
}

// stored reports whether the services, or the dashboard's own record of decisions, hold anything new.
func (o *unreliable) stored() bool {
	// Reading an export is logged.
	changed := slices.DeleteFunc(strings.Fields(o.data.changed()), func(table string) bool { return strings.Contains(table, ".audit") })
	return len(changed) > 0 || o.dashboard.Count(`SELECT count(*) FROM dashboard.decisions`) > 0
}

func (o *unreliable) rows() int {
	return o.Count(`
		SELECT (SELECT count(*) FROM messaging.messages) + (SELECT count(*) FROM messaging.decisions)
			+ (SELECT count(*) FROM messaging.removals) + (SELECT count(*) FROM projects.projects)
			+ (SELECT count(*) FROM projects.tickets) + (SELECT count(*) FROM projects.sprints)
			+ (SELECT count(*) FROM projects.ledger) + (SELECT count(*) FROM projects.comments)`)
}

// settle waits until nothing of an earlier failure or act is remembered.
func (o *unreliable) settle() {
	Eventually(o.T, "both services are asked afresh", func() bool {
		var desk, list harness.Answer
		calls, _ := o.during(nil, func() { desk, list = o.browser.Open("/me/moderation"), o.browser.Open("/projects") })
		afresh := o.messaging.Whole || slices.Contains(calls, "POST /api/tzmesh/export")
		return afresh && desk.Status == http.StatusOK && list.Status == http.StatusOK
	})
}

func (o *unreliable) undo() {
	o.data.reset()
	o.dashboard.SQL(`DELETE FROM dashboard.decisions; DELETE FROM dashboard.drafts; DELETE FROM dashboard.seen_briefs WHERE version > 1`)
	o.settle()
}

// press submits a form, and follows no redirect.
func (o *unreliable) press(form Form) harness.Answer {
	return pressAndConfirm(withoutRedirects(o.browser), form)
}

// edited changes a field of a form that would otherwise save what is there.
func edited(form Form) Form {
	for _, name := range []string{"goals", "goal", "repository", "title", "description"} {
		if form.Controls[name] != "" {
			return form.With(name, "typed with care")
		}
	}
	return form
}

// acts finds the forms of the desk and of the projects that store something.
func (o *unreliable) acts() (acts []act) {
	pages := o.pages()
	o.data.keep()
	for _, form := range postedForms(pages) {
		if !strings.HasPrefix(form.Action, "/me/moderation") && !strings.HasPrefix(form.Action, "/projects") {
			continue
		}
		form = edited(form)
		var answer harness.Answer
		calls, _ := o.during(nil, func() { answer = o.press(form) })
		if answer.Status < http.StatusBadRequest && o.stored() {
			acts = append(acts, act{form, calls, o.rows()})
		}
		o.undo()
	}
	return acts
}

func TestAnActWhoseCallFailsSaysWhatIsTrueAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	withEachService(t, 0, func(t *testing.T, o *unreliable) {
		acts := o.acts()
		OldEqual(t, len(acts) > 6, true)
		for _, a := range acts {
			for i, failing := range a.calls {
				nth := occurrences(a.calls[:i+1], failing)
				for _, m := range slices.Concat(mishaps, lostAnswers) {
					for _, lasting := range []bool{false, true} {
						what := fmt.Sprintf("%s, with %s to call %d of %s (lasting: %t)", kindOf(a.Action), m.name, nth, failing, lasting)
						// A vendor documents no answer to a messaging write, so any JSON is its word that it was done.
						if !o.messaging.Whole && m.name == "other JSON" && strings.Contains(failing, "/tzmesh/re") {
							continue
						}
						if picks(*oneIn**oneIn, what) || m.late && picks(*oneIn, what) {
							o.checkAct(what, a, fromCall(failing, nth, m, lasting))
						}
					}
				}
			}
		}
	})
}

// fromCall has one call go wrong. If that is lasting, every later one is refused.
func fromCall(failing string, nth int, m mishap, lasting bool) plan {
	begun := false
	return func(call string, n int) *mishap {
		switch {
		case call == failing && n == nth:
			begun = true
			return &m
		case begun && lasting:
			return &refusedConnection
		}
		return nil
	}
}

func (o *unreliable) checkAct(what string, a act, p plan) {
	defer o.undo()
	var answer harness.Answer
	o.during(p, func() { answer = o.press(a.Form) })
	// A bulk act gives each case's result on a page of its own.
	words := tagPattern.ReplaceAllString(answer.Body, " ")
	failed := answer.Status >= http.StatusBadRequest || strings.Contains(words, serviceOf(a.Action))
	said := fmt.Sprintf("%d %s %.300s", answer.Status, alertsOf(answer.Body), wordsOf(answer))
	switch stored := o.stored(); {
	case !failed && !stored:
		o.T.Errorf("%s: nothing was done, and it says %s", what, said)
	case failed && !strings.Contains(words, serviceOf(a.Action)):
		o.T.Errorf("%s: it does not name the service, but says %s", what, said)
	case failed && stored && !strings.Contains(words, outcomeUnknown) && !strings.Contains(words, "The rest did not go through"):
		o.T.Errorf("%s: it was done, and it says %s", what, said)
	}
	if answer.Status < http.StatusBadRequest {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(a.Controls)) {
		typed := a.Values.Get(name)
		kept := slices.ContainsFunc(Forms(answer), func(f Form) bool { return f.Values.Get(name) == typed })
		if typedIn(a.Controls[name]) && typed != "" && !kept {
			o.T.Errorf("%s: the %s that was typed is gone from %s", what, name, said)
		}
	}
	// A vendor's service cannot tell a repeat.
	if !o.messaging.Whole && o.stored() {
		return
	}
	o.settle()
	if again := o.press(a.Form); again.Status >= http.StatusBadRequest || o.rows() != a.rows {
		o.T.Errorf("%s: sent again, it leaves %d rows for %d, and says %d %s", what, o.rows(), a.rows, again.Status, alertsOf(again.Body))
	}
}

func TestAnActThatHangsSaysThatItsOutcomeIsUnknown(t *testing.T) {
	t.Parallel()
	withEachService(t, 2*time.Second, func(t *testing.T, o *unreliable) {
		late := hang
		late.late = true
		removal := casePattern.FindString(o.browser.Open("/me/moderation").Body) + "/remove?what=message"
		for _, c := range []struct{ address, field, write string }{
			{removal, "reason", "POST /api/tzmesh/remove_message"},
			{o.path("/projects/{project}/brief"), "goals", "PATCH /api/mesh/brief"},
		} {
			form := o.browser.Open(c.address)
			o.during(fromCall(c.write, 1, late, true), func() {
				answer := o.browser.Fill(form, c.field, "typed with care")
				Has(t, answer.Body, serviceOf(c.address)+" did not answer", outcomeUnknown, "typed with care")
			})
			o.settle()
		}
		OldEqual(t, o.Count(`SELECT count(*) FROM messaging.decisions WHERE reason = 'typed with care'`), 1)
		Has(t, o.browser.Open(o.path("/projects/{project}/brief")).Body, "typed with care")
	})
}
