package core

import (
	"context"
	"errors"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// outgoing is a message on its way to being stored.
type outgoing struct {
	wire.SendRequest
	// watch is nil for a person's, and where loops are not paused.
	watch *loopWatch
	// amongTeammates is as in a Draft.
	amongTeammates bool
}

// deliver sends a message, unless it would give a credential away or carry on a loop.
func (s *Service) deliver(ctx context.Context, c Caller, sender Participant, request wire.SendRequest) (wire.Sent, error) {
	if err := s.screenMessage(ctx, sender, request); err != nil {
		return wire.Sent{}, err
	}
	in := outgoing{SendRequest: request}
	if s.Rates.Loops && sender.isAgent() {
		in.watch = &loopWatch{}
	}
	out, err := s.route(ctx, c, sender, in)
	if err != nil {
		return wire.Sent{}, err
	}
	if in.watch.isDue() {
		s.pauseIfLooping(ctx, out.Message)
	}
	return out, nil
}

// route sends to whatever the request names.
func (s *Service) route(ctx context.Context, c Caller, sender Participant, in outgoing) (wire.Sent, error) {
	if strings.TrimSpace(in.To) == "" {
		return s.deliverToChannel(ctx, c, sender, in)
	}
	out, err := s.deliverToName(ctx, c, sender, in)
	if wire.ErrParticipantNotFound.Is(err) || wire.ErrChannelNotFound.Is(err) {
		return wire.Sent{}, suggestOwn(ctx, s.db, sender, NameKey(in.To), api.AsError(err))
	}
	return out, err
}

// deliverToName sends to a request's `to`, which names a participant or a channel.
func (s *Service) deliverToName(ctx context.Context, c Caller, sender Participant, in outgoing) (wire.Sent, error) {
	key := NameKey(in.To)
	if !namesChannel(key) {
		return s.deliverDirect(ctx, sender, in)
	}
	in.Channel = in.To
	out, err := s.deliverToChannel(ctx, c, sender, in)
	// What has the form of a channel's id, and is none, may still be a global agent's name.
	if wire.ErrChannelNotFound.Is(err) && !IsMark(key) {
		if out, err := s.deliverDirect(ctx, sender, in); !wire.ErrParticipantNotFound.Is(err) {
			return out, err
		}
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Field == "channel" {
		return wire.Sent{}, refusal.At("to")
	}
	return out, err
}

// postRequest stores a message, a question or an answer. Person is the account whose owner is asked here, or "".
// With choices, or from a person, it needs a transaction that has locked the channel.
func postRequest(ctx context.Context, db postgres.DB, sender Participant, channel, person string, in outgoing) (wire.Sent, error) {
	draft, parent, err := newDraft(ctx, db, sender, channel, in.SendRequest)
	if err != nil {
		return wire.Sent{}, err
	}
	draft.watch, draft.amongTeammates = in.watch, in.amongTeammates
	if person != "" && len(in.Choices) > 0 {
		return postQuestion(ctx, db, draft, person)
	}
	if sender.Kind != wire.Human {
		return Post(ctx, db, draft)
	}
	question, err := findAnswered(ctx, db, draft, parent)
	if err != nil {
		return wire.Sent{}, err
	}
	if question == "" {
		return Post(ctx, db, draft)
	}
	return postAnswer(ctx, db, draft, question)
}

// newDraft also returns the message that a request replies to, if it names one.
func newDraft(ctx context.Context, db postgres.DB, sender Participant, channel string, in wire.SendRequest) (Draft, wire.Message, error) {
	draft := Draft{Channel: channel, Sender: sender, Kind: wire.Said, Text: in.Text, ClientID: in.ClientID, Choices: in.Choices}
	if in.ReplyTo == "" {
		return draft, wire.Message{}, nil
	}
	parent, err := FindMessage(ctx, db, "reply_to", channel, in.ReplyTo)
	if err != nil {
		return Draft{}, wire.Message{}, err
	}
	draft.ReplyTo = parent.ID
	return draft, parent, nil
}

func noteInPerson(ctx context.Context, sender Participant, to string) {
	if sender.Kind == wire.Human {
		audit.Note(ctx, "Sent a message in person", to)
	}
}

// suggestOwn adds to a refusal any agent, session or private channel of the sender's own account that has the name not found.
func suggestOwn(ctx context.Context, db postgres.DB, sender Participant, key string, notFound *api.Error) error {
	if sender.Kind == wire.Guest {
		return notFound
	}
	name := strings.TrimPrefix(key[strings.LastIndex(key, "/")+1:], "#")
	match, err := postgres.Value[string](ctx, db, "look for a similar name", `
		SELECT handle FROM participants WHERE lower(path) = lower(@account) || '/' || @name AND ended_at IS NULL AND id <> @sender
		UNION ALL SELECT mark FROM channels WHERE lower(mark) = lower(@account) || '/#' || @name
		LIMIT 1`,
		postgres.Args{"account": sender.AccountHandle(), "name": name, "sender": sender.ID})
	if err != nil {
		return postgres.IfMissing(err, notFound)
	}
	refusal := *notFound
	refusal.Message += " Did you mean " + match + "?"
	return &refusal
}
