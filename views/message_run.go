package views

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views/ui"
)

// runGap is the longest pause within a run of one sender's messages.
const runGap = 5 * time.Minute

// above is the message before m in its channel, if that is on the page just above it.
func (t *thread) above(m messaging.Message) *messaging.Message {
	i := sort.Search(len(t.messages), func(i int) bool { return t.messages[i].Seq >= m.Seq }) - 1
	if i < 0 || t.messages[i].Seq != m.Seq-1 {
		return nil
	}
	return &t.messages[i]
}

// follows reports whether m goes on with the run above it, under that run's name and badges.
func (t *thread) follows(ctx context.Context, m messaging.Message, above *messaging.Message) bool {
	return above != nil && above.SenderID == m.SenderID && above.Sender == m.Sender && above.InPerson == m.InPerson &&
		t.isOrdinary(m) && t.isOrdinary(*above) && m.ID != t.firstNew && m.ID != t.target && !quotesParent(m, above) &&
		m.At.Sub(above.At) <= runGap && ui.SameDay(ctx, above.At, m.At)
}

func (t *thread) isOrdinary(m messaging.Message) bool {
	return m.Kind == messaging.Said && m.Reported == nil && !m.Removed && m.ID != t.flagged
}

// quotesParent is false for a reply to the line just above, which is in sight anyway.
func quotesParent(m messaging.Message, above *messaging.Message) bool {
	return m.ReplyTo != "" && (above == nil || above.ID != m.ReplyTo)
}

// folds is false for a message that the reader has come to judge, to answer or to see whole.
func (t *thread) folds(m messaging.Message) bool {
	return !t.typed && m.ID != t.flagged && m.ID != t.target && (!m.Question || m.Answer != nil) && ui.IsLong(m.Text)
}

// name leaves the account off the reader's own senders, unless the channel is public, where anyone can turn up under any name.
func (t *thread) name(m messaging.Message) ui.Name {
	short := slices.Contains(t.own, m.SenderID) && !t.public && namesStandAlone(t.readers)
	// One conversation in twelve has sides of one colour. Their marks stay as they are elsewhere, so the second's name gives way.
	clashes := len(t.readers) == 2 && m.SenderID == t.readers[1].ID && ui.SameHue(t.readers[0].ID, m.SenderID)
	return ui.Name{ID: m.SenderID, Handle: m.Sender, Short: short, Uncoloured: clashes}
}

// partyName is the name of one of a conversation's sides.
func partyName(p messaging.Party, sides []messaging.Party) ui.Name {
	return ui.Name{ID: p.ID, Handle: p.Handle, Short: p.Own && namesStandAlone(sides)}
}

// namesStandAlone reports whether a conversation's sides can be told apart with no account before them.
func namesStandAlone(sides []messaging.Party) bool {
	if len(sides) < 2 {
		return true
	}
	a, b := sides[0], sides[1]
	accountA, nameA := splitHandle(a.Handle)
	accountB, nameB := splitHandle(b.Handle)
	if strings.EqualFold(nameA, nameB) {
		return false
	}
	return a.Own == b.Own || !strings.EqualFold(nameA, accountB) && !strings.EqualFold(nameB, accountA)
}

// splitHandle gives a handle with no slash as both its account and its name.
func splitHandle(handle string) (account, name string) {
	account, name, hasName := strings.Cut(handle, "/")
	if !hasName {
		return handle, handle
	}
	return account, name
}

// accounts are those that a message's writer would name with no @: its own, and in a conversation the other side's.
func (t *thread) accounts(m messaging.Message) []string {
	if !strings.Contains(m.Text, "/") {
		return nil
	}
	account, _ := splitHandle(m.Sender)
	accounts := []string{account}
	for _, side := range t.readers {
		account, _ = splitHandle(side.Handle)
		accounts = append(accounts, account)
	}
	return accounts
}
