package messaging

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// flood is what one subject has said in a channel, from a time up to a message's number.
type flood struct {
	channel string
	subject subject
	since   time.Time
	through int64
}

// floodSQL picks a flood's messages m, removed or not. It takes flood.args from $2.
var floodSQL = ` FROM messages m` + withSender + `
	WHERE m.channel_id = $2 AND m.kind = 'message' AND m.seq BETWEEN (SELECT first_seq_at($2, $5)) AND $6
		AND s.account_id = $3 AND ` + ofSubjectSQL("s.id", "$3", "$4")

func (f flood) args() []any {
	return []any{f.channel, f.subject.account, f.subject.agent, f.since, f.through}
}

// find returns the newest of the messages that are still there, and counts them all.
func (f flood) find(ctx context.Context, db postgres.DB, columns string, limit int) (newest []wire.Message, total int, err error) {
	newest, err = postgres.Collect(ctx, db, func(m *wire.Message) []any { return append(messageTargets(m), &total) },
		`SELECT `+columns+`, count(*) OVER ()`+floodSQL+` AND NOT m.removed ORDER BY m.seq DESC LIMIT $1`, append([]any{limit}, f.args()...)...)
	if err != nil {
		return nil, 0, fmt.Errorf("find a flood: %w", err)
	}
	return newest, total, nil
}

// lastRemoval returns the latest decision that removed any of it, or nil.
func (f flood) lastRemoval(ctx context.Context, db postgres.DB, c caller) (*wire.Decision, error) {
	return findDecision(ctx, db, c, `SELECT max(m.removed_by)`+floodSQL, f.args()...)
}

func (s *Service) removeFlood(ctx context.Context, c caller, in wire.RemoveFloodRequest) (out wire.FloodRemoved, err error) {
	since, err := check.Time("since", in.Since)
	if err != nil {
		return out, err
	}
	if since == nil || in.Through < 1 {
		return out, api.Invalid("since", "Send `since` and `through`, which bound the flood.")
	}
	if err := check.RequiredLine("reason", &in.Reason, wire.MaxReason); err != nil {
		return out, err
	}
	err = s.moderate(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		_, sender, err := findSaid(ctx, tx, p, in.Message)
		if err != nil {
			return err
		}
		f := flood{channel: p.ID, subject: sender.subject(), since: *since, through: in.Through}
		messages, total, err := f.find(ctx, tx, messageColumns, wire.MaxFlood)
		if err != nil {
			return err
		}
		var earlier *wire.Decision
		if total == 0 {
			if earlier, err = f.lastRemoval(ctx, tx, c); err != nil {
				return err
			}
		}
		if err := mustBeCurrent(ctx, tx, c, p, f.subject, in.Seen, earlier); err != nil {
			return err
		}
		out = wire.FloodRemoved{Removed: len(messages), Left: total - len(messages)}
		if total == 0 {
			out.Decided = alreadyDecided(earlier)
			return nil
		}
		if out.Reason, err = unquoteReason(ctx, tx, c, in.Reason, messages...); err != nil {
			return err
		}
		return removeAll(ctx, tx, p, messages, ruling{target: sender, from: in.Case, reason: out.Reason})
	})
	return out, err
}
