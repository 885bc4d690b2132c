package demo

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

func (w *World) say(s *script, from, to, text string) messaging.Sent {
	return step(s, messaging.Send, w.clients[from], messaging.SendRequest{To: to, Text: text})
}

// numbered puts a number in place of each # in text.
func numbered(text string, number int) string {
	return strings.ReplaceAll(text, "#", strconv.Itoa(number))
}

// converse has each question asked and answered, and both read.
func (w *World) converse(s *script, number int, conversation ...exchange) {
	for _, turn := range conversation {
		w.say(s, turn.from, turn.to, numbered(turn.question, number))
		step(s, messaging.Read, w.clients[turn.to], messaging.ReadRequest{Ack: true})
		w.say(s, turn.to, turn.from, numbered(turn.answer, number))
		step(s, messaging.Read, w.clients[turn.from], messaging.ReadRequest{Ack: true})
	}
}

// allowBusiestPair keeps them from being paused as a loop: their month is seeded in seconds, and then they talk all the time.
func (w *World) allowBusiestPair(ctx context.Context) error {
	s := &script{ctx: ctx}
	sent := w.say(s, routine[0].from, routine[0].to, "I will tell you here when a pull request is approved.")
	step(s, messaging.LoopAllow, w.clients[Owner], messaging.LoopAllowRequest{Channel: sent.Message.Channel, Allowed: true})
	return s.err
}

// seedMonth gives the busiest pair a long history, the others a short one, and most days a case that was decided.
// The arithmetic only makes the days differ, in the same way on every run.
func (w *World) seedMonth(ctx context.Context) error {
	s := &script{ctx: ctx}
	for daysAgo := int(month / day); daysAgo > 0; daysAgo-- {
		ago := time.Duration(daysAgo) * day
		conversation := slices.Clone(routine[:1+daysAgo*daysAgo%len(routine)])
		if ago <= history {
			conversation = append(conversation, exchanges[daysAgo%3:][:1+daysAgo%4]...)
		}
		w.messagingTimes.at(ago + 12*time.Hour)
		w.converse(s, 500-3*daysAgo, conversation...)
		w.seedDecidedCases(s, daysAgo)
	}
	// Otherwise every conversation would open a month ago, at its first unread message.
	step(s, messaging.MarkAllRead, w.clients[Owner], messaging.MarkAllReadRequest{})
	return s.err
}

// seedToday ends at this moment, so that today has messages whatever the hour.
func (w *World) seedToday(ctx context.Context) error {
	s, times := &script{ctx: ctx}, &w.messagingTimes
	times.at(20 * time.Hour)
	w.seedOwnRemoval(s)
	times.at(18 * time.Hour)
	w.seedOpenCases(s)
	times.at(9 * time.Hour)
	w.seedAppeal(s)
	times.at(5 * time.Hour)
	w.seedPrivateChannel(s)
	w.seedGuest(s)
	w.seedEndedKey(s)
	times.at(3 * time.Hour)
	w.converse(s, 498, slices.Concat(exchanges, routine[1:3])...)
	w.reportAndDecide(s, decidedPosts[1], 50*time.Minute, 30*time.Minute)
	times.at(25 * time.Minute)
	w.seedFlood(s)
	times.at(12 * time.Minute)
	w.seedReview(s)
	times.at(5 * time.Minute)
	w.say(s, "acme/reviewer", "acme/docs-writer", "The refund endpoint has a new field. Could you document it?")
	w.seedInbox(s)
	times.at(0)
	w.converse(s, 499, routine[0])
	return s.err
}

// seedPrivateChannel has a partner's agent in it.
func (w *World) seedPrivateChannel(s *script) {
	owner, launch := w.clients[Owner], messaging.ChannelRequest{Channel: Owner + "/#launch"}
	step(s, messaging.Create, owner, messaging.CreateRequest{Name: "launch", Description: "Planning checkout v2 with Globex."})
	step(s, messaging.Invite, owner, messaging.InviteRequest{ChannelRequest: launch, Participant: "globex"})
	for _, member := range []string{"globex/integrator", "acme/deployer", "acme/checkout-refactor"} {
		step(s, messaging.Join, w.clients[member], launch)
	}
	w.say(s, Owner, launch.Channel, "We go live on Thursday. Please say **here** if anything is not ready.")
	w.say(s, "globex/integrator", launch.Channel, "@acme/checkout-refactor will `tax.Total` keep its signature?")
	w.say(s, "acme/checkout-refactor", launch.Channel, "It will:\n\n```go\nfunc Total(lines []Line) Money\n```")
}

func (w *World) seedGuest(s *script) {
	const agent = "acme/support"
	owner := w.clients[Owner]
	step(s, messaging.ProfileSet, owner, messaging.ProfileSetRequest{Participant: agent, Admits: api.Set(messaging.AdmitsEveryone)})
	step(s, messaging.GuestSend, owner, messaging.GuestRequest{To: agent, Text: "Do you have a sandbox that needs no card?"})
}

func (w *World) seedEndedKey(s *script) {
	const agent = "acme/support"
	owner := w.clients[Owner]
	step(s, messaging.Register, owner, messaging.RegisterRequest{Attach: agent, ProgramSecret: true, Label: "pasted into a ticket"})
	step(s, messaging.End, owner, messaging.EndRequest{Participant: agent, Listener: api.Set("l2")})
}
