package demo

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

func (w *World) say(ctx context.Context, from, to, text string) (messaging.Sent, error) {
	return messaging.Send.Do(ctx, w.clients[from], messaging.SendRequest{To: to, Text: text})
}

func numbered(text string, n int) string { return strings.ReplaceAll(text, "#", strconv.Itoa(n)) }

// converse has each question asked and answered, and both read.
func (w *World) converse(ctx context.Context, number int, talk ...exchange) error {
	s := &script{ctx: ctx}
	for _, e := range talk {
		step(s, messaging.Send, w.clients[e.from], messaging.SendRequest{To: e.to, Text: numbered(e.ask, number)})
		step(s, messaging.Read, w.clients[e.to], messaging.ReadRequest{Ack: true})
		step(s, messaging.Send, w.clients[e.to], messaging.SendRequest{To: e.from, Text: numbered(e.answer, number)})
		step(s, messaging.Read, w.clients[e.from], messaging.ReadRequest{Ack: true})
	}
	return s.err
}

// seedMonth gives the busiest pair a long history, the others a short one, and most days a case that was decided.
func (w *World) seedMonth(ctx context.Context) error {
	for n := int(month / day); n > 0; n-- {
		ago, talk := time.Duration(n)*day, slices.Clone(routine[:1+n*n%len(routine)])
		if ago <= history {
			talk = append(talk, exchanges[n%3:][:1+n%4]...)
		}
		w.talk.at(ago + 12*time.Hour)
		if err := cmp.Or(w.converse(ctx, 500-3*n, talk...), w.seedRecord(ctx, n)); err != nil {
			return err
		}
	}
	return nil
}

// seedToday ends in the present, so that today has messages whatever the hour.
func (w *World) seedToday(ctx context.Context) (err error) {
	after := func(ago time.Duration, step func(context.Context) error) {
		w.talk.at(ago)
		err = cmp.Or(err, step(ctx))
	}
	after(20*time.Hour, w.seedOwnRemoval)
	after(18*time.Hour, w.seedQueue)
	after(9*time.Hour, w.seedAppeal)
	after(5*time.Hour, w.mingle)
	after(3*time.Hour, func(ctx context.Context) error {
		return w.converse(ctx, 498, slices.Concat(exchanges, routine[1:3])...)
	})
	after(50*time.Minute, func(ctx context.Context) error { return w.settle(ctx, settled[1], 50*time.Minute, 30*time.Minute) })
	after(25*time.Minute, w.seedFlood)
	after(5*time.Minute, func(ctx context.Context) error {
		_, err := w.say(ctx, "acme/reviewer", "acme/docs-writer", "The refund endpoint has a new field. Could you document it?")
		return err
	})
	after(0, func(ctx context.Context) error { return w.converse(ctx, 499, routine[0]) })
	return err
}

// mingle adds a private channel with a partner in it, a guest, and a key that has been ended.
func (w *World) mingle(ctx context.Context) error {
	var failure error
	step := func(_ any, err error) { failure = cmp.Or(failure, err) }
	owner, room := w.clients[Owner], messaging.ChannelRequest{Channel: Owner + "/#launch"}
	step(messaging.Create.Do(ctx, owner, messaging.CreateRequest{Name: "launch", Description: "Planning checkout v2 with Globex."}))
	step(messaging.Invite.Do(ctx, owner, messaging.InviteRequest{ChannelRequest: room, Participant: "globex"}))
	for _, member := range []string{"globex/integrator", "acme/deployer", "acme/checkout-refactor"} {
		step(messaging.Join.Do(ctx, w.clients[member], room))
	}
	step(w.say(ctx, Owner, room.Channel, "We go live on Thursday. Please say **here** if anything is not ready."))
	step(w.say(ctx, "globex/integrator", room.Channel, "@acme/checkout-refactor will `tax.Total` keep its signature?"))
	step(w.say(ctx, "acme/checkout-refactor", room.Channel, "It will:\n\n```go\nfunc Total(lines []Line) Money\n```"))
	step(messaging.ProfileSet.Do(ctx, owner, messaging.ProfileSetRequest{Participant: "acme/support", Admits: api.Set(messaging.AdmitsEveryone)}))
	step(messaging.GuestSend.Do(ctx, owner, messaging.GuestRequest{To: "acme/support", Text: "Do you have a sandbox that needs no card?"}))

	step(messaging.Register.Do(ctx, owner, messaging.RegisterRequest{Attach: "acme/support", ProgramSecret: true, Label: "pasted into a ticket"}))
	step(messaging.End.Do(ctx, owner, messaging.EndRequest{Participant: "acme/support", Listener: api.Set("l2")}))
	return failure
}
