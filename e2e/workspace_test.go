package e2e_test

import (
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func (p tab) pick(name string) {
	p.t.Helper()
	p.eval(`document.querySelector('[aria-label^="Select ` + name + `"]').click(); true`)
}

func TestStoppingASelectionAndEndingSeveralKeys(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	one, two := owner.Agent("one"), owner.Agent("two")
	p.open("/me/agents")
	p.pick("acme/one")
	three := owner.Agent("three")
	p.sees("acme/three", "1 selected")
	p.eval(`document.querySelector("#selection button").click(); true`)
	p.click("Stop acme/one")
	p.sees("Stopped 1 agent")
	Equal(t, one.Do("read", nil).Status, 403)
	Equal(t, two.Do("read", nil).Status, 200)
	p.openDialog("Start all")
	p.click("Start all agents and sessions")
	p.sees("Started 1 agent")
	one.OK("read", nil)

	p.open("/me/keys")
	p.pick("every row")
	p.sees("3 selected")
	p.eval(`document.querySelector("#selection button").click(); true`)
	p.sees("It will be left with no listener", "Last used: just now")
	p.click("End 3 keys")
	p.sees("Ended 3 keys")
	three.Refused("credential_refused", "read", nil)
	p.follow("Ended")
	p.sees("acme/one", "acme/two", "acme/three")
}

func TestRotatingAKey(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	old := owner.Agent("bot")
	p.open("/me/keys")
	p.follow("Rotate")
	defer p.withoutReload()()
	p.click("Create key")
	fresh := owner.With(p.secret())
	p.sees("No call yet")
	fresh.OK("read", nil)
	p.sees("The new key works", fresh.Token)
	old.OK("read", nil)
	p.openDialog("End the old key")
	p.click("End key")
	p.sees("The old key has ended")
	old.Refused("credential_refused", "read", nil)
	fresh.OK("read", nil)
}

func TestEnterSendsUnlessItConfirmsACandidate(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	bot.Say("acme", "hello")
	p.open("/me/messages")
	p.fill("Message", "to ")
	_, err := chromedp.Call(p.Context, input.ImeSetComposition, input.ImeSetCompositionParams{
		Text:           "にほん",
		SelectionStart: 3,
		SelectionEnd:   3,
	})
	Check(t, err)
	_, err = chromedp.Call(p.Context, input.DispatchKeyEvent, input.DispatchKeyEventParams{
		Type:                  "rawKeyDown",
		Key:                   "Enter",
		WindowsVirtualKeyCode: 13,
	})
	Check(t, err)
	_, err = chromedp.Call(p.Context, input.InsertText, input.InsertTextParams{Text: "日本"})
	Check(t, err)
	bot.Say("acme", "while you type")
	p.sees("while you type")
	p.holds("Message", "to 日本")

	p.press(kb.Enter)
	p.sees("3 messages", "Owner in person")
	p.holds("Message", "")
	Equal(t, bot.OK("read", nil).Get("messages.#.text").Raw, `["to 日本"]`)
}

func TestADraftForOneRecipientNeverReturnsUnderAnother(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	p.open("/me/messages/new")
	p.fill("To", "globex/other")
	p.open("/me/agents/" + bot.ID)
	p.openDialog("Write")
	p.holds("To", "acme/bot")
	p.fill("Message", "for you")
	p.follow("Send")
	p.open("/me/messages/new?to=acme%2Fbot")
	p.holds("Message", "")
	p.open("/me/messages/new")
	p.holds("To", "globex/other")
}

func TestThePaletteReachesAnAgentAndASearchHit(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("translator")
	bot.Say("acme", "设置已经保存")
	for range 80 {
		bot.Say("acme", "later")
	}
	jump := func(words string) {
		Check(t, p.Live())
		p.press("k", chromedp.KeyModifiers(chromedp.ModifierCtrl))
		p.press(words + kb.Enter)
	}
	jump("TRANSL")
	p.until(`location.pathname.endsWith("` + bot.ID + `")`)
	jump("保存")
	p.until(`document.querySelector("mark")?.textContent === "保存"`)
	p.follow("acme/translator to acme")
	p.until(`(({top, bottom}) => top > 0 && bottom < innerHeight)(document.querySelector(".message-target").getBoundingClientRect())`)
}

func TestStrangeTextStaysTextAndRealWritingStaysIntact(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	bot.Say("acme", "hello")
	p.open("/me/messages")
	p.eval(`window.alert = () => { throw new Error("a message ran") }; true`)
	// The first pass arrives by the stream, and the second in the page.
	for pass := range 2 {
		for sent, shown := range map[string]string{
			"<svg onload=alert(2)>":                  "<svg onload=alert(2)>",
			"[here](javascript:alert(2))":            "here (javascript:alert(2))",
			"![plot](http://127.0.0.1:9/plot.png)":   "plot (http://127.0.0.1:9/plot.png)",
			`<i data-init="alert(2)">x</i>`:          `<i data-init="alert(2)">x</i>`,
			`a "b" 'c' \ @post('/auth/sign-out')`:    `a "b" 'c' \ @post('/auth/sign-out')`,
			"above\rbelow":                           "above below",
			"photo\u202egnp.sh":                      "U+202E",
			"to\u200bken":                            "U+200B",
			"fine\U000e0052\U000e0055\U000e004e":     "hidden: RUN",
			"בוקר טוב":                               "בוקר טוב",
			"نمی\u200cدانم":                          "نمی\u200cدانم",
			"\U0001f468\u200d\U0001f52c and a flask": "\U0001f468\u200d\U0001f52c and a flask",
		} {
			if pass == 0 {
				bot.Say("acme", sent)
			}
			p.until(`document.querySelector(".pane-body").innerText.replace(/\s+/g, " ").includes(` + strconv.Quote(shown) + `)`)
		}
		Equal(t, evalAs[int](p, `document.querySelectorAll(".message :is(img, i, [onload], [href^=javascript])").length`), 0)
		p.open("/me/messages")
	}
}

func TestTheComposerShowsOnlyToThoseWhoMayPostAndKeepsItsText(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	host, _ := s.account("globex")
	channel := host.OK("create", J{"name": "news", "kind": "public", "mode": "announce"}).Get("channel.id").Str
	owner.OK("join", J{"channel": channel})
	p.open("/me/channels/" + channel)
	p.sees("Only posters send in this channel")
	Equal(t, evalAs[bool](p, `document.querySelector(".composer").checkVisibility()`), false)
	host.OK("channel_set", J{"channel": channel, "posters": []string{"acme"}})
	p.fill("Message", "half a thought")
	host.OK("channel_set", J{"channel": channel, "posters": []string{}})
	p.sees("Only posters send in this channel")
	p.click("Send")
	p.sees("Only posters send in #news")
	p.click("Edit")
	p.holds("Message", "half a thought")
}
