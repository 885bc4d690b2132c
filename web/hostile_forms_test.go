package web_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/web"
)

// typedIn reports whether a control of this type is one that a person types words in.
func typedIn(control string) bool { return control == "text" || control == "textarea" }

// hasAction is false for signing out, and for a form that a script aims, which has no action at its own address.
func hasAction(address string) bool {
	pattern, _, _ := strings.Cut(kindOf(address), " ")
	return slices.ContainsFunc(web.Routes, func(route web.Route) bool { return route.Pattern == pattern && route.Action != nil })
}

// postedForms finds one form of each kind on some pages, filled in so that it does its work.
func postedForms(pages []harness.Answer) (forms []Form) {
	kinds := map[string]bool{}
	for _, page := range pages {
		for _, form := range Forms(page) {
			kind := kindOf(form.Action)
			if form.Method != http.MethodPost || kinds[kind] || !hasAction(form.Action) {
				continue
			}
			kinds[kind] = true
			for name := range form.Controls {
				if value := sampleField(name); value != "" && (form.Values.Get(name) == "" || name == "length") {
					form = form.With(name, value)
				}
			}
			forms = append(forms, form)
		}
	}
	return forms
}

// sampleField is a value for a field that a form needs, or "".
func sampleField(name string) string {
	if text, ok := Ticket()[name].(string); ok {
		return text
	}
	return map[string]string{
		"name": "plain", "label": "plain", "text": "plain words", "note": "plain words", "reason": "plain words", "add": "plain words",
		"length": "until", "until": time.Now().AddDate(1, 0, 0).Format("2006-01-02T15:04"),
		"current": Password, "password": Password + "!", "to": "globex/bot",
		"participant": "initech/bot", "channel": "#tavern", "expectedFiles": "send.go", "criterion-0-title": "It retries",
	}[name]
}

func withoutRedirects(b Browser) Browser {
	b.Visitor = &harness.Visitor{Origin: b.Origin, Client: new(*b.Client)}
	b.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return b
}

// pressAndConfirm submits a form, and says yes if that brings a question.
func pressAndConfirm(b Browser, form Form) harness.Answer {
	answer := b.Press(form)
	if answer.Status < http.StatusBadRequest {
		return answer
	}
	for _, asked := range Forms(answer) {
		for _, question := range []string{"confirm", "shorten"} {
			if value, ok := asked.Unticked[question]; ok {
				return b.Press(form.With(question, value))
			}
		}
	}
	return answer
}

func TestEveryFieldOfEveryFormTakesHostileInput(t *testing.T) {
	p := newProof(t)
	p.seatReaders()
	p.keep()
	b := withoutRedirects(p.readers[0].Browser)
	send := func(form Form) (int, string) {
		answer := pressAndConfirm(b, form)
		return answer.Status, answer.Body
	}
	forms := postedForms(p.readers[0].pages)
	OldEqual(t, len(forms) > 50, true)
	for _, form := range forms {
		kind := kindOf(form.Action)
		status, answer := p.try(kind, false, func() (int, string) { return send(form) })
		if status >= 400 && slices.ContainsFunc(slices.Collect(maps.Values(form.Controls)), typedIn) {
			t.Errorf("%s needs its valid values in sampleField. It answers %d: %s", kind, status, alertsOf(answer))
		}
		for _, name := range slices.Sorted(maps.Keys(form.Controls)) {
			s := slot{p, kind + " " + name, func(raw string) (int, string) { return send(form.With(name, textOf(raw))) }}
			s.text()
			for _, text := range append([]string{"\xff", "\x00"}, oddTexts...) {
				if !picks(*oneIn, s.name+text) {
					continue
				}
				odd := form.With(name, text)
				if text == "" {
					odd.Values.Del(name)
				}
				status, answer := p.try(fmt.Sprintf("%s = %.40q", s.name, text), false, func() (int, string) { return send(odd) })
				if len(text) == 1 && (status != http.StatusBadRequest || !strings.Contains(answer, "valid UTF-8")) {
					t.Errorf("%s = %q: got %d", s.name, text, status)
				}
			}
		}
	}
}

var (
	alertPattern = regexp.MustCompile(`(?s)role="alert">(.*?)</(?:p|div)>`)
	tagPattern   = regexp.MustCompile(`(?s)<.*?>`)
)

// alertsOf is the words of a page's refusals.
func alertsOf(body string) string {
	var words []string
	for _, alert := range alertPattern.FindAllStringSubmatch(body, -1) {
		words = append(words, strings.Fields(tagPattern.ReplaceAllString(alert[1], " "))...)
	}
	return strings.Join(words, " ")
}

// queryNames finds what handlers read from an address. Links would not show them all, since some need a long list or a script.
func queryNames(t *testing.T) []string {
	files, err := filepath.Glob("../handlers/*.go")
	Check(t, err)
	read, names := regexp.MustCompile(`(?:Query\.Get\(|Query\[|r\.number\(|r\.midnight\()"(\w+)"`), map[string]bool{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		Check(t, err)
		for _, match := range read.FindAllSubmatch(source, -1) {
			names[string(match[1])] = true
		}
	}
	OldEqual(t, names["page"] && names["before"] && names["date"], true)
	return slices.Sorted(maps.Keys(names))
}

func TestEveryPartOfEveryAddressTakesHostileInput(t *testing.T) {
	p := newProof(t)
	p.seatReaders()
	b, names := p.readers[0], queryNames(t)
	values := slices.Concat(farTexts, oddTexts[1:3], []string{string(shapes()[0][:200]), string(shapes()[0][:1000])})
	open := func(name string, oneIn uint64, address func(value string) string) {
		for _, value := range values {
			if picks(oneIn, name+value) {
				p.bounded(fmt.Sprintf("%s = %.60q", name, value), func() (int, string) {
					page, err := b.Visit(t.Context(), address(value), nil)
					return page.Status, cmp.Or(alertsOf(page.Body), fmt.Sprint(err))
				})
			}
		}
	}
	for _, route := range web.Routes {
		if route.Page == nil && route.Download == nil {
			continue
		}
		for _, wildcard := range wildcardPattern.FindAllString(route.Pattern, -1) {
			open(route.Pattern+" "+wildcard, *oneIn, func(value string) string {
				return p.path(strings.Replace(route.Pattern, wildcard, url.PathEscape(value), 1))
			})
		}
		for _, name := range names {
			open(route.Pattern+" "+name, *oneIn**oneIn, func(value string) string {
				// Some parts are read only beside these.
				query := url.Values{"q": {"secret"}}
				if name == "since" || name == "through" {
					query.Set("since", "2020-01-01T00:00:00Z")
					query.Set("through", "9")
				}
				query.Set(name, value)
				return p.path(route.Pattern) + "?" + query.Encode()
			})
		}
	}
}

func TestARowWithATimeThatJSONCannotHoldTakesNoPageDown(t *testing.T) {
	p := newProof(t)
	p.owner.OK("remove_member", J{"channel": "#tavern", "participant": "globex", "reason": "spam", "until": time.Now().Add(time.Hour)})
	p.seatReaders()
	p.SQL(`UPDATE messaging.removals SET until = '10000-01-01 04:59Z'; UPDATE messaging.decisions SET until = 'infinity'`)
	OldEqual(t, p.tour(), []string{})
	OldEqual(t, p.stranger.OK("removals", J{"own": true}).Get("removals.0.until"), "9999-01-01T00:00:00Z")
}
