package e2e_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	listTop    = `document.querySelector(".split-list").scrollTop`
	markedRows = `[...document.querySelectorAll(".row[aria-current]")].map((row) => row.innerText).join()`
)

func (p tab) paneShows(text string) {
	p.t.Helper()
	p.until(`document.querySelector("#pane:not([aria-busy])")?.innerText.includes(` + strconv.Quote(text) + `)`)
}

// listIsAt allows for a row above that has grown or shrunk, which the browser makes up for.
func (p tab) listIsAt(want float64) {
	p.t.Helper()
	if got := evalAs[float64](p, listTop); got == 0 || math.Abs(got-want) > 20 {
		p.t.Fatalf("the list is scrolled to %v, want %v", got, want)
	}
}

func (p tab) traverse(steps int) {
	p.t.Helper()
	Check(p.t, p.Leave(func() error {
		p.eval(fmt.Sprintf("history.go(%d), true", steps))
		return nil
	}))
}

func TestAConversationOpensBesideAListThatKeepsItsPlace(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	hub := owner.Agent("hub")
	var last string
	for i := 45; i > 0; i-- {
		last = owner.Agent(fmt.Sprintf("a%02d", i)).Say(hub.ID, fmt.Sprintf("report %02d", i)).Get("id").Str
	}
	row := func(i int) string { return fmt.Sprintf("acme/a%02d", i) }
	choose := func(i int) {
		p.eval(fmt.Sprintf(`document.querySelectorAll(".split-list .row")[%d].click(), true`, i-1))
	}
	p.open("/me/messages?agent=hub")
	defer p.withoutReload()()

	// The 41st.
	p.eval(`window.list = document.querySelector(".split-list"), list.querySelectorAll(".row")[40].scrollIntoView({block: "center"}), true`)
	top := evalAs[float64](p, listTop)
	choose(41)
	p.paneShows("report 41")
	Equal(t, p.eval(`list.isConnected + " " + document.activeElement.id + " " + location.search`), "true pane ?agent=hub")
	p.listIsAt(top)
	Has(t, p.eval(markedRows), row(41))
	Has(t, p.eval("document.title"), row(41))

	// The last of several quick clicks wins, and is the one step that Back takes.
	p.eval(`[39, 41, 38].forEach((i) => list.querySelectorAll(".row")[i].click()), true`)
	p.paneShows("report 39")
	p.traverse(-1)
	p.paneShows("report 41")
	Has(t, p.eval(markedRows), row(41))
	p.traverse(1)
	p.paneShows("report 39")

	// Back from another page restores the list, and shows nothing that was erased meanwhile.
	choose(1)
	p.paneShows("report 01")
	p.eval(`list.scrollTop = 700`)
	p.follow("Keys")
	owner.OK("erase", J{"message": last})
	p.traverse(-1)
	p.listIsAt(700)
	Lacks(t, p.eval(pageText), "report 01")

	// A failure leaves the page and its address as they were.
	address := p.eval("location.href")
	Check(t, p.SetNetwork(latency, true))
	p.eval("history.back(), true")
	p.sees("The next page did not load")
	Equal(t, p.eval("location.href"), address)
	Check(t, p.SetNetwork(latency, false))
	p.press(kb.Escape)

	// A filter leaves the open conversation open.
	p.eval(`window.shown = document.querySelector("#pane"), document.querySelector("[name=agent]").select(), true`)
	p.press("a077")
	p.sees("Nothing matches")
	p.press(kb.Backspace + kb.Backspace)
	p.until(`document.querySelectorAll(".split-list .row").length === 9 && location.search === "?agent=a0"`)
	Equal(t, p.eval(`shown.isConnected`), "true")
	owner.Agent("a077").Say(hub.ID, "late")
	p.sees("acme/a077")
	p.paneShows(row(1))
	choose(8)
	p.paneShows("report 07")
	Equal(t, p.eval(`location.search + " " + document.querySelectorAll(".split-list .row").length`), "?agent=a0 10")

	// A phone shows the list, then the pane, and then the list where it was.
	Check(t, p.Look(390, "light"))
	p.eval(`document.querySelector("#nav [href='/me/messages']").click(), true`)
	p.until(`document.querySelectorAll(".split-list .row").length === 46`)
	p.eval(listTop + ` = 900`)
	for _, back := range []func(){func() { p.traverse(-1) }, func() { p.follow("Messages") }} {
		choose(18)
		p.paneShows("report 17")
		Equal(t, p.eval(`document.querySelector(".split-list").checkVisibility()`), "false")
		back()
		p.listIsAt(900)
		Has(t, p.eval("document.activeElement.innerText"), row(17))
	}
}

func TestATicketOpensOverItsBoard(t *testing.T) {
	t.Parallel()
	lead, p, project := atBoard(t)
	stayed := p.withoutReload()
	p.eval(`document.querySelector("#card-PAY-2 [name=pick]").click(), document.querySelector("#card-PAY-1 a").click(), true`)
	p.paneShows("Acceptance criteria")
	Equal(t, p.eval("location.pathname"), project+"/tickets/PAY-1")

	// Both stay live, also after a comment.
	p.fill("Add a comment", "Go")
	p.follow("Comment")
	p.sees("Comment added")
	lead.OK("PATCH /api/mesh/ticket", J{"ticketId": "PAY-1", "status": "in_progress"})
	p.until(`document.querySelector("#column-in_progress #card-PAY-1 [aria-current]")`)
	p.until(`document.querySelector("#pane #ticket-facts").innerText.includes("In progress")`)

	p.pressAndLeave(kb.Escape)
	Equal(t, p.eval(`location.pathname + " " + document.activeElement.parentElement.id`), project+"/board card-PAY-1")
	p.sees("1 selected")
	p.traverse(-1)
	p.paneShows("Acceptance criteria")
	p.follow("Open as a page")
	Equal(t, p.eval(`document.querySelector("#board, #pane") === null`), "true")
	stayed()

	// A card moves before the server has answered, and comes back if it does not.
	p.follow("Payments board")
	Check(t, p.SetNetwork(latency, true))
	Equal(t, p.eval(`document.querySelector("#card-PAY-1 a")
		.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft", shiftKey: true, bubbles: true})),
		document.querySelector("#card-PAY-1").parentElement.id !== "column-in_progress"`), "true")
	p.until(`document.querySelector("#column-in_progress #card-PAY-1:not([aria-busy])")`)
}

func TestFiltersApplyAsTheyAreTypedAndByTheirButtonWithNoScript(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	for _, name := range []string{"builder", "buyer", "tester"} {
		owner.Agent(name)
	}
	const (
		field = `document.querySelector("[name=q]")`
		apply = `document.querySelector(".filters button").checkVisibility()`
	)
	p.open("/me/agents")
	stayed := p.withoutReload()
	Equal(t, p.eval(apply), "false")
	entries := p.eval("history.length")
	p.eval(`document.querySelector("[aria-label='Select acme/builder']").click(), (window.field = ` + field + `).focus(), true`)
	// Whatever has been typed matches the ticked row, which would lose its tick if it went.
	p.press("uil" + kb.ArrowLeft + kb.ArrowLeft + kb.ArrowLeft + "b")
	p.until(`location.search === "?q=buil" && document.querySelector(".filters [role=status]").textContent === "1 result"`)
	Equal(t, p.eval(`[document.activeElement === field, field.selectionStart].join()`), "true,1")
	Equal(t, p.eval("history.length"), entries)
	p.sees("acme/builder", "1 selected")
	Lacks(t, p.eval(pageText), "acme/buyer")

	// The stream follows the filter.
	owner.Agent("other")
	owner.Agent("rebuild")
	p.sees("acme/rebuild")
	Lacks(t, p.eval(pageText), "acme/other")
	p.eval(`document.querySelector("[name=order]").focus(), true`)
	p.press(kb.ArrowDown)
	p.until(`location.search.startsWith("?q=buil&order=") && document.activeElement.name === "order"`)
	p.click("Dark theme")
	p.until(`document.documentElement.matches(".theme-dark") && document.querySelectorAll("[name=theme-color]").length === 1`)
	stayed()

	_, err := chromedp.Call(p.Context, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	Check(t, err)
	Check(t, p.Do(chromedp.Navigate(p.origin+"/me/agents")))
	Equal(t, p.eval("document.documentElement.className"), "theme-dark")
	p.eval(field + `.focus(), true`)
	p.press("test")
	p.click("Apply")
	p.stopsSeeing("acme/builder")
	p.sees("acme/tester")
}
