package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/tracing"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// restyledBy counts, in a trace, the elements whose style this tab works out again from a script until its next frame.
func (p tab) restyledBy(script string) int64 {
	p.t.Helper()
	frame := string(chromedp.FromContext(p.Context).Target.TargetID)
	var elements int64
	ended := make(chan int64, 1)
	Check(p.t, chromedp.Listen(p.Context, func(event any) {
		switch e := event.(type) {
		case *tracing.EventDataCollected:
			for _, raw := range e.Value {
				if args := gjson.GetBytes(raw, "args"); args.Get("beginData.frame").Str == frame {
					elements += args.Get("elementCount").Int()
				}
			}
		case *tracing.EventTracingComplete:
			if len(ended) == 0 {
				ended <- elements
			}
		}
	}))
	config := &tracing.TraceConfig{IncludedCategories: []string{"devtools.timeline"}}
	_, err := chromedp.Call(p.Context, tracing.Start, tracing.StartParams{TraceConfig: config})
	Check(p.t, err)
	p.eval(script + `, new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))`)
	_, err = chromedp.Call(p.Context, tracing.End, cdp.Empty{})
	Check(p.t, err)
	return Receive(p.t, ended)
}

// One careless selector has every click restyle the whole page twice, which on a slow phone is most of the wait.
func TestAClickRestylesOnlyWhatItChanges(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	hub, peer := owner.Agent("hub"), owner.Agent("peer")
	for i := range 30 {
		owner.Agent(fmt.Sprint("a", i)).Say(hub.ID, "hello")
	}
	for i := range 60 {
		peer.Say(hub.ID, fmt.Sprint("step ", i))
	}
	for _, c := range []struct {
		page, link string
		// most is in hundredths of the page's elements. A dialog makes them all inert, which restyles each once.
		most int64
	}{
		{"/me/messages", ".split-list li:nth-child(2) a", 15},
		{"/me/agents", "#nav [href='/me/keys']", 15},
		{"/me/agents", "[href='/me/agents/new']", 130},
	} {
		p.setNetwork(0, false)
		p.open(c.page)
		// The answer must not come before the trace ends.
		p.setNetwork(time.Minute, false)
		elements := evalAs[int64](p, `document.querySelectorAll("*").length`)
		restyled := p.restyledBy(fmt.Sprintf(`document.querySelector(%q).click()`, c.link))
		if restyled == 0 || restyled > elements*c.most/100 {
			t.Errorf("a click on %s restyled %d elements, of %d", c.link, restyled, elements)
		}
		t.Log(c.link, restyled, elements)
	}
}
