package core

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const loopPrefix = "loop_"

// pausedSide is a side of a loop as it is stored.
type pausedSide struct {
	Channel     string `json:"channel"`
	Participant string `json:"participant"`
	Account     string `json:"account"`
	// Spared leaves it running.
	Spared bool `json:"spared"`
}

func (l foundLoop) toPause() []pausedSide {
	sides := make([]pausedSide, len(l.sides))
	mixed := !l.isOneAccount()
	for i, side := range l.sides {
		spared := mixed && (l.staysInAccount(side) || l.isFeed(side))
		sides[i] = pausedSide{Channel: side.Channel, Participant: side.Sender, Account: side.Account, Spared: spared}
	}
	return sides
}

// staysInAccount reports whether a ring's step is between two of one account. A ring through several stops without it,
// and it may serve others too.
func (l foundLoop) staysInAccount(side loopSide) bool {
	return slices.ContainsFunc(l.sides, func(other loopSide) bool { return other.Sender == side.To && other.Account == side.Account })
}

// isFeed reports whether a side only posts in a public channel, so that a stranger cannot have it paused by answering each post.
func (l foundLoop) isFeed(side loopSide) bool {
	othersRead := slices.ContainsFunc(l.sides, func(other loopSide) bool { return other.HasRead })
	return side.Public && !side.HasRead && (side.HasRole || othersRead)
}

// pauseLoop pauses each side that has no allowance, starts their counts again, and tells their owners.
func pauseLoop(ctx context.Context, db *pgxpool.Pool, loop foundLoop) error {
	sides := loop.toPause()
	return postgres.Tx(ctx, db, func(tx pgx.Tx) error {
		if err := lockLoops(ctx, tx); err != nil {
			return err
		}
		spent, err := postgres.Affected(ctx, tx, "spend a loop's turns", `
			UPDATE turns t SET taken = 0 FROM json_to_recordset(@sides) AS side (channel text, participant text)
			WHERE t.channel_id = side.channel AND t.sender_id = side.participant AND is_regular(t, '-infinity')`,
			postgres.Args{"sides": sides})
		if err != nil {
			return err
		}
		// Another send has found the same loop, or a person has written.
		if spent == 0 {
			return nil
		}
		id, accounts, err := insertLoop(ctx, tx, sides)
		if err != nil {
			return err
		}
		return tellOfLoop(ctx, tx, id, accounts)
	})
}

// lockLoops has pauses, resumptions and allowances take turns. They are rare, and a loop has no one row to lock.
func lockLoops(ctx context.Context, tx pgx.Tx) error {
	return postgres.Exec(ctx, tx, "wait for other changes to loops", `SELECT take_turn('loops')`, nil)
}

// insertLoop returns the loop's id, and the accounts that have one paused by it. If a side is paused already, the rest join its loop.
func insertLoop(ctx context.Context, tx pgx.Tx, sides []pausedSide) (id string, accounts []string, err error) {
	id, err = postgres.Value[string](ctx, tx, "look for a loop to join", `
		SELECT coalesce(min(s.loop_id), '') FROM json_to_recordset(@sides) AS side (channel text, participant text)
		JOIN loop_sides s ON s.channel_id = side.channel AND s.participant_id = side.participant AND s.paused`,
		postgres.Args{"sides": sides})
	if err != nil {
		return "", nil, err
	}
	id = cmp.Or(id, secret.NewID(loopPrefix))
	accounts, err = postgres.Values[string](ctx, tx, "pause a loop", `
		WITH side AS (
			SELECT *, NOT spared
				AND NOT EXISTS (SELECT FROM loop_allowances WHERE account_id = account AND channel_id = channel)
				AND NOT EXISTS (SELECT FROM loop_sides WHERE channel_id = channel AND participant_id = participant AND paused) AS pause
			FROM json_to_recordset(@sides) AS side (channel text, participant text, account text, spared boolean)
		), stored AS (
			INSERT INTO loop_sides (loop_id, channel_id, participant_id, account_id, paused, after_seq)
			SELECT @id, channel, participant, account, pause, c.last_seq FROM side JOIN channels c ON c.id = channel
			WHERE EXISTS (SELECT FROM side WHERE pause) OR EXISTS (SELECT FROM loop_sides WHERE loop_id = @id)
			ON CONFLICT (loop_id, channel_id, participant_id) DO UPDATE SET paused = true, at = now(), after_seq = excluded.after_seq
				WHERE excluded.paused
			RETURNING account_id, paused
		)
		SELECT DISTINCT account_id FROM stored WHERE paused`,
		postgres.Args{"id": id, "sides": sides})
	return id, accounts, err
}

// tellOfLoop raises each owner's item. It is a stranger's if one of their own talked with strangers alone.
func tellOfLoop(ctx context.Context, tx pgx.Tx, id string, accounts []string) error {
	err := postgres.Exec(ctx, tx, "put a loop in its owners' inboxes", `
		SELECT inbox_raise(account, 'loop', @id, @id, true, (
			SELECT count(*) FILTER (WHERE NOT side.stranger) = 1
			FROM loop_sides s, LATERAL (SELECT stranger FROM is_stranger(s.participant_id, account) OFFSET 0) side WHERE s.loop_id = @id))
		FROM unnest(@accounts::text[]) account`,
		postgres.Args{"id": id, "accounts": accounts})
	if err != nil {
		return err
	}
	channels, err := postgres.Values[string](ctx, tx, "list a loop's channels", `
		SELECT DISTINCT channel_id FROM loop_sides WHERE loop_id = @id AND paused`,
		postgres.Args{"id": id})
	if err != nil {
		return err
	}
	return announceLoops(ctx, tx, channels)
}

// announceLoops updates the open pages of the channels in which a pause has begun or ended.
func announceLoops(ctx context.Context, tx pgx.Tx, channels []string) error {
	return postgres.Exec(ctx, tx, "announce a change to a loop", `
		SELECT notify_account(account_id, 'message', channel_id), notify_account(account_id, 'loop', channel_id)
		FROM readers WHERE channel_id = ANY (@channels) AND until_seq IS NULL`,
		postgres.Args{"channels": channels})
}
