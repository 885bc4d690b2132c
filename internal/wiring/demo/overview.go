package demo

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// sessionTalk gives sessions last words, and the map its lines. A session is named by its place in sampleSessions.
var sessionTalk = []struct {
	session int
	to      string
	// ticket, if it has a title, is what the session begins.
	ticket sampleTicket
	// turns are the session's and the other's in turn, ending with the session's.
	turns []string
}{
	{session: 0, to: "acme/reviewer", turns: []string{
		"Should a partial refund get a line of its own on the receipt?", "Yes, under the item that it refunds.",
		"Done. I need a yes in my terminal to run the migration.",
	}},
	{
		session: 1, to: "acme/reviewer", ticket: sampleTicket{"Round yen to whole units", "bug", "money/round.go", "high", 2},
		turns: []string{
			"Is half-even rounding right for refunds?", "Yes, as for charges.", "Does that hold for yen?", "It has no minor unit, so no.",
			"Two of the three failing tests pass now.",
		},
	},
	{session: 3, to: "acme/deployer", turns: []string{"The cart's fix is merged, and can go out with the next build."}},
	{session: 4, to: "acme/support", turns: []string{
		"Which webhook do customers ask about most?", "The one for refunds.", "Then its example goes first.",
	}},
}

func (w *World) seedSessionTalk(ctx context.Context) error {
	s, machine := &script{ctx: ctx}, w.clients[laptop]
	for _, talk := range sessionTalk {
		session, err := w.report(ctx, talk.session, sampleSessions[talk.session].state)
		if err != nil {
			return fmt.Errorf("find a sample session: %w", err)
		}
		if talk.ticket != (sampleTicket{}) {
			if err := w.beginTicketAs(ctx, laptop, session.ID, talk.ticket); err != nil {
				return err
			}
		}
		as := messaging.Acting{As: session.ID}
		for i, text := range talk.turns {
			if i%2 == 0 {
				step(s, messaging.Send, machine, messaging.SendRequest{Acting: as, To: talk.to, Text: text})
				step(s, messaging.Read, w.clients[talk.to], messaging.ReadRequest{Ack: true})
			} else {
				w.say(s, talk.to, session.Handle, text)
				step(s, messaging.Read, machine, messaging.ReadRequest{Acting: as, Ack: true})
			}
		}
	}
	return s.err
}
