package e2e_test

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestWhatAnAgentWritesIsCopiedScrolledAndFollowed(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	project := owner.OK("POST /api/mesh/project", J{"name": "Payments", "key": "PAY"}).Get("data.id").Str
	owner.In(project).OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	owner.In(project).OK("POST /api/mesh/ticket", Ticket())
	bot := owner.Agent("bot")
	const code = "func f() {\n\treturn \"<&>\" // é\n}\n"
	channel := bot.Say("acme", "```go\n"+code+"```").Get("channel").Str
	bot.Say("acme", "```\n\x1b[31mrm\x1b[0m a\u200bb\n```")
	bot.Say("acme", strings.Repeat("|column", 30)+"|\n"+strings.Repeat("|-", 30)+"|\n"+strings.Repeat("|cell", 30)+"|")
	bot.Say("acme", "PAY-1 is in UTF-8, says acme/bot.")
	p.open("/me/messages/" + channel)
	p.checkAccessibility("formatted messages")

	// The tests' tabs share one clipboard, and only the one in front may write to it.
	p.eval(`navigator.clipboard.writeText = async (text) => { window.copied = text }; true`)
	p.click("Copy")
	Equal(t, p.eval(`window.copied`), code)
	p.eval(`document.querySelectorAll(".code .copy")[1].click()`)
	p.sees("Copied without its hidden characters")
	Equal(t, p.eval(`window.copied`), "rm ab")
	p.eval(`navigator.clipboard.writeText = () => Promise.reject(new DOMException("Denied", "NotAllowedError")); true`)
	p.eval(`document.querySelector(".code .copy").click()`)
	p.sees("Not copied: select it instead")
	Equal(t, p.eval(`getSelection().selectAllChildren(document.querySelector(".message .who")); String(getSelection())`), "acme/bot")

	p.eval(`document.querySelector(".wide").focus()`)
	p.press(kb.ArrowRight)
	p.until(`document.querySelector(".wide").scrollLeft > 0`)
	Equal(t, evalAs[bool](p, `((e) => e.scrollWidth === e.clientWidth)(document.querySelector(".pane-body"))`), true)

	Equal(t, p.eval(`[...document.querySelectorAll(".ref")].map((a) => a.textContent).join()`), "PAY-1,acme/bot")
	p.eval(`document.querySelectorAll(".ref")[1].click()`)
	p.until(`document.querySelector('dialog[open] a[href$="` + bot.ID + `"]')`)
	p.open("/me/messages/" + channel)
	p.follow("PAY-1")
	p.sees("Add retry")
}

func TestALongMessageUnfoldsByClickKeyboardOrSearch(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	path := "/me/messages/" + bot.Say("acme", strings.Repeat("A line.\n", 80)+"A needle at https://example.com/").Get("channel").Str
	const fold = `document.querySelector(".fold")`
	const folded, top = fold + `.scrollHeight > ` + fold + `.clientHeight`, `Math.round(` + fold + `.getBoundingClientRect().top)`
	p.open(path)
	p.until(folded)

	began := evalAs[int](p, top)
	p.click("Show the whole message")
	p.until(`!(` + folded + `)`)
	Equal(t, max(evalAs[int](p, top)-began, began-evalAs[int](p, top)) <= 1, true)
	bot.Say("acme", "Another.")
	p.sees("Another.")
	Equal(t, evalAs[bool](p, folded), false)
	p.click("Show less")
	p.until(folded)

	p.eval(`document.querySelector(".tools a").focus()`)
	p.press(kb.Tab)
	p.until(`document.activeElement.href === "https://example.com/" && !(` + folded + `)`)

	// The browser's own search cannot be driven from here. A link to some words also has to bring them into sight.
	p.open("/me/agents")
	p.open(path + "#:~:text=needle")
	p.until(`!(` + folded + `) && document.querySelector(".unfold").open`)

	_, err := chromedp.Call(p.Context, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	Check(t, err)
	bot.Say("acme", "```\ncode\n```")
	Check(t, p.Do(chromedp.Navigate(p.origin+path+"?newest=1")))
	Equal(t, evalAs[bool](p, `document.querySelector(".code .copy").checkVisibility()`), false)
	Equal(t, evalAs[bool](p, folded), true)
	p.click("Show the whole message")
	Equal(t, evalAs[bool](p, folded), false)
}

func TestATapShowsAMessagesTools(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	bot.Say("acme", "First.")
	channel := bot.Say("acme", "Second.").Get("channel").Str
	Check(t, p.Look(390, "light"))
	_, err := chromedp.Call(p.Context, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true})
	Check(t, err)
	p.open("/me/messages/" + channel)
	tap := func(selector string) {
		at := evalAs[[2]float64](p, `((r) => [r.x + r.width / 2, r.y + r.height / 2])(
			document.querySelector("`+selector+`").getBoundingClientRect())`)
		for _, touch := range []input.DispatchTouchEventParams{
			{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: at[0], Y: at[1]}}},
			{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
		} {
			_, err := chromedp.Call(p.Context, input.DispatchTouchEvent, touch)
			Check(t, err)
		}
	}
	const tools = `getComputedStyle(document.querySelector(".follows .tools"))`
	Equal(t, p.eval(tools+`.opacity + " " + `+tools+`.pointerEvents`), "0 none")
	tap(".follows + .words")
	p.until(tools + `.opacity === "1"`)
	tap(".follows .tools a")
	p.until(`document.querySelector("dialog[open]")?.textContent.includes("Second.")`)
}
