package core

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

func (s *Service) guest(ctx context.Context, _ Caller, in wire.GuestRequest) (wire.GuestAnswer, error) {
	if err := checkSend(&wire.SendRequest{To: in.To, Text: in.Text}); err != nil {
		return wire.GuestAnswer{}, err
	}
	name := randomName(10)
	handle := "guest/" + name
	guest := Participant{ID: secret.NewID(participantPrefix), Account: guestAccount, Kind: wire.Guest, Handle: handle, Path: handle}
	agent, err := s.admitGuest(ctx, guest, in.To)
	if err != nil {
		return wire.GuestAnswer{}, err
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.GuestAnswer, error) {
		if err := insertParticipant(ctx, tx, guest, wire.RegisterRequest{Name: name}); err != nil {
			return wire.GuestAnswer{}, err
		}
		holder := Caller{Principal: auth.Principal{Who: api.Guest, Account: guestAccount}}
		added, err := addListener(ctx, tx, holder, guest, wire.RegisterRequest{})
		if err != nil {
			return wire.GuestAnswer{}, err
		}
		channel, err := OpenDirect(ctx, tx, guest, agent)
		if err != nil {
			return wire.GuestAnswer{}, err
		}
		sent, err := Post(ctx, tx, Draft{Channel: channel, Sender: guest, Kind: wire.Said, Text: in.Text})
		if err != nil {
			return wire.GuestAnswer{}, err
		}
		return wire.GuestAnswer{
			Participant: wire.Participant{ID: guest.ID, Handle: guest.Handle, Kind: wire.Guest, Presence: wire.Away},
			Secret:      added.secret,
			Message:     sent.Message,
		}, nil
	})
}

// admitGuest finds the agent that a new guest writes to, within the rates of the guest's address and of that agent.
func (s *Service) admitGuest(ctx context.Context, guest Participant, to string) (Participant, error) {
	// A try at a name counts even if it fails, which limits guessing.
	if err := s.newGuests.Take(guard.Address(ctx)); err != nil {
		return Participant{}, err
	}
	agent, err := findRecipient(ctx, s.db, guest, wire.SendRequest{To: to})
	if err != nil {
		return Participant{}, err
	}
	if err := agent.mustAdmit(guest); err != nil {
		return Participant{}, err
	}
	if err := s.newGuests.Take(agent.ID); err != nil {
		return Participant{}, err
	}
	return agent.Participant, nil
}
