package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
)

var errApprovalEnded = errors.New("the server has ended the approval")

// awaitDecision puts a permission prompt in the inbox, and gives the person's answer. Whatever else happens, it gives none.
// This is the only place from which a tool's input leaves the machine.
func (s *session) awaitDecision(hook context.Context, event aitool.Event) aitool.Answer {
	if event.Request == nil || !s.daemon.dir.SendsApprovals() {
		return aitool.Answer{}
	}
	ctx, withdraw := context.WithTimeout(hook, aitool.DecisionTimeout)
	defer withdraw()
	prompt := &heldPrompt{call: event.Call, withdraw: withdraw}
	s.mu.Lock()
	s.prompts.held = append(s.prompts.held, prompt)
	s.mu.Unlock()
	s.note(event)

	offered := &approval{session: s, call: *event.Request, clientID: rand.Text()}
	answer := offered.awaitAnswer(ctx)
	isThis := func(held *heldPrompt) bool { return held == prompt }
	// A tool ends the hook when its terminal has answered.
	if answer.Decision != "" || (hook.Err() != nil && s.daemon.running.Err() == nil) {
		s.endPrompt(event.Call, isThis)
	} else {
		s.mu.Lock()
		s.prompts.release(isThis)
		s.mu.Unlock()
	}
	s.daemon.spawn(offered.end)
	return answer
}

// approval is one prompt as the server has it.
type approval struct {
	session  *session
	call     messaging.ToolCall
	clientID string
	// id is empty until the server has it, and again if the server ends it.
	id string
}

// awaitAnswer asks again after an outage, and gives up only when ctx ends or the server refuses.
func (a *approval) awaitAnswer(ctx context.Context) aitool.Answer {
	retry := newRetry("wait for an approval")
	for {
		answer, err := a.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return aitool.Answer{}
		case answer.Decision != "":
			return answer
		case isFinalRefusal(err):
			slog.Warn("cannot put a prompt in the inbox", "error", err)
			return aitool.Answer{}
		}
		retry.after(ctx, err)
	}
}

func isFinalRefusal(err error) bool {
	refusal, refused := errors.AsType[*api.Error](err)
	return refused && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests
}

func (a *approval) poll(ctx context.Context) (aitool.Answer, error) {
	if a.id == "" {
		if err := a.ask(ctx); err != nil {
			return aitool.Answer{}, err
		}
	}
	client := a.session.daemon.server
	client.Timeout += messaging.MaxApprovalWait * time.Second
	state, err := messaging.AwaitApproval.Do(ctx, client, messaging.AwaitApprovalRequest{Approval: a.id, Wait: messaging.MaxApprovalWait})
	if err != nil {
		return aitool.Answer{}, err
	}
	switch {
	case state.ID != a.id:
		return aitool.Answer{}, errors.New("the server answered about another approval")
	case state.Ended:
		a.id, a.clientID = "", rand.Text()
		return aitool.Answer{}, errApprovalEnded
	case state.Decision != "" && state.Decision != messaging.Allow && state.Decision != messaging.Deny:
		return aitool.Answer{}, errors.New("the server answered with an unknown decision")
	}
	return aitool.Answer{Decision: state.Decision, Reason: state.Reason}, nil
}

// ask outlives the prompt, so that what it puts in the inbox can be taken out again.
func (a *approval) ask(ctx context.Context) error {
	reported, err := a.session.report(ctx)
	if err != nil {
		return err
	}
	request := messaging.AskApprovalRequest{Session: reported.ID, ClientID: a.clientID, ToolCall: a.call}
	asked, err := messaging.AskApproval.Do(a.session.daemon.running, a.session.daemon.server, request)
	if err != nil {
		return err
	}
	a.id = asked.ID
	return nil
}

// end first reports the session's state, or the server would show it as waiting in between. It also runs as the daemon stops.
// If it fails, the approval lapses in seconds.
func (a *approval) end(ctx context.Context) {
	if a.id == "" {
		return
	}
	if ctx.Err() == nil {
		_, _ = a.session.report(ctx)
	} else {
		// The next daemon waits only so long for this one.
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockTimeout/2)
		defer cancel()
		ctx = stopping
	}
	_, _ = messaging.EndApproval.Do(ctx, a.session.daemon.server, messaging.EndApprovalRequest{Approval: a.id})
}
