package e2e_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheMapStaysStillAndItsLinesOpenConversations(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	first, second := owner.Agent("first"), owner.Agent("second")
	channel := first.Say("acme/second", "The first words").Get("channel").Str
	Check(t, p.Look(390, "dark"))
	p.open("/me/map")
	place := fmt.Sprintf(`JSON.stringify(["seat-%s", "seat-%s"].map((id) => document.getElementById(id).getBoundingClientRect()))`,
		first.ID, second.ID)
	before := p.eval(place)
	p.eval(`document.getElementById("knob-` + channel + `").focus(), true`)

	// On a map drawn afresh, this busier pair would sit at the top.
	busy := owner.Agent("busy")
	for range 3 {
		busy.Say("acme", "More words")
	}
	p.sees("3 messages")
	Equal(t, p.eval(place), before)
	p.checkAccessibility("the map")
	stayed := p.withoutReload()
	p.pressAndLeave(kb.Enter)
	p.sees("The first words")
	stayed()

	Check(t, p.Look(390, "dark"))
	p.open("/me/map?period=day")
	// A finger lands a little off the line, and away from its knob.
	at := evalAs[[]float64](p, `(({x, y, width}) => [x + width / 4, y + 8])(
		document.querySelector("#line-`+channel+` .map-line").getBoundingClientRect())`)
	Check(t, p.Leave(func() error { return p.Do(chromedp.MouseClickXY(at[0], at[1])) }))
	p.sees("The first words")
}

func TestAPhonesFirstScreenHasNeedsAndAgents(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	for i := range 6 {
		owner.Agent(fmt.Sprint("agent-", i)).OK("send", J{"to": "acme", "text": "May I?", "choices": []string{"Yes", "No"}})
	}
	Check(t, p.Look(390, "light"))
	p.open("/me")
	p.sees("See all 6 in your inbox", "Asked you")
	p.until(`document.querySelector("#agents-now > :last-child").getBoundingClientRect().bottom < innerHeight`)
	Equal(t, evalAs[bool](p, `document.documentElement.scrollWidth <= innerWidth`), true)
}
