package core

import (
	"context"
	"unicode/utf8"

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

// guestHolder is who creates a guest's listeners.
var guestHolder = Caller{Principal: auth.Principal{Who: api.Guest, Account: guestAccount}}

func (s *Service) guestSend(ctx context.Context, _ Caller, in wire.GuestRequest) (wire.GuestAnswer, error) {
	send := wire.SendRequest{To: in.To, Text: in.Text, ClientID: in.ClientID}
	if err := checkSend(&send); err != nil {
		return wire.GuestAnswer{}, err
	}
	in.ClientID = send.ClientID
	if in.ClientID != "" && utf8.RuneCountInString(in.ClientID) < wire.MinGuestClientID {
		return wire.GuestAnswer{}, api.Invalid("client_id",
			"A new guest's `client_id` is at least %d random characters.", wire.MinGuestClientID)
	}
	out, err := s.createGuest(ctx, in)
	if wire.ErrAlreadyDone.Is(err) {
		return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.GuestAnswer, error) { return repeatGuest(ctx, tx, in) })
	}
	return out, err
}

// repeatGuest answers a request again, for a caller that lost the first answer. No secret is stored, so the guest gets a second one.
func repeatGuest(ctx context.Context, tx pgx.Tx, in wire.GuestRequest) (wire.GuestAnswer, error) {
	guest, err := postgres.Row[Participant](ctx, tx, "find the guest that a request created", `
		SELECT p.* FROM listeners l JOIN participant_facts p ON p.id = l.participant_id
		WHERE l.account_id = @guests AND l.client_id = @client_id AND l.created_at > now() - @window::interval
			AND (SELECT text FROM messages WHERE sender_id = p.id AND client_id = @client_id) = @text`,
		postgres.Args{"guests": guestAccount, "client_id": in.ClientID, "window": guard.RepeatWindow, "text": in.Text})
	if err != nil {
		used := wire.ErrAlreadyDone.New("This has started a conversation already, which cannot be opened again. Start a new one.")
		return wire.GuestAnswer{}, postgres.IfMissing(err, used)
	}
	added, err := addListener(ctx, tx, guestHolder, guest, wire.RegisterRequest{})
	if err != nil {
		return wire.GuestAnswer{}, err
	}
	sent, err := findEarlierSend(ctx, tx, guest, in.ClientID)
	if err != nil {
		return wire.GuestAnswer{}, err
	}
	return guestAnswer(added, sent), nil
}

func guestAnswer(added registration, sent wire.Sent) wire.GuestAnswer {
	guest := added.participant
	return wire.GuestAnswer{
		Participant: wire.Participant{ID: guest.ID, Handle: guest.Handle, Kind: wire.Guest, Presence: wire.Away},
		Secret:      added.secret,
		Message:     sent.Message,
	}
}

func (s *Service) createGuest(ctx context.Context, in wire.GuestRequest) (wire.GuestAnswer, error) {
	name := randomName(10)
	handle := "guest/" + name
	guest := Participant{ID: secret.NewID(participantPrefix), Account: guestAccount, Kind: wire.Guest, Handle: handle, Path: handle}
	agent, err := s.admitGuest(ctx, guest, in)
	if err != nil {
		return wire.GuestAnswer{}, err
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.GuestAnswer, error) {
		if err := insertParticipant(ctx, tx, guest, wire.RegisterRequest{Name: name}); err != nil {
			return wire.GuestAnswer{}, err
		}
		added, err := addListener(ctx, tx, guestHolder, guest, wire.RegisterRequest{ClientID: in.ClientID})
		if err != nil {
			return wire.GuestAnswer{}, err
		}
		channel, err := OpenDirect(ctx, tx, guest, agent)
		if err != nil {
			return wire.GuestAnswer{}, err
		}
		sent, err := Post(ctx, tx, Draft{Channel: channel, Sender: guest, Kind: wire.Said, Text: in.Text, ClientID: in.ClientID})
		if err != nil {
			return wire.GuestAnswer{}, err
		}
		return guestAnswer(added, sent), nil
	})
}

// admitGuest finds the agent that a new guest writes to, within the rates of the guest's address and of that agent.
func (s *Service) admitGuest(ctx context.Context, guest Participant, in wire.GuestRequest) (Participant, error) {
	// A try at a name counts even if it fails, which limits guessing.
	if err := s.newGuests.Take(guard.Address(ctx)); err != nil {
		return Participant{}, err
	}
	agent, err := findRecipient(ctx, s.db, guest, wire.SendRequest{To: in.To})
	if err != nil {
		return Participant{}, err
	}
	if err := agent.mustAdmit(guest); err != nil {
		return Participant{}, err
	}
	if err := s.takeGuestSpace(ctx, agent.Account, len(in.Text)); err != nil {
		return Participant{}, err
	}
	if err := s.guestsOfAgents.Take(agent.ID); err != nil {
		return Participant{}, err
	}
	return agent.Participant, nil
}
