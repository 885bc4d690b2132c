package views

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views/ui"
)

// threeInARow is a minute apart, by one of the reader's agents, and ends just before midnight.
func threeInARow() thread {
	t := thread{own: []string{"p_1"}, erasable: []string{"p_1"}}
	for i := range 3 {
		t.messages = append(t.messages, messaging.Message{Text: fmt.Sprint("text ", i), Receipt: messaging.Receipt{
			ID: fmt.Sprint("m_", i), Channel: "c_1", Seq: int64(i + 1), At: time.Date(2027, 1, 4, 23, 57+i, 0, 0, time.UTC),
			Sender: "acme/bot", SenderID: "p_1", Kind: messaging.Said,
		}})
	}
	return t
}

func lastItem(t *testing.T, of thread) string {
	t.Helper()
	var out strings.Builder
	if err := of.list().Render(ui.WithNow(t.Context(), time.Time{}), &out); err != nil {
		t.Fatal(err)
	}
	_, item, _ := strings.Cut(out.String(), `<li id="m_2"`)
	return item
}

func TestWhatEndsARun(t *testing.T) {
	for name, c := range map[string]struct {
		change          func(t *thread, above, m *messaging.Message)
		follows, quotes bool
	}{
		"nothing":                {change: func(*thread, *messaging.Message, *messaging.Message) {}, follows: true},
		"a reply to above":       {change: func(_ *thread, above, m *messaging.Message) { m.ReplyTo = above.ID }, follows: true},
		"a reply to another":     {change: func(_ *thread, _, m *messaging.Message) { m.ReplyTo = "m_0" }, quotes: true},
		"a sender with its name": {change: func(_ *thread, _, m *messaging.Message) { m.SenderID = "p_2" }},
		"the owner in person":    {change: func(_ *thread, _, m *messaging.Message) { m.InPerson = true }},
		"a pause":                {change: func(_ *thread, above, m *messaging.Message) { above.At = m.At.Add(-runGap - 1) }},
		"midnight":               {change: func(_ *thread, _, m *messaging.Message) { m.At = m.At.Add(time.Minute) }},
		"a message left out":     {change: func(_ *thread, _, m *messaging.Message) { m.Seq++ }},
		"a notice":               {change: func(_ *thread, _, m *messaging.Message) { m.Kind = messaging.System }},
		"a removal above":        {change: func(_ *thread, above, _ *messaging.Message) { above.Removed = true }},
		"the New line":           {change: func(t *thread, _, m *messaging.Message) { t.firstNew = m.ID }},
		"a report":               {change: func(t *thread, _, m *messaging.Message) { t.flagged = m.ID }},
		"a link":                 {change: func(t *thread, _, m *messaging.Message) { t.target = m.ID }},
	} {
		t.Run(name, func(t *testing.T) {
			run := threeInARow()
			c.change(&run, &run.messages[1], &run.messages[2])
			item := lastItem(t, run)
			if strings.Contains(item, "follows") != c.follows || strings.Contains(item, `class="parent"`) != c.quotes {
				t.Errorf("want follows %t and quotes %t: %s", c.follows, c.quotes, item)
			}
			if !regexp.MustCompile(`acme/bot.*class="permalink" href="/me/channels/c_1\?message=m_2#m_2">\d\d:\d\d<`).MatchString(item) {
				t.Errorf("it has lost its sender, time or permalink: %s", item)
			}
		})
	}
}

func TestTheAccountIsLeftOffOnlyWhereNothingCanBeConfused(t *testing.T) {
	for _, c := range []struct {
		own, other      string
		otherOwn, short bool
	}{
		{"acme/bot", "acme/ci", true, true},
		{"acme/bot", "acme", true, true},
		{"acme/bot", "globex/ci", false, true},
		{"acme/bot", "bot", true, false},
		{"acme/acme", "acme", true, false},
		{"acme/bot", "globex/BOT", false, false},
		{"acme/bot", "bot", false, false},
		{"acme/globex", "globex/ci", false, false},
		{"acme/bot", "globex/acme", false, false},
	} {
		sides := []messaging.Party{{Handle: c.own, Own: true}, {Handle: c.other, Own: c.otherOwn}}
		if partyName(sides[0], sides).Short != c.short || partyName(sides[1], sides).Short != (c.short && c.otherOwn) {
			t.Errorf("%s beside %s: want short to be %t", c.own, c.other, c.short)
		}
	}
}

func TestAStrangerNeverHasABareName(t *testing.T) {
	channel := threeInARow()
	channel.firstNew = "m_2"
	if item := lastItem(t, channel); !strings.Contains(item, `title="acme/bot"><span>acme/</span>bot</b>`) {
		t.Errorf("the reader's own agent is %s", item)
	}
	channel.public = true
	if item := lastItem(t, channel); !strings.Contains(item, `>acme/bot</b>`) {
		t.Errorf("in public it is %s", item)
	}
	channel.public, channel.messages[2].Sender, channel.messages[2].SenderID = false, "bot", "p_2"
	if item := lastItem(t, channel); !strings.Contains(item, `<span class="at">bot</span>`) || !strings.Contains(item, "Stranger") {
		t.Errorf("a stranger with its name is %s", item)
	}
}

func TestAConversationsNamesNeverShareAColour(t *testing.T) {
	colour := regexp.MustCompile(`h\d+|uncoloured`)
	for i := range 100 {
		pair := thread{readers: []messaging.Party{{ID: "p"}, {ID: fmt.Sprint("p_", i)}}}
		of := func(side int) string {
			name := pair.name(messaging.Message{Receipt: messaging.Receipt{SenderID: pair.readers[side].ID}})
			classes := colour.FindAllString(name.MarkedHTML(), -1)
			return classes[len(classes)-1]
		}
		if of(0) == of(1) {
			t.Errorf("both of %v are %s", pair.readers, of(0))
		}
	}
}

func TestWhatFolds(t *testing.T) {
	long := strings.Repeat("A line.\n", 40)
	for name, c := range map[string]struct {
		text   string
		change func(t *thread)
		folds  bool
	}{
		"many lines":       {long, func(*thread) {}, true},
		"one long line":    {strings.Repeat("word ", 600), func(*thread) {}, true},
		"a screenful":      {long[:8*20], func(*thread) {}, false},
		"only its colours": {strings.Repeat("\x1b[38;2;200;0;0ma", 300), func(*thread) {}, false},
		"reported":         {long, func(t *thread) { t.flagged = "m_2" }, false},
		"linked":           {long, func(t *thread) { t.target = "m_2" }, false},
		"as typed":         {long, func(t *thread) { t.typed = true }, false},
		"an open question": {long, func(t *thread) { t.messages[2].Question = true }, false},
	} {
		t.Run(name, func(t *testing.T) {
			run := threeInARow()
			run.messages[2].Text = c.text + "end"
			c.change(&run)
			if item := lastItem(t, run); strings.Contains(item, `class="fold"`) != c.folds || !strings.Contains(item, "end<") {
				t.Errorf("want folds %t, and its last word: %.400s", c.folds, item)
			}
		})
	}
}
