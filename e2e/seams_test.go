package e2e_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAListHoldsStillWhileItsRowsMoveToTheTop(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	var say []func()
	for i := range 30 {
		agent := owner.Agent(fmt.Sprintf("a%02d", i))
		agent.Say("acme", "ready")
		say = append(say, func() { agent.Say("acme", fmt.Sprintf("news %02d", i)) })
	}
	p.open("/me/messages")
	p.eval(`window.watched = document.querySelectorAll(".split-list .row")[17], watched.scrollIntoView({block: "center"}), true`)
	const top = `watched.getBoundingClientRect().top`
	want := evalAs[float64](p, top)
	// Two rows that are in view above the watched one, and one from below the screen.
	for _, i := range []int{17, 16, 0} {
		say[i]()
		p.sees(fmt.Sprintf("news %02d", i))
		if got := evalAs[float64](p, top); math.Abs(got-want) > 2 {
			t.Fatalf("news from a%02d moved the list from %v to %v", i, want, got)
		}
	}
}

func TestAMessageThatFailsOutOfSightIsToldOfAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	owner.Agent("second").Say("acme", "two here")
	owner.Agent("first").Say("acme", "one here")
	p.open("/me/messages")
	defer p.withoutReload()()
	p.eval(`const direct = fetch, slow = document.querySelector(".composer > form").action, gate = Promise.withResolvers();
		window.letThrough = gate.resolve;
		window.fetch = async (url, init) => (String(url).startsWith(slow + "#") && await gate.promise, direct(url, init)); true`)
	p.eval(`document.querySelector(".composer > form textarea").value = "` + strings.Repeat("long ", 14000) + `", true`)
	p.click("Send")
	p.eval(`document.querySelectorAll(".split-list .row")[1].click(), true`)
	p.paneShows("two here")
	p.fill("Message", "goes by itself")
	p.press(kb.Enter)
	p.until(`document.querySelector("#history ol, #history ul").innerText.includes("goes by itself")`)

	p.eval("letThrough(), true")
	p.sees("A message of yours was not sent")
	p.follow("Keys")
	p.sees("A message of yours was not sent")
	p.follow("Go to it")
	p.paneShows("one here")
	Has(t, p.eval(`document.querySelector("#unsent [role=status]").innerText`), "KiB")
	Lacks(t, p.eval(pageText), "A message of yours was not sent")
}

func TestARefusedCommentKeepsItsBoardAndIsToldOfAfterLeaving(t *testing.T) {
	t.Parallel()
	_, p, project := atBoard(t)
	p.open(project + "/board?q=PAY")
	defer p.withoutReload()()
	p.eval(`document.querySelector("#card-PAY-1 a").click(), true`)
	p.paneShows("Acceptance criteria")
	p.fill("Add a comment", " ")
	p.click("Comment")
	p.paneShows("The text is required")
	Equal(t, p.eval(`document.querySelector("[name=q]").value + " " + document.querySelectorAll(".card").length`), "PAY 2")

	// The refusal comes while the next ticket is on its way.
	p.eval(`const direct = fetch, refused = new Promise((done) =>
			document.addEventListener("afterpatch", ({detail}) => detail === "#content" && setTimeout(done, 200)));
		window.fetch = async (url, init) => (String(url).endsWith("PAY-2") && await refused, direct(url, init));
		document.querySelector("#pane [name=text]").form.requestSubmit(); document.querySelector("#card-PAY-2 a").click(); true`)
	p.paneShows("PAY-2")
	p.sees("What you sent from the last page was refused")
	p.pressAndLeave(kb.Escape)
	Equal(t, p.eval("location.pathname + location.search"), project+"/board?q=PAY")
}

func TestAPaneDoesNotOpenBesideAListThatARefusalHasReplaced(t *testing.T) {
	t.Parallel()
	_, p, _ := atBoard(t)
	p.eval(`document.querySelector("#card-PAY-2 a").click(), document.querySelector("#pane").remove(), true`)
	p.until(`document.querySelector("#content:not([aria-busy])")?.innerText.includes("Acceptance criteria")`)
	Has(t, p.eval("document.title"), "PAY-2")
}

func TestTheBriefsLastKeysAreKeptAfterBack(t *testing.T) {
	t.Parallel()
	_, p, project := atBoard(t)
	p.follow("Brief")
	p.eval(`document.querySelector("[name=goals]").focus(), document.execCommand("insertText", false, "last keys"), history.back(), true`)
	p.until(`document.querySelector("#board")`)
	p.eval(`(async () => { while (!(await (await fetch("` + project + `/brief")).text()).includes("last keys")); return true })()`)
}

func TestBackReturnsToTheMessageThatWasBeingRead(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	for i := range 130 {
		bot.Say("acme", fmt.Sprintf("line %03d", i))
	}
	owner.OK("mark_all_read", nil)
	p.open("/me/messages")
	p.until(`(document.querySelector(".pane-body").scrollTop = -1e6, ` + paneText + `.includes("line 000"))`)
	const read = `[...document.querySelectorAll("li.message")].find((m) => m.textContent.includes("line 020"))`
	p.eval(read + `.scrollIntoView({block: "center"}), true`)
	top := p.eval(read + `.getBoundingClientRect().top`)
	for range 2 {
		p.follow("Keys")
		p.traverse(-1)
		p.until(`Math.abs(` + read + `?.getBoundingClientRect().top - ` + top + `) < 3`)
	}
}
