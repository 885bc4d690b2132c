package browse

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// describeMatches reads the first of some matches, as many as fit in a page, and says how many that is.
// It leaves out any that the index has yet to lose: one that is erased, or whose conversation is deleted.
func describeMatches(ctx context.Context, db postgres.DB, account string, matches []search.Location) ([]wire.Found, int, error) {
	if len(matches) == 0 {
		return []wire.Found{}, 0, nil
	}
	channels, seqs := make([]string, len(matches)), make([]int64, len(matches))
	for i, match := range matches {
		channels[i], seqs[i] = match.Channel, match.Seq
	}
	type sized struct {
		wire.Found
		Position  int
		LastShown int
	}
	rows, err := postgres.Rows[sized](ctx, db, "read the messages found", `
		SELECT id, channel, seq, at, sender_id, sender, kind, text, reply_to, removed, reported, choices, question, answer, in_person,
			(SELECT mark FROM channel_details WHERE id = channel) AS mark, position, last_shown
		FROM (
			SELECT m.*, position, max(position) OVER () AS last_shown, sum(octet_length(m.text)) OVER (ORDER BY position) AS bytes
			FROM unnest(@channels::text[], @seqs::bigint[]) WITH ORDINALITY AS wanted (channel, seq, position)
			CROSS JOIN LATERAL (SELECT * FROM signed_messages WHERE channel = wanted.channel AND seq = wanted.seq OFFSET 0) m
			WHERE NOT m.removed AND EXISTS (SELECT FROM readers WHERE channel_id = m.channel AND account_id = @account OFFSET 0)
		) shown
		WHERE bytes <= @bytes ORDER BY position`,
		postgres.Args{"account": account, "channels": channels, "seqs": seqs, "bytes": wire.MaxPageText})
	if err != nil {
		return nil, 0, err
	}
	found, fitting := make([]wire.Found, len(rows)), len(matches)
	for i, row := range rows {
		found[i] = row.Found
	}
	if last := len(rows) - 1; last >= 0 && rows[last].Position < rows[last].LastShown {
		fitting = rows[last].Position
	}
	return found, fitting, addParties(ctx, db, account, found)
}

func addParties(ctx context.Context, db postgres.DB, account string, found []wire.Found) error {
	var direct []string
	for _, message := range found {
		if message.Mark == "" {
			direct = append(direct, message.Channel)
		}
	}
	if len(direct) == 0 {
		return nil
	}
	batch := &pgx.Batch{}
	queued := queueSides(batch, account, direct)
	if err := postgres.Send(ctx, db, "describe the conversations found", batch); err != nil {
		return err
	}
	sides := queued.byChannel()
	for i := range found {
		found[i].Parties = sides[found[i].Channel]
	}
	return nil
}
