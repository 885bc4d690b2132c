package projects

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

// notedAgent is one that has been left a note.
type notedAgent struct {
	Name, AccountID, SessionID string
	Stopped                    bool
}

// hearing says when an agent will get a note. Only a machine's has a session, and so anything that can wake it.
func (s *Service) hearing(ctx context.Context, agent notedAgent) (wire.Hearing, error) {
	if agent.Stopped {
		return wire.HearsIfStarted, nil
	}
	if agent.SessionID == "" {
		return wire.HearsAtNextCall, nil
	}
	state, wakeable, err := s.sessions.State(ctx, agent.AccountID, agent.SessionID)
	if err != nil {
		return "", err
	}
	switch {
	case state == messaging.Idle && wakeable:
		return wire.HearsNow, nil
	case state == messaging.Working:
		return wire.HearsAfterToolCall, nil
	case state == messaging.Waiting:
		return wire.HearsAfterPrompt, nil
	case state == messaging.Closed:
		return wire.HearsIfResumed, nil
	}
	return wire.HearsAtNextCall, nil
}
