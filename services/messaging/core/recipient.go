package core

import (
	"context"
	"slices"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// ErrUnreachable is the same for a private participant as for none, so that a stranger cannot tell them apart.
var ErrUnreachable = wire.ErrParticipantNotFound.New(
	"Nobody that you can reach has that handle. A handle is written account/name, and the directory lists the public ones.")

// recipient is a participant, and how it stands to one that writes to it. The SQL function recipient_facts says what each means.
type recipient struct {
	Participant
	// Channel is their conversation's id, or "" if they have none yet.
	Channel                                     string
	Known, OnTeam, Teammate, Blocked, Listening bool
	TakenOver                                   []string
}

// attended reports whether the recipient's owner has taken over this conversation, and so reads it in the recipient's place.
func (to recipient) attended() bool { return slices.Contains(to.TakenOver, to.ID) }

// waitsForStart reports whether a message lies unread until the recipient's owner starts it.
func (to recipient) waitsForStart() bool { return to.Stopped && !to.attended() }

// inReach reports whether the sender may know of the recipient at all.
func (to recipient) inReach() bool {
	return to.Known || to.OnTeam || to.Teammate || to.Visibility == wire.Public || to.Answers
}

// withSender adds the arguments that recipient_facts takes.
func withSender(from Participant, args postgres.Args) postgres.Args {
	args["sender"], args["sender_kind"], args["sender_account"], args["block_key"] = from.ID, from.Kind, from.Account, from.blockKey()
	return args
}

// lookUpRecipient finds whom an id or a name's key stands for.
func lookUpRecipient(ctx context.Context, db postgres.DB, from Participant, key string) (recipient, error) {
	to, err := postgres.Row[recipient](ctx, db, "find a recipient", `
		SELECT p.*, facts.* FROM participant_facts p, recipient_facts(p, @sender, @sender_kind, @sender_account, @block_key) facts
		WHERE p.id = (SELECT id FROM participant_named(@name))`,
		withSender(from, postgres.Args{"name": key}))
	return to, postgres.IfMissing(err, ErrUnreachable.At("to"))
}

// findRecipient is FindParticipant for a message: an account's handle leads to the agent that answers for it,
// unless the owner has written to this sender in person, whose reply is then the owner's. So is a question from the owner's own account,
// and what a teammate adds to their conversation.
func findRecipient(ctx context.Context, db postgres.DB, from Participant, in wire.SendRequest) (recipient, error) {
	key := NameKey(in.To)
	if key == wire.MyPerson {
		return findOwnPerson(ctx, db, from)
	}
	to, err := lookUpRecipient(ctx, db, from, key)
	if err != nil {
		return recipient{}, err
	}
	// Trying account/name must not reveal whose a global agent is.
	if to.PrivateOwner && to.Account != from.Account && strings.Contains(key, "/") {
		return recipient{}, ErrUnreachable.At("to")
	}
	asksOwnPerson := len(in.Choices) > 0 && to.Account == from.Account
	continuesWithTeammate := to.Teammate && to.Channel != ""
	if to.Kind != wire.Human || key == to.ID || asksOwnPerson || continuesWithTeammate {
		return to, nil
	}
	answering, err := postgres.Row[recipient](ctx, db, "find the agent that answers for an account", `
		SELECT p.*, facts.* FROM participant_facts p, recipient_facts(p, @sender, @sender_kind, @sender_account, @block_key) facts
		WHERE p.account = @account AND p.answers AND p.id <> @sender
			AND NOT EXISTS (SELECT FROM members WHERE channel_id = @conversation AND participant_id = @owner AND wrote)`,
		withSender(from, postgres.Args{"account": to.Account, "conversation": to.Channel, "owner": to.ID}))
	if postgres.Missing(err) {
		return to, nil
	}
	return answering, err
}

// MayMessage refuses a direct message between two participants that have been found already.
func MayMessage(ctx context.Context, db postgres.DB, from, to Participant) error {
	found, err := lookUpRecipient(ctx, db, from, to.ID)
	if err != nil {
		return err
	}
	return found.mustAdmit(from)
}

// InReach reports whether one participant may know of another, and so write to it if nothing else forbids that.
func InReach(ctx context.Context, db postgres.DB, from Participant, to string) (bool, error) {
	found, err := lookUpRecipient(ctx, db, from, to)
	if err != nil {
		return false, err
	}
	return found.inReach(), nil
}

// mustAdmit is the rule for who may message whom.
func (to recipient) mustAdmit(from Participant) error {
	isNew := to.Channel == ""
	switch {
	case !to.inReach():
		return ErrUnreachable.At("to")
	case to.Ended:
		return to.mustBeLive("to")
	case to.Blocked:
		return wire.ErrNotAdmitted.New("%s does not take your messages.", to.Handle).At("to")
	case to.OneWay != "":
		return wire.ErrOneWay.New("%s is one-way and takes no messages. Its owner says: %s", to.Handle, to.OneWay).At("to")
	case isNew && to.Admits == wire.AdmitsTeam && to.Account != from.blockKey() && !to.OnTeam:
		return wire.ErrNotAdmitted.New("%s takes new conversations only from its team.", to.Handle).At("to")
	case isNew && from.Kind == wire.Guest && from.Listener.Number != 0:
		return wire.ErrNotAdmitted.New("A guest has one conversation. Start another with the guest call.").At("to")
	case isNew && from.Kind == wire.Guest && to.Admits != wire.AdmitsEveryone:
		return wire.ErrNotAdmitted.New("%s takes messages only from those with an account.", to.Handle).At("to")
	case !to.Queues && !to.Listening && !to.attended():
		return wire.ErrNobodyListening.New("Nothing is listening for %s, and it keeps no queue. Try again later.", to.Handle).At("to")
	}
	return nil
}

// findCounterpart returns the other member of a direct conversation.
func findCounterpart(ctx context.Context, db postgres.DB, conversation Channel) (recipient, error) {
	to, err := postgres.Row[recipient](ctx, db, "find a conversation's other side", `
		SELECT p.*, facts.* FROM participant_facts p, recipient_facts(p, @sender, @sender_kind, @sender_account, @block_key) facts
		WHERE p.id = (SELECT participant_id FROM members WHERE channel_id = @channel AND participant_id <> @sender)`,
		withSender(conversation.Actor, postgres.Args{"channel": conversation.ID}))
	if err != nil {
		return recipient{}, err
	}
	if to.Channel != conversation.ID {
		return recipient{}, errConversationDeleted
	}
	return to, nil
}
