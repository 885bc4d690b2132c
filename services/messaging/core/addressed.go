package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// addressedMessage is a new message that may be meant for an account's person.
type addressedMessage struct {
	Account       string `json:"account"`
	Channel       string `json:"channel"`
	Seq           int64  `json:"seq"`
	Sender        string `json:"sender"`
	SenderAccount string `json:"sender_account"`
	Question      bool   `json:"question"`
	// Bare says that it only has their handle with no @, which from a stranger may be just a word.
	Bare bool `json:"bare"`
}

func (m queuedMessage) addressedTo(account string, bare bool) addressedMessage {
	return addressedMessage{
		Account: account, Channel: m.Channel, Seq: m.Seq, Sender: m.Sender, SenderAccount: m.SenderAccount,
		Question: m.Question, Bare: bare,
	}
}

// mayMention reports whether it is new words in a channel of many. A moderator's notice names handles, and mentions nobody.
func (m queuedMessage) mayMention() bool { return m.IsNew && m.Recipient == "" && m.Kind == wire.Said }

// addAddressed notes which of a batch are for a person and still unread. The triggers on addressed_messages raise the items.
func addAddressed(ctx context.Context, tx pgx.Tx, batch []queuedMessage) error {
	addressed, err := findMentions(ctx, tx, batch)
	if err != nil {
		return err
	}
	for _, m := range batch {
		// A report has its case's item.
		if m.IsNew && m.ToPerson && m.Kind != wire.Report {
			addressed = append(addressed, m.addressedTo(m.RecipientAccount, false))
		}
	}
	if len(addressed) == 0 {
		return nil
	}
	// The lock has a read that comes now either be seen here, or wait and then find these rows.
	return postgres.Exec(ctx, tx, "note messages that are for a person", `
		INSERT INTO addressed_messages (account_id, channel_id, seq, sender_id, question, stranger)
		SELECT m.account, m.channel, m.seq, m.sender, m.question, sender.stranger
		FROM json_to_recordset(@addressed)
			AS m (account text, channel text, seq bigint, sender text, sender_account text, question boolean, bare boolean)
		CROSS JOIN LATERAL (SELECT stranger FROM is_stranger(m.sender, m.account) OFFSET 0) sender
		WHERE NOT (m.bare AND sender.stranger)
			AND NOT EXISTS (SELECT FROM blocks WHERE account_id = m.account AND blocked_id IN (m.sender_account, m.sender) OFFSET 0)
			AND m.seq > (SELECT read_seq FROM read_positions WHERE account_id = m.account AND channel_id = m.channel FOR NO KEY UPDATE)
		ON CONFLICT DO NOTHING`,
		postgres.Args{"addressed": addressed})
}

// channelReader names a person who reads a channel.
type channelReader struct{ Channel, Handle string }

// findMentions reads each text once, however many accounts its channel has.
func findMentions(ctx context.Context, tx pgx.Tx, batch []queuedMessage) ([]addressedMessage, error) {
	accounts, err := findChannelReaders(ctx, tx, batch)
	if err != nil {
		return nil, err
	}
	var found []addressedMessage
	for _, m := range batch {
		if !m.mayMention() {
			continue
		}
		named := namesIn(m.Text, func(word string) bool { return accounts[channelReader{m.Channel, word}] != "" })
		if accounts[channelReader{m.Channel, m.RepliesToPerson}] != "" {
			named[m.RepliesToPerson] = true
		}
		for handle, onPurpose := range named {
			found = append(found, m.addressedTo(accounts[channelReader{m.Channel, handle}], !onPurpose))
		}
	}
	return found, nil
}

// findChannelReaders gives the account of each person who reads one of a batch's channels.
func findChannelReaders(ctx context.Context, tx pgx.Tx, batch []queuedMessage) (map[channelReader]string, error) {
	var channels []string
	for _, m := range batch {
		if m.mayMention() {
			channels = append(channels, m.Channel)
		}
	}
	if len(channels) == 0 {
		return nil, nil
	}
	type reader struct{ Channel, Handle, Account string }
	readers, err := postgres.Rows[reader](ctx, tx, "list channels' readers", `
		SELECT r.channel_id AS channel, a.handle, a.id AS account
		FROM readers r CROSS JOIN LATERAL (SELECT id, handle FROM accounts WHERE id = r.account_id OFFSET 0) a
		WHERE r.channel_id = ANY (@channels) AND r.until_seq IS NULL AND a.handle IS NOT NULL`,
		postgres.Args{"channels": channels})
	if err != nil {
		return nil, err
	}
	accounts := make(map[channelReader]string, len(readers))
	for _, r := range readers {
		accounts[channelReader{r.Channel, r.Handle}] = r.Account
	}
	return accounts, nil
}

// dropAddressedBy takes what a newly blocked account or guest wrote out of a person's inbox and counts.
func dropAddressedBy(ctx context.Context, tx pgx.Tx, account, blockKey string) error {
	// A batch that began before the block must finish first, so that its rows are found here.
	if err := search.Lock(ctx, tx); err != nil {
		return err
	}
	return postgres.Exec(ctx, tx, "forget a blocked sender's unread messages", `
		DELETE FROM addressed_messages m
		WHERE account_id = @account AND @blocked IN (sender_id, (SELECT account_id FROM participants WHERE id = m.sender_id))`,
		postgres.Args{"account": account, "blocked": blockKey})
}
