package main

import (
	"fmt"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/e2e/chrome"
)

// feltCase is an open case of moderation.sql that no other row names.
const feltCase = "case_70"

// feltAct is something that a person does several times on one page.
type feltAct struct {
	name, page string
	round      func(n int) feltRound
}

// feltRound is one click or key, after some untimed steps.
type feltRound struct {
	before []func() error
	do     func() error
	// effect and settled are expressions: that something shows the act, and that its result is on the screen.
	effect, settled string
}

// hands do things to a tab.
type hands struct{ tab chrome.Tab }

// click presses the nth element that a selector finds, with the mouse.
func (h hands) click(selector string, n int) func() error {
	return func() error {
		at, err := chrome.Eval[[2]float64](h.tab, fmt.Sprintf(`(() => { const e = document.querySelectorAll(%q)[%d];
			e.scrollIntoView({block: "nearest"}); const r = e.getBoundingClientRect(); return [r.x + r.width / 2, r.y + r.height / 2] })()`,
			selector, n))
		if err != nil {
			return err
		}
		return h.tab.Do(chromedp.MouseClickXY(at[0], at[1]))
	}
}

func (h hands) press(keys string) func() error {
	return func() error { return h.tab.Type(keys) }
}

func (h hands) run(script string) func() error {
	return func() error {
		_, err := chrome.Eval[bool](h.tab, script+", true")
		return err
	}
}

// replacing is a round that is settled when an element has given way to another.
func (h hands) replacing(id, effect string, do func() error, before ...func() error) feltRound {
	mark := h.run(fmt.Sprintf(`document.getElementById(%q).old = true`, id))
	return feltRound{before: append(before, mark), do: do, effect: effect, settled: fmt.Sprintf(`!$("#%s").old`, id)}
}

func (f *fixture) feltActs(s *script, tab chrome.Tab) []feltAct {
	const pressed, busy = `$("a.pressed")`, `$("form[aria-busy]")`
	h, project := hands{tab}, "/projects/"+f.ids["project"]
	own := do(s, messaging.Send, f.owner, messaging.SendRequest{To: f.ids["agent"], Text: sentence}).Message.Channel
	chooseRow := func(n int) feltRound { return h.replacing("pane", pressed, h.click(".split-list a.row", n+1)) }
	return []feltAct{
		{"a sidebar link", "/me", func(n int) feltRound {
			section := []string{"agents", "messages", "moderation", "keys", "inbox"}[n%5]
			return h.replacing("main", pressed, h.click(`#nav a[href="/me/`+section+`"]`, 0))
		}},
		{"choosing a conversation", "/me/messages", chooseRow},
		{"choosing a case", "/me/moderation", chooseRow},
		{"choosing an inbox item", "/me/inbox", chooseRow},
		{"choosing a ticket", project + "/board", func(n int) feltRound { return h.replacing("pane", pressed, h.click(".card-title", n)) }},
		{"Back", "/me/messages", func(n int) feltRound {
			return h.replacing("pane", pressed, h.run("history.back()"), h.click(".split-list a.row", 1), h.click(".split-list a.row", n+2))
		}},
		{"a filter's key", "/me/agents", func(n int) feltRound {
			key := string("agent"[n%5])
			return h.replacing("agents", `$("[data-filters].pending")`, h.press(key), h.run(`document.querySelector("[name=q]").focus()`))
		}},
		{"a dialog", "/me/agents", func(int) feltRound {
			return feltRound{
				before: []func() error{h.press(kb.Escape)}, do: h.click(`[href="/me/agents/new"]`, 0),
				effect: `$("dialog[open]")`, settled: `$("dialog[open] form")`,
			}
		}},
		{"a form that leads to a page", project + "/settings", func(int) feltRound {
			return h.replacing("main", busy, h.click("#content form[enctype] .btn", 0))
		}},
		{"a moderator's next case", "/me/moderation", func(int) feltRound { return h.replacing("pane", pressed, h.press("j")) }},
		{"a moderator's dismissal", "/me/moderation/" + feltCase, func(int) feltRound {
			undo := h.run(`document.querySelector("#case [data-key=u]")?.click()`)
			return h.replacing("pane", busy, h.press("d"), undo)
		}},
		{"a send", "/me/messages/" + own, func(n int) feltRound {
			text := fmt.Sprint("Felt ", n)
			return feltRound{
				before: []func() error{h.click(".composer > form textarea", 0), h.press(text)}, do: h.press(kb.Enter),
				effect:  `$(".composer > form textarea").value === ""`,
				settled: fmt.Sprintf(`!$("#unsent form") && $("#history").textContent.includes(%q)`, text),
			}
		}},
	}
}
