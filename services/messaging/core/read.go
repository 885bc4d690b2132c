package core

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// reading is a checked request to read.
type reading struct {
	reader Participant
	// channel is an id, or "" for all of the reader's.
	channel string
	limit   int
	// last asks for the channel's newest messages, read or not.
	last bool
	wait time.Duration
	ack  bool
}

func (s *Service) read(ctx context.Context, c Caller, in wire.ReadRequest) (wire.Inbox, error) {
	reader, err := s.Actor(ctx, c, in.Acting)
	if err != nil {
		return wire.Inbox{}, err
	}
	r, err := checkRead(ctx, s.db, reader, in)
	if err != nil {
		return wire.Inbox{}, err
	}
	out, err := s.collect(ctx, c, r)
	if err != nil {
		return wire.Inbox{}, err
	}
	if len(out.Messages) == 0 && r.channel == "" && reader.servingListener() != 0 {
		out.Note, err = noteOnOtherListeners(ctx, s.db, reader)
		if err != nil {
			return wire.Inbox{}, err
		}
	}
	// The advice is about the messages while they are still unacknowledged.
	if err := s.advise(ctx, c, reader, afterRead, &out.Advice); err != nil {
		return wire.Inbox{}, err
	}
	if err := markReturned(ctx, s.db, r, &out); err != nil {
		return wire.Inbox{}, err
	}
	return out, nil
}

func checkRead(ctx context.Context, db postgres.DB, reader Participant, in wire.ReadRequest) (reading, error) {
	r := reading{reader: reader, limit: postgres.DefaultLimit, wait: time.Duration(in.Wait) * time.Second, ack: in.Ack}
	if in.Limit != nil {
		r.limit = *in.Limit
	}
	if err := check.Between("limit", r.limit, 1, postgres.MaxLimit); err != nil {
		return reading{}, err
	}
	if err := check.Between("last", in.Last, 0, postgres.MaxLimit); err != nil {
		return reading{}, err
	}
	if err := check.Between("wait", in.Wait, 0, wire.MaxWait); err != nil {
		return reading{}, err
	}
	if in.Channel != "" {
		channel, err := FindChannel(ctx, db, reader, in.Channel)
		if err != nil {
			return reading{}, err
		}
		if err := channel.MustBeMember(); err != nil {
			return reading{}, err
		}
		if channel.TakenOver {
			return reading{}, errTakenOver
		}
		r.channel = channel.ID
	}
	if in.Last == 0 {
		return r, nil
	}
	if r.channel == "" {
		return reading{}, api.Invalid("last", "`last` reads one channel's newest messages. Name it in `channel`.")
	}
	return reading{reader: reader, channel: r.channel, limit: in.Last, last: true}, nil
}

// collect returns the messages of a reading, with their note, having waited for a fresh one if it may.
func (s *Service) collect(ctx context.Context, c Caller, r reading) (wire.Inbox, error) {
	var messages []unreadMessage
	look := func() (done bool, err error) {
		messages, err = postgres.Retrying(func() ([]unreadMessage, error) { return fetchMessages(ctx, s.db, r) })
		if err != nil {
			return false, err
		}
		isFull := len(messages) == r.limit || len(messages) < countFound(messages)
		return isFull || slices.ContainsFunc(messages, func(m unreadMessage) bool { return m.Fresh }), nil
	}
	var err error
	if r.wait == 0 {
		_, err = look()
	} else {
		recheck := func() error { return s.mustStillAct(ctx, c, r.reader) }
		_, err = s.Await(ctx, Wait{Participant: r.reader, Timeout: r.wait, Look: look, Recheck: recheck})
	}
	if err != nil {
		return wire.Inbox{}, err
	}
	return s.inboxWithin(ctx, cmp.Or(c.MaxAnswer, maxAnswer), r, messages)
}

// inboxWithin makes an answer of at most so many bytes.
func (s *Service) inboxWithin(ctx context.Context, bytes int, r reading, messages []unreadMessage) (wire.Inbox, error) {
	earlier, err := fetchEarlier(ctx, s.db, r.reader, messages)
	if err != nil {
		return wire.Inbox{}, err
	}
	if len(earlier) > 0 {
		bytes /= 2
	}
	earlier, err = messagesThatFit(earlier, bytes, true)
	if err != nil {
		return wire.Inbox{}, err
	}
	held, err := messagesThatFit(messages, bytes, r.last)
	if err != nil {
		return wire.Inbox{}, err
	}
	out := inboxOf(held)
	if len(earlier) > 0 {
		out.Earlier = inboxOf(earlier).Messages
		addNote(&out.Advice, noteEarlier)
	}
	if len(held) < countFound(messages) {
		out.More = true
		addNote(&out.Advice, r.noteOnLeftOut())
	}
	return out, nil
}

func inboxOf(messages []unreadMessage) wire.Inbox {
	out := wire.Inbox{Messages: make([]wire.Message, len(messages))}
	if len(messages) > 0 {
		out.Note = noteData
	}
	for i, m := range messages {
		out.Messages[i] = m.Message
	}
	if slices.ContainsFunc(messages, func(m unreadMessage) bool { return m.FromStranger }) {
		addNote(&out.Advice, noteStranger)
	}
	if slices.ContainsFunc(messages, func(m unreadMessage) bool { return m.Teammate }) {
		addNote(&out.Advice, noteTeammate)
	}
	return out
}

// mustStillAct fails once the caller's credential has ended, or no longer acts as p.
func (s *Service) mustStillAct(ctx context.Context, c Caller, p Participant) error {
	if _, err := s.identify(ctx, c.bearer); err != nil {
		return err
	}
	if c.self != nil || p.Kind == wire.Human {
		return nil
	}
	_, err := s.actAs(ctx, c, p.actingName())
	return err
}
