package demo

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// seedInbox has the agents write to their owner, and ask a question. Cases, tickets and sessions fill the rest of the inbox.
func (w *World) seedInbox(s *script) {
	w.say(s, "globex/integrator", Owner+"/#launch", "@acme our sandbox keys expire on Wednesday. Can we have new ones before the launch?")
	w.say(s, "acme/on-call", Owner, "Errors on /charges rose to 2% after build 498, and the rollout is held at 10% of traffic.")
	w.say(s, "acme/on-call", Owner, "They are back to 0.1%. The cause was one slow replica, so I would let the rollout go on.")
	step(s, messaging.Send, w.clients["acme/checkout-refactor"], messaging.SendRequest{
		Text:    "Nothing has read `legacy_carts` for 90 days, and it holds 41,000 rows. May I drop this table?",
		Choices: []string{"Yes, drop it", "Export it first, then drop it", "No, keep it"},
	})
}

// askingSession is the one of sampleSessions that asks for permission.
const askingSession = 2

// askPermission keeps a permission prompt open until it is answered, as a machine's plugin does, and then works for a while.
func (w *World) askPermission(ctx context.Context) error {
	session, err := w.report(ctx, askingSession, messaging.Waiting)
	if err != nil {
		return err
	}
	s, machine := &script{ctx: ctx}, w.clients[laptop]
	approval := step(s, messaging.AskApproval, machine, messaging.AskApprovalRequest{
		Session: session.ID, ClientID: rand.Text(),
		ToolCall: messaging.ToolCall{Tool: "Bash", Text: "git push --force-with-lease origin main", Folder: "/home/sample/shop"},
	})
	wait := messaging.AwaitApprovalRequest{Approval: approval.ID, Wait: messaging.MaxApprovalWait}
	for s.err == nil && approval.Decision == "" && !approval.Ended {
		approval = step(s, messaging.AwaitApproval, machine, wait)
	}
	step(s, messaging.EndApproval, machine, messaging.EndApprovalRequest{Approval: wait.Approval})
	if s.err != nil {
		return s.err
	}
	if _, err := w.report(ctx, askingSession, messaging.Working); err != nil {
		return err
	}
	sleep(ctx, 2*time.Minute)
	return nil
}
