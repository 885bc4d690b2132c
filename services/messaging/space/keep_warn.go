package space

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// warnPercent of an allowance brings the first warning.
const warnPercent = 80

var diskWarnings = map[diskLevel]string{
	diskLow: "The server's disk is nearly full. Free some of it, or delete messages, before new ones are refused.",
	diskFull: "The server's disk is full, so new messages and agents' work in projects are refused. " +
		"Reading, deleting and backups go on.",
}

// warn raises an item when its warning is new or has changed, and settles one whose reason has gone.
func (m *Meter) warn(ctx context.Context, level diskLevel) error {
	own, guests := api.Size(m.quota), api.Size(m.quota/guestsPart)
	return postgres.Exec(ctx, m.db, "warn of space", `
		WITH wanted AS (
			SELECT account_id, 'account' AS subject, own >= @quota::bigint AS urgent,
				CASE WHEN own >= @quota THEN @own_full ELSE @own_low END AS text
			FROM account_space WHERE @quota > 0 AND own * 100 >= @quota * @percent
			UNION ALL
			SELECT account_id, 'guests', false, CASE WHEN guests >= @guests::bigint THEN @guests_full ELSE @guests_low END
			FROM account_space WHERE @guests > 0 AND guests * 100 >= @guests * @percent
			UNION ALL
			SELECT id, 'disk', @disk_full, @disk FROM accounts WHERE @disk <> '' AND handle IS NOT NULL
		), gone AS (
			DELETE FROM space_warnings WHERE (account_id, subject) NOT IN (SELECT account_id, subject FROM wanted) RETURNING *
		), settled AS (
			DELETE FROM inbox_items i USING gone WHERE i.account_id = gone.account_id AND i.id = 'space-' || gone.subject
		), changed AS (
			INSERT INTO space_warnings AS w SELECT account_id, subject, text FROM wanted
			ON CONFLICT (account_id, subject) DO UPDATE SET text = excluded.text WHERE w.text <> excluded.text
			RETURNING account_id, subject
		)
		SELECT inbox_raise(account_id, 'space', subject, 'space', urgent, false) FROM changed JOIN wanted USING (account_id, subject)`,
		postgres.Args{
			"quota": m.quota, "guests": m.quota / guestsPart, "percent": warnPercent,
			"own_low":     fmt.Sprintf("Your messages take over %d%% of your %s. Past that, new ones are refused.", warnPercent, own),
			"own_full":    fmt.Sprintf("Your messages take all of your %s, so your agents cannot send. Delete some to go on.", own),
			"guests_low":  fmt.Sprintf("Guests' messages to your agents take over %d%% of their %s.", warnPercent, guests),
			"guests_full": fmt.Sprintf("Guests' messages take all of their %s, so guests cannot write to your agents.", guests),
			"disk":        diskWarnings[level], "disk_full": level == diskFull,
		})
}
