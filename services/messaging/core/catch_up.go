package core

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// A send only queues its message. All that is derived from messages follows in batches, so that a send pays for none of it.
const (
	catchUpInterval = 500 * time.Millisecond
	// A batch is bounded in rows and in bytes.
	catchUpRows, catchUpBytes = 4000, 512 << 10
	// activitySlot divides every time zone's days evenly.
	activitySlot = 15 * time.Minute
)

// queuedMessage is a new message. Only a direct one has a recipient.
type queuedMessage struct {
	search.Location
	ID, Text                    string
	Choices                     []string
	Sender, SenderAccount       string
	Recipient, RecipientAccount string
	Kind                        wire.MessageKind
	// IsNew is false for one that has been removed, or is only indexed again.
	IsNew, Question bool
	// ToPerson says that the recipient is a person, or has been taken over by one.
	ToPerson bool
	// RepliesToPerson is the handle of the person, if any, whose message it answers.
	RepliesToPerson string
}

// accounts are those whose direct message it is, or for a channel's the sender's.
func (m queuedMessage) accounts() []string {
	if m.Recipient == "" || m.RecipientAccount == m.SenderAccount {
		return []string{m.SenderAccount}
	}
	return []string{m.SenderAccount, m.RecipientAccount}
}

func (m queuedMessage) searchable() search.Message {
	scopes := []string{m.Channel}
	if m.Recipient != "" {
		scopes = m.accounts()
	}
	return search.Message{Location: m.Location, Scopes: scopes, Text: m.Text, Sender: m.Sender, Recipient: m.Recipient}
}

// CatchUp brings the search index, the activity counts, the news and the inboxes up to date with every message sent before it.
func (s *Service) CatchUp(ctx context.Context) error {
	return s.Space.Indexing(func() error { return s.emptyQueue(ctx) })
}

func (s *Service) emptyQueue(ctx context.Context) error {
	newest, err := postgres.Value[int64](ctx, s.db, "look for unindexed messages", `
		SELECT coalesce(max(id), 0) FROM unindexed_messages`, nil)
	if err != nil {
		return err
	}
	for more := newest > 0; more; {
		more, err = postgres.InTx(ctx, s.db, func(tx pgx.Tx) (bool, error) { return catchUpOnce(ctx, tx, newest) })
		if err != nil {
			return err
		}
	}
	return nil
}

// catchUpOnce does one batch of the queue up to an id, and reports whether there was one.
func catchUpOnce(ctx context.Context, tx pgx.Tx, through int64) (bool, error) {
	if err := search.Lock(ctx, tx); err != nil {
		return false, err
	}
	batch, err := takeQueued(ctx, tx, through)
	if err != nil {
		return false, err
	}
	if len(batch) == 0 {
		return false, nil
	}
	// A batch that is lost in a crash is simply done again.
	if err := postgres.Exec(ctx, tx, "skip the wait for the disk", `SET LOCAL synchronous_commit = off`, nil); err != nil {
		return false, err
	}
	searchable := make([]search.Message, len(batch))
	for i, m := range batch {
		searchable[i] = m.searchable()
	}
	if err := search.Add(ctx, tx, searchable); err != nil {
		return false, err
	}
	if err := addDailyCounts(ctx, tx, batch); err != nil {
		return false, err
	}
	if err := addNews(ctx, tx, batch); err != nil {
		return false, err
	}
	if err := addAddressed(ctx, tx, batch); err != nil {
		return false, err
	}
	if err := notifyTeams(ctx, tx, batch); err != nil {
		return false, err
	}
	if err := flagSecrets(ctx, tx, batch); err != nil {
		return false, err
	}
	return true, addActivity(ctx, tx, batch)
}

func takeQueued(ctx context.Context, tx pgx.Tx, through int64) ([]queuedMessage, error) {
	return postgres.Rows[queuedMessage](ctx, tx, "take unindexed messages", `
		WITH batch AS MATERIALIZED (
			SELECT * FROM (
				SELECT queued.id AS queue_id, queued.is_new, m.*, sum(octet_length(m.text)) OVER (ORDER BY queued.id) AS bytes
				FROM (SELECT * FROM unindexed_messages WHERE id <= @through ORDER BY id LIMIT @rows) queued
				CROSS JOIN LATERAL (
					SELECT id, channel_id, seq, at, text, choices, removed, sender_id, kind, reply_to, question FROM messages
					WHERE channel_id = queued.channel_id AND seq = queued.seq OFFSET 0
				) m
			) sized WHERE bytes <= @bytes
		), taken AS (
			DELETE FROM unindexed_messages WHERE id = ANY (ARRAY(SELECT queue_id FROM batch))
		)
		SELECT m.id, m.channel_id AS channel, m.seq, m.at, m.choices, CASE WHEN m.removed THEN '' ELSE m.text END AS text,
			m.sender_id AS sender, (SELECT account_id FROM participants WHERE id = m.sender_id) AS sender_account,
			coalesce(recipient.participant_id, '') AS recipient, coalesce(recipient.account_id, '') AS recipient_account,
			m.kind, m.question, m.is_new AND NOT m.removed AS is_new, coalesce(recipient.is_person, false) AS to_person,
			CASE WHEN m.reply_to IS NULL THEN '' ELSE coalesce((
				SELECT handle FROM participants WHERE id = (SELECT sender_id FROM messages WHERE id = m.reply_to) AND kind = 'human'
			), '') END AS replies_to_person
		FROM batch m LEFT JOIN LATERAL (
			SELECT participant_id, account_id,
				taken_over_until IS NOT NULL OR (SELECT kind FROM participants WHERE id = participant_id) = 'human' AS is_person
			FROM members
			WHERE channel_id = m.channel_id AND participant_id <> m.sender_id
				AND (SELECT kind FROM channels WHERE id = m.channel_id) = 'direct'
			OFFSET 0
		) recipient ON true
		ORDER BY m.queue_id`,
		postgres.Args{"through": through, "rows": catchUpRows, "bytes": catchUpBytes})
}

// Reindex derives the search index and the activity counts afresh from every message, for when their times have been changed.
func (s *Service) Reindex(ctx context.Context) error {
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if err := search.Lock(ctx, tx); err != nil {
			return err
		}
		if err := search.Clear(ctx, tx); err != nil {
			return err
		}
		return postgres.Exec(ctx, tx, "queue every message again", `
			TRUNCATE activity, daily_counts;
			WITH waiting AS (DELETE FROM unindexed_messages RETURNING *)
			INSERT INTO unindexed_messages (channel_id, seq, is_new)
			SELECT channel_id, seq, (channel_id, seq) IN (SELECT channel_id, seq FROM waiting WHERE is_new) FROM messages ORDER BY at`, nil)
	})
	if err != nil {
		return err
	}
	return s.CatchUp(ctx)
}
