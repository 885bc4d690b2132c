package moderation

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// How many characters of each message's text to read.
const (
	excerptLength = 200
	wholeText     = wire.MaxText
)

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
			substr(m.text, 1, @text_length) AS text, newest.total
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
	return moderate(ctx, s, c, in.ChannelRequest, func(m moderating) (wire.FloodRemoved, error) { return m.removeFlood(ctx, in, *since) })
}

func (m moderating) removeFlood(ctx context.Context, in wire.RemoveFloodRequest, since time.Time) (wire.FloodRemoved, error) {
	about, err := findSaid(ctx, m.tx, m.channel.ID, in.Message)
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	f := flood{channel: m.channel.ID, subject: subjectOf(about.sender), since: since, through: in.Through}
	messages, total, err := f.find(ctx, m.tx, wire.MaxFlood, wholeText)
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
	reason, err := m.removeMessages(ctx, messages, decision{target: about.sender, fromCase: in.Case, reason: in.Reason})
	if err != nil {
		return wire.FloodRemoved{}, err
	}
	return wire.FloodRemoved{Removed: len(messages), Left: total - len(messages), Reason: reason}, nil
}
