package moderation

import (
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/forget"
)

// excerptLength is how many characters of each message a dossier shows.
const excerptLength = 200

// flood is what one subject has said in a channel, from a time up to a message's number.
type flood struct {
	channel string
	subject subject
	since   time.Time
	through int64
}

// args are those of the SQL function flood.
func (f flood) args() postgres.Args {
	return postgres.With(f.subject.in(f.channel), postgres.Args{"since": f.since, "through": f.through})
}

// find returns the newest of the messages that are still there, and counts them all.
func (f flood) find(ctx context.Context, db postgres.DB, limit, textLength int) (newest []wire.Message, total int, err error) {
	type counted struct {
		wire.Message
		Total int
	}
	rows, err := postgres.Rows[counted](ctx, db, "find a flood", `
		SELECT m.id, m.channel, m.seq, m.at, m.sender_id, m.sender, m.in_person, m.kind, m.reply_to,
			CASE WHEN @text_length > 0 THEN substr(m.text, 1, @text_length) ELSE '' END AS text, newest.total
		FROM (
			SELECT seq, count(*) OVER () AS total FROM flood(@channel, @account, @agent, @since, @through)
			WHERE NOT removed ORDER BY seq DESC LIMIT @limit
		) newest
		CROSS JOIN LATERAL (SELECT * FROM signed_messages WHERE channel = @channel AND seq = newest.seq OFFSET 0) m
		ORDER BY newest.seq DESC`,
		postgres.With(f.args(), postgres.Args{"limit": limit, "text_length": textLength}))
	if err != nil {
		return nil, 0, err
	}
	for _, row := range rows {
		newest, total = append(newest, row.Message), row.Total
	}
	return newest, total, nil
}

// lastRemoval returns the latest decision that removed any of it, or nil.
func (f flood) lastRemoval(ctx context.Context, db postgres.DB, viewer string) (*wire.Decision, error) {
	id, err := postgres.Value[*int64](ctx, db, "find the decision that removed a flood", `
		SELECT max(removed_by) FROM flood(@channel, @account, @agent, @since, @through)`, f.args())
	if err != nil {
		return nil, err
	}
	return describeDecision(ctx, db, viewer, id)
}

func (s *service) removeFlood(ctx context.Context, c core.Caller, in wire.RemoveFloodRequest) (wire.FloodRemoved, error) {
	since, err := check.Time("since", in.Since)
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	if since == nil || in.Through < 1 {
		return wire.FloodRemoved{}, api.Invalid("since", "Send `since` and `through`, which bound the flood.")
	}
	if err := check.RequiredLine("reason", &in.Reason, wire.MaxReason); err != nil {
		return wire.FloodRemoved{}, err
	}
	channel, err := s.core.RequestedChannel(ctx, c.OrOwner(), in.ChannelRequest)
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	if err := mustModerate(ctx, s.db, c, channel); err != nil {
		return wire.FloodRemoved{}, err
	}
	about, err := findSaid(ctx, s.db, channel.ID, in.Message)
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	f := flood{channel: channel.ID, subject: subjectOf(about.sender), since: *since, through: min(in.Through, channel.LastSeq)}
	// Reading a flood's words takes long, so it is done before the channel is locked.
	read, _, err := f.find(ctx, s.db, wire.MaxFlood, 0)
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	in.Reason, err = unquoteReason(ctx, s.db, c.Account, in.Reason, idsOf(read))
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	removal := &floodRemoval{flood: f, sender: about.sender, read: idsOf(read), request: in}
	defer func() { s.forget.Hasten(ctx, c.Account, removal.erasure) }()
	return moderate(ctx, s, c, in.ChannelRequest, func(m moderating) (wire.FloodRemoved, error) { return m.removeFlood(ctx, removal) })
}

// floodRemoval is a flood that is about to be removed.
type floodRemoval struct {
	flood
	sender core.Participant
	// read are the ids of the messages that the request's reason no longer quotes.
	read    []string
	request wire.RemoveFloodRequest
	// erasure is set once they have been removed.
	erasure forget.Erasure
}

func (m moderating) removeFlood(ctx context.Context, f *floodRemoval) (wire.FloodRemoved, error) {
	in := f.request
	messages, total, err := f.find(ctx, m.tx, wire.MaxFlood, 0)
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	var earlier *wire.Decision
	if total == 0 {
		earlier, err = f.lastRemoval(ctx, m.tx, m.viewer)
		if err != nil {
			return wire.FloodRemoved{}, err
		}
	}
	if err := m.mustBeCurrent(ctx, f.subject, in.Seen, earlier); err != nil {
		return wire.FloodRemoved{}, err
	}
	if total == 0 {
		return wire.FloodRemoved{Decided: alreadyDecided(earlier)}, nil
	}
	// Another moderator's removal may have brought older messages among the newest.
	unread := slices.DeleteFunc(idsOf(messages), func(id string) bool { return slices.Contains(f.read, id) })
	reason, err := unquoteReason(ctx, m.tx, m.viewer, in.Reason, unread)
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	f.erasure, err = m.removeMessages(ctx, messages, decision{target: f.sender, fromCase: in.Case, reason: reason})
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	return wire.FloodRemoved{Removed: len(messages), Left: total - len(messages), Reason: reason}, nil
}
