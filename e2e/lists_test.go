package e2e_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const tickedRows = `document.querySelectorAll("[name=pick]:checked").length`

func TestTicksComeBackWithTheRowsThatAFilterTookAway(t *testing.T) {
	t.Parallel()
	_, _, p := queueWith(t, "first", "second", "third")
	p.pressAndLeave("xj")
	p.press("xssp")
	p.sees("Nothing matches")
	// No act may reach a case that is out of sight.
	Equal(t, p.eval(tickedRows), "0")
	p.press("am")
	p.sees("2 selected")

	// Enter and a link each load the whole page.
	p.pressAndLeave("mer" + kb.Enter)
	p.sees("Nothing matches")
	p.follow("Show the open cases")
	p.sees("2 selected")

	p.press("snobody")
	p.sees("Nothing matches")
	for _, section := range []string{"Keys", "Moderation"} {
		p.follow(section)
	}
	Equal(t, p.eval(tickedRows), "0")
}

func TestAFilterNarrowsWhatIsUnreadForYou(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	builder, tester := owner.Agent("builder"), owner.Agent("tester")
	builder.Say("acme", "**built** `it`")
	tester.Say("acme", "tested")
	builder.Say(tester.ID, "between us")
	listShows := func(excerpts ...string) {
		t.Helper()
		p.until(`[...document.querySelectorAll(".split-list .excerpt")].map((row) => row.innerText).join() === "` +
			strings.Join(excerpts, ",") + `"`)
	}
	// A phone opens no conversation beside the list, which would be read at once.
	Check(t, p.Look(390, "light"))
	p.open("/me/messages?show=for-you")
	listShows("tested", "built it")
	p.focus("[name=agent]")
	p.press("buil")
	listShows("built it")
	p.press("x")
	p.sees("Nothing that is unread for you")
	p.press(kb.Backspace)
	listShows("built it")
	p.follow("All")
	listShows("between us", "built it")
}

func TestNoToastCoversOrReplacesARefusal(t *testing.T) {
	t.Parallel()
	lead, p, project := atBoard(t)
	drag := func(key, status string) {
		p.eval(`document.querySelector("#card-` + key + `").dispatchEvent(new DragEvent("dragstart", {bubbles: true})),
			["drop", "dragend"].map((kind) =>
				document.querySelector("#column-` + status + `").dispatchEvent(new DragEvent(kind, {bubbles: true})))`)
	}
	const refusal = `document.querySelector("#refusals .toast")`
	drag("PAY-1", "done")
	p.until(refusal)
	drag("PAY-2", "in_progress")
	p.until(`document.querySelector("#toasts .toast")?.getBoundingClientRect().top >= ` + refusal + `.getBoundingClientRect().bottom`)
	p.checkAccessibility("a refusal above a toast")

	p.open(project + "/tickets/PAY-1")
	p.fill("Add a comment", "One")
	p.follow("Comment")
	p.sees("Comment added")
	p.setNetwork(latency, true)
	p.fill("Add a comment", "Two")
	p.click("Comment")
	p.sees("Meshdeck did not answer")
	Equal(t, p.eval(`document.querySelector("#toasts").textContent`), "")
	Lacks(t, lead.OK("GET /api/mesh/ticket?key=PAY-1&includeComments=true", nil).Raw, `"Two"`)
}
