package messaging_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// modelMessage is a message that is for the person and unread.
type modelMessage struct {
	id, text string
	seq      int64
	stranger bool
}

// modelChannel is what the rules say of one conversation or channel.
type modelChannel struct {
	id                  string
	direct, left        bool
	newest, readTo      int64
	marked, muted       bool
	forYou              []modelMessage
	ownMessage          string
	ownAgents, outsider []Caller
}

func (c *modelChannel) readUpTo(seq int64) {
	if seq > c.readTo {
		c.readTo, c.marked = seq, false
		c.forYou = slices.DeleteFunc(c.forYou, func(m modelMessage) bool { return m.seq <= seq })
	}
}

// modelItem is what is compared of an item.
type modelItem struct {
	Text     string
	Count    int
	Stranger bool
}

// readingModel follows one person, who reads two conversations and another account's public channel.
type readingModel struct {
	tavern
	random   *rand.Rand
	person   Caller
	agent    Caller
	blocked  bool
	channels []*modelChannel
	sent     int
}

func newReadingModel(t *testing.T, seed uint64) *readingModel {
	m := &readingModel{tavern: openTavern(t), random: rand.New(rand.NewPCG(seed, 0))}
	m.person = m.Account("reader")
	m.agent = m.person.Agent("bot")
	m.spamOwner.OK("profile_set", J{"participant": m.spam.ID, "visibility": "public"})
	m.person.OK("join", J{"channel": "#tavern"})
	m.agent.OK("join", J{"channel": "#tavern"})
	conversation := func(with Caller) string { return m.person.Say(with.Handle, "hello").Get("channel").Str }
	m.channels = []*modelChannel{
		{id: m.tavernID(), newest: 1, readTo: 1, ownAgents: []Caller{m.agent}, outsider: []Caller{m.spam}},
		{id: conversation(m.agent), direct: true, newest: 1, readTo: 1, ownAgents: []Caller{m.agent}},
		{id: conversation(m.spam), direct: true, newest: 1, readTo: 1, outsider: []Caller{m.spam}},
	}
	return m
}

func (m *readingModel) receive(c *modelChannel) {
	senders := slices.Concat(c.outsider, c.ownAgents)
	sender := senders[m.random.IntN(len(senders))]
	stranger := sender.ID == m.spam.ID
	if c.left && !stranger || c.direct && stranger && m.blocked {
		return
	}
	m.sent++
	name := []string{"@reader", "@reader", "reader", "@reader/bot", "nobody"}[m.random.IntN(5)]
	in := J{"channel": c.id, "text": fmt.Sprint(name, " ", m.sent)}
	replies := c.ownMessage != "" && m.random.IntN(5) == 0
	if replies {
		in["reply_to"] = c.ownMessage
	}
	sent := sender.OK("send", in).Get("message")
	if c.left {
		return
	}
	c.newest = sent.Get("seq").Int()
	addressed := c.direct || replies || name == "@reader" || name == "reader" && !stranger
	if addressed && (!stranger || !m.blocked) {
		c.forYou = append(c.forYou, modelMessage{id: sent.Get("id").Str, text: in["text"].(string), seq: c.newest, stranger: stranger})
	}
}

func (m *readingModel) write(c *modelChannel) {
	if c.left {
		return
	}
	sent := m.person.OK("send", J{"channel": c.id, "text": "@reader is me"}).Get("message")
	c.newest, c.ownMessage = sent.Get("seq").Int(), sent.Get("id").Str
	c.readUpTo(c.newest)
}

// reply is to the oldest message that is for the person, so there is often a later one that it must leave unread.
func (m *readingModel) reply(c *modelChannel) {
	if c.left || len(c.forYou) == 0 {
		return
	}
	parent := c.forYou[0]
	sent := m.person.OK("send", J{"channel": c.id, "text": "About that", "reply_to": parent.id}).Get("message")
	c.newest, c.ownMessage = sent.Get("seq").Int(), sent.Get("id").Str
	later := m.person.OK("history", J{"channel": c.id, "after": parent.seq}).Get(`messages.#(sender!="reader").seq`)
	if later.Exists() {
		c.readUpTo(later.Int() - 1)
	} else {
		c.readUpTo(c.newest)
	}
}

func (m *readingModel) read(c *modelChannel) {
	seq := max(1, c.newest-m.random.Int64N(4))
	m.person.OK("mark_read", J{"channel": c.id, "seq": seq})
	c.readUpTo(seq)
}

func (m *readingModel) markUnread(c *modelChannel) {
	// A message that is read and made unread again before it is caught up with counts as new.
	m.CatchUp()
	seq := 1 + m.random.Int64N(c.newest)
	m.person.OK("mark_unread", J{"channel": c.id, "seq": seq})
	c.readTo, c.marked = min(c.readTo, seq-1), true
}

func (m *readingModel) readAll(like *modelChannel) {
	m.person.OK("mark_all_read", J{"only": map[bool]string{true: "conversations", false: "channels"}[like.direct]})
	for _, c := range m.channels {
		if c.direct == like.direct {
			c.readUpTo(c.newest)
		}
	}
}

func (m *readingModel) mute(c *modelChannel) {
	c.muted = m.random.IntN(3) == 0
	m.person.OK("mute", J{"channel": c.id, "muted": c.muted})
}

func (m *readingModel) block(*modelChannel) {
	// Likewise for a message from a sender who is unblocked before that.
	if m.blocked {
		m.CatchUp()
	}
	m.blocked = m.random.IntN(3) == 0
	m.person.OK("block", J{"participant": m.spam.ID, "lift": !m.blocked})
	for _, c := range m.channels {
		c.forYou = slices.DeleteFunc(c.forYou, func(message modelMessage) bool { return m.blocked && message.stranger })
	}
}

func (m *readingModel) remove(*modelChannel) {
	c := m.channels[0]
	if len(c.forYou) == 0 {
		return
	}
	i := m.random.IntN(len(c.forYou))
	m.owner.OK("remove_message", J{"channel": c.id, "message": c.forYou[i].id, "reason": "no"})
	c.forYou = slices.Delete(c.forYou, i, i+1)
	c.newest = m.owner.OK("history", J{"channel": c.id, "limit": 1}).Get("total").Int()
}

func (m *readingModel) leaveOrJoin(*modelChannel) {
	c, leaves := m.channels[0], m.random.IntN(3) == 0
	if leaves == c.left {
		return
	}
	for _, member := range []Caller{m.person, m.agent} {
		member.OK(map[bool]string{true: "leave", false: "join"}[leaves], J{"channel": c.id})
	}
	c.newest = m.owner.OK("history", J{"channel": c.id, "limit": 1}).Get("total").Int()
	c.left, c.readTo, c.marked, c.forYou = leaves, c.newest, false, nil
}

// check compares the service with the model, and counts the items.
func (m *readingModel) check(t *testing.T) int {
	m.CatchUp()
	want, counted := map[string]modelItem{}, map[bool]int64{}
	for _, c := range m.channels {
		Equal(t, positionOf(m.person, c.id), positionIn{c.readTo, c.newest - c.readTo, int64(len(c.forYou)), c.marked, c.muted})
		if !c.muted && (c.marked || len(c.forYou) > 0) {
			counted[c.direct]++
		}
		if !c.muted && len(c.forYou) > 0 {
			fromOwn := slices.ContainsFunc(c.forYou, func(message modelMessage) bool { return !message.stranger })
			kind := map[bool]string{true: "message-", false: "mention-"}[c.direct]
			want[kind+c.id] = modelItem{Text: c.forYou[len(c.forYou)-1].text, Count: len(c.forYou), Stranger: !fromOwn}
		}
	}
	got := map[string]modelItem{}
	for _, item := range m.person.OK("inbox", nil).Get("items").Array() {
		got[item.Get("id").Str] = modelItem{item.Get("text").Str, int(item.Get("count").Int()), item.Get("stranger").Bool()}
	}
	Equal(t, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	Equal(t, got, want)
	summary := m.person.OK("summary", nil)
	Equal(t, summary.Get("inbox").Int(), int64(len(want)))
	Equal(t, summary.Get("unread_conversations").Int(), counted[true])
	Equal(t, summary.Get("unread_channels").Int(), counted[false])
	return len(want)
}

func TestItemsAndCountsFollowTheReadPosition(t *testing.T) {
	m := newReadingModel(t, 1)
	acts := []func(*modelChannel){m.write, m.reply, m.read, m.read, m.markUnread, m.readAll, m.mute, m.block, m.remove, m.leaveOrJoin}
	// The channel has the most rules, so it comes up as often as both conversations.
	anyChannel := func() *modelChannel { return m.channels[max(0, m.random.IntN(4)-1)] }
	items := 0
	for step := 0; step < 90 && !t.Failed(); step++ {
		// The act comes before these are caught up with, and after those of the step before.
		m.receive(anyChannel())
		m.receive(anyChannel())
		acts[m.random.IntN(len(acts))](anyChannel())
		items += m.check(t)
	}
	Equal(t, items > 60, true)
}
