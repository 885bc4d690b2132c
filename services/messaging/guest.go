package messaging

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// guestAccount is the account that every guest belongs to.
const guestAccount = "guests"

func (s *Service) guest(ctx context.Context, _ caller, in wire.GuestRequest) (out wire.GuestAnswer, err error) {
	name := randomName(10)
	visitor := party{id: secret.NewID(participantPrefix), account: guestAccount, kind: wire.Guest, handle: "guest/" + name}
	visitor.path = visitor.handle
	if err := checkSend(&wire.SendRequest{To: in.To, Text: in.Text}); err != nil {
		return out, err
	}
	// A try at a name counts even if it fails, which limits guessing.
	if err := s.newGuests.Take(guard.Address(ctx)); err != nil {
		return out, err
	}
	agent, err := findRecipient(ctx, s.db, visitor, in.To)
	if err == nil {
		err = agent.takes(visitor)
	}
	if err == nil {
		err = s.newGuests.Take(agent.id)
	}
	if err != nil {
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		if err := insertParticipant(ctx, tx, visitor, wire.RegisterRequest{Name: name}); err != nil {
			return err
		}
		if out.Secret, err = addListener(ctx, tx, caller{Principal: auth.Principal{Who: api.Guest, Account: guestAccount}}, &visitor, wire.RegisterRequest{}); err != nil {
			return err
		}
		d := draft{sender: visitor, kind: wire.Said, text: in.Text}
		if d.channel, err = openDirect(ctx, tx, visitor, agent.party); err != nil {
			return err
		}
		sent, err := post(ctx, tx, d)
		out.Message = sent.Message
		return err
	})
	out.Participant = wire.Participant{ID: visitor.id, Handle: visitor.handle, Kind: wire.Guest, Presence: wire.Away}
	return out, err
}
