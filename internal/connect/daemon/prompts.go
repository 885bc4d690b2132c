package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
)

// transcriptInterval is how soon an answer in the terminal is seen, where no hook tells of it.
const transcriptInterval = 200 * time.Millisecond

// prompts is what a session knows of the questions that its terminal shows.
type prompts struct {
	// latest is the call that the newest is about, if the tool says.
	latest string
	// held are those whose hooks wait for an answer from the inbox.
	held []*heldPrompt
}

type heldPrompt struct {
	call     string
	withdraw context.CancelFunc
}

// release withdraws the held prompts that are over.
func (p *prompts) release(isOver func(*heldPrompt) bool) {
	p.held = slices.DeleteFunc(p.held, func(prompt *heldPrompt) bool {
		if !isOver(prompt) {
			return false
		}
		prompt.withdraw()
		return true
	})
}

// end takes in that the prompt about a call is over. If that was the newest, one that is still held takes its place.
func (p *prompts) end(call string, isOver func(*heldPrompt) bool) {
	p.release(isOver)
	if p.latest == call && len(p.held) > 0 {
		p.latest = p.held[len(p.held)-1].call
	}
}

// notePrompts needs s.mu, and the state as it was before the event.
func (s *session) notePrompts(event aitool.Event) {
	switch event.Kind {
	case aitool.Asking, aitool.Deciding:
		if event.Call != "" || s.facts.State != messaging.Waiting {
			s.prompts.latest = event.Call
		}
		if event.Transcript != "" {
			watch := aitool.WatchPrompt(event)
			s.daemon.spawn(func(ctx context.Context) { s.watchTranscript(ctx, watch, event.Call) })
		}
	case aitool.Working:
		// Another call may end while this one is still at its prompt.
		s.prompts.end(event.Call, func(prompt *heldPrompt) bool { return event.Call != "" && prompt.call == event.Call })
	case aitool.Opened, aitool.Idle, aitool.Closed:
		s.prompts.release(func(*heldPrompt) bool { return true })
	}
}

func (s *session) watchTranscript(ctx context.Context, watch *aitool.PromptWatch, call string) {
	for s.snapshot().State == messaging.Waiting {
		if watch.IsOver() {
			s.endPrompt(call, func(prompt *heldPrompt) bool { return prompt.call == call })
			return
		}
		if !sleep(ctx, transcriptInterval) {
			return
		}
	}
}

// endPrompt takes in the end of a prompt of which no event tells. The session works again, unless it has another.
func (s *session) endPrompt(call string, isOver func(*heldPrompt) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompts.end(call, isOver)
	if s.facts.State == messaging.Waiting && len(s.prompts.held) == 0 && s.prompts.latest == call {
		s.facts.State = messaging.Working
		s.changed.send()
	}
}
