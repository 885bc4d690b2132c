package core

import (
	"context"
	"fmt"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
)

// Where and how a listener waits with no credential.
const (
	WakePath       = "/wait-for-messages/"
	SocketPath     = "/listen/"
	SocketProtocol = "tzmesh.listen"
	MaxHoldSeconds = 14_400
)

// WakeOf says how p's listener is woken. Nothing in it is a user's text, so the hold line is safe in a shell.
func (s *Service) WakeOf(p Participant) wire.Wake {
	listener := p.ID + "/" + listenerID(p.Listener.Number)
	wakeURL := s.Site.Origin + WakePath + listener
	return wire.Wake{
		WakeURL: wakeURL,
		Hold:    fmt.Sprintf("curl -sS '%s?seconds=%d'", wakeURL, MaxHoldSeconds),
		Stream:  &wire.Socket{URL: "ws" + strings.TrimPrefix(s.Site.Origin, "http") + SocketPath + listener, Protocol: SocketProtocol},
	}
}

func (s *Service) wakeURL(ctx context.Context, c Caller, in wire.Acting) (wire.Wake, error) {
	p, err := s.Actor(ctx, c, in)
	if err != nil {
		return wire.Wake{}, err
	}
	if p.Listener.Number == 0 {
		return wire.Wake{}, wire.ErrNotServing.New("A wake URL is a listener's. Call this with its secret, or with `as` naming a session.")
	}
	return s.WakeOf(p), nil
}
