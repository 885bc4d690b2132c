package e2e_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/meshdeck/meshdeck/e2e/chrome"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// latency is that of every tab, since loopback hides what happens while an answer is on its way.
const latency = 150 * time.Millisecond

// tab stops the test at the first step that fails, and on any script error or breach of the content security policy.
type tab struct {
	chrome.Tab
	t      *testing.T
	origin string
}

func newTab(parent context.Context, t *testing.T, origin string, options ...chromedp.ContextOption) tab {
	t.Helper()
	faults := make(chan string, 100)
	opened, err := chrome.NewTab(parent, append(options, chromedp.WithListener(func(event any) {
		fault := ""
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			fault = e.ExceptionDetails.Text
			if e.ExceptionDetails.Exception != nil {
				fault += " " + e.ExceptionDetails.Exception.Description
			}
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				fault = e.Entry.Text
			}
		}
		if fault != "" && len(faults) < cap(faults) {
			faults <- fault
		}
	}))...)
	t.Cleanup(func() {
		opened.Close()
		for len(faults) > 0 {
			t.Error("in the browser:", <-faults)
		}
	})
	Check(t, err)
	Check(t, opened.SetNetwork(latency, false))
	return tab{Tab: opened, t: t, origin: origin}
}

// in returns the same tab, reporting to a subtest.
func (p tab) in(t *testing.T) tab {
	p.t = t
	return p
}

func (p tab) open(path string) {
	p.t.Helper()
	Check(p.t, p.Do(chromedp.Navigate(p.origin+path)))
	Check(p.t, p.Live())
}

func (p tab) click(words string) {
	p.t.Helper()
	Check(p.t, p.Click(words))
}

func (p tab) follow(words string) {
	p.t.Helper()
	Check(p.t, p.Follow(words))
}

func (p tab) openDialog(words string) {
	p.t.Helper()
	Check(p.t, p.OpenDialog(words))
}

func (p tab) until(truth string) {
	p.t.Helper()
	Check(p.t, p.Until(truth))
}

func (p tab) fill(label, text string) {
	p.t.Helper()
	Check(p.t, p.Fill(label, text))
}

func (p tab) press(keys string, options ...chromedp.KeyOption) {
	p.t.Helper()
	Check(p.t, p.Type(keys, options...))
}

func (p tab) reload() {
	p.t.Helper()
	Check(p.t, p.Do(chromedp.Reload()))
}

const pageText = `document.body.innerText.replace(/\s+/g, " ")`

func (p tab) sees(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.until(pageText + ".includes(" + strconv.Quote(text) + ")")
	}
}

func (p tab) stopsSeeing(text string) {
	p.t.Helper()
	p.until("!" + pageText + ".includes(" + strconv.Quote(text) + ")")
}

// eval runs an expression, and returns its value as text.
func (p tab) eval(expression string) string {
	p.t.Helper()
	return fmt.Sprint(evalAs[any](p, expression))
}

func evalAs[T any](p tab, expression string) T {
	p.t.Helper()
	value, err := chrome.Eval[T](p.Tab, expression)
	Check(p.t, err)
	return value
}

func (p tab) holds(label, text string) {
	p.t.Helper()
	p.until(chrome.Field(label) + "?.value === " + strconv.Quote(text))
}

// withoutReload fails if the page is loaded again before the returned function is called.
func (p tab) withoutReload() func() {
	p.t.Helper()
	Check(p.t, p.Live())
	p.eval("window.stayed = true")
	return func() {
		p.t.Helper()
		Equal(p.t, evalAs[bool](p, "window.stayed === true"), true)
	}
}

func (p tab) secret() string {
	p.t.Helper()
	p.until(`document.querySelector("#secret pre")`)
	return p.eval(`document.querySelector("#secret pre").textContent`)
}
