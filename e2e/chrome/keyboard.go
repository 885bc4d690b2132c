package chrome

import (
	"cmp"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// keyGap is 150 words a minute, which is two keys in a slow network's round trip.
const keyGap = 80 * time.Millisecond

// Fill replaces the text of the input with this label, by typing.
func (t Tab) Fill(label, text string) error {
	if err := t.Until(`document.readyState === "complete" && ` + Field(label)); err != nil {
		return err
	}
	if _, err := Eval[bool](t, `(() => { const e = `+Field(label)+`; e.focus(); e.select(); return true })()`); err != nil {
		return err
	}
	return t.Type(cmp.Or(text, kb.Backspace))
}

// Type presses one key after another, at a quick typist's speed, and waits for nothing that they set off.
func (t Tab) Type(keys string, options ...chromedp.KeyOption) error {
	for _, key := range keys {
		next := time.Now().Add(keyGap)
		if err := t.press(key, options); err != nil {
			return err
		}
		time.Sleep(time.Until(next))
	}
	return nil
}

// press sends a key's text with its going down, as a keyboard does. chromedp sends it separately, where no page can prevent it.
func (t Tab) press(key rune, options []chromedp.KeyOption) error {
	events := kb.Encode(key)
	down, up := events[0], events[len(events)-1]
	if down.Key == "Unidentified" {
		down.Key = string(key)
	}
	if len(events) > 2 && len(options) == 0 {
		down.Text = events[1].Text
	}
	for _, event := range []*input.DispatchKeyEventParams{down, up} {
		for _, option := range options {
			option(event)
		}
		if _, err := chromedp.Call(t.Context, input.DispatchKeyEvent, *event); err != nil {
			return err
		}
	}
	return nil
}
