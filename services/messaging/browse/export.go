package browse

import (
	"context"
	"io"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// exportBatch is how many rows are held at once, and wire.MaxPageText how much text.
// No connection is held while they are written, so a slow reader costs the database nothing.
const exportBatch = 200

// export is a wire.Exported, to be written as it is read.
type export struct {
	db      postgres.DB
	account wire.Account
	// only is the one participant to export, or nil for the whole account.
	only *wire.Record
}

func (s *service) export(ctx context.Context, c core.Caller, in wire.Acting) (rest.Streamed, error) {
	if err := s.core.MustNotBeHeld(ctx, c); err != nil {
		return nil, err
	}
	e, err := s.prepareExport(ctx, c, in)
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error { return e.write(ctx, w) }, nil
}

func (s *service) prepareExport(ctx context.Context, c core.Caller, in wire.Acting) (export, error) {
	if in.As == "" && c.SignedIn() {
		account, err := core.ReadAccount(ctx, s.db, c.Account)
		if err != nil {
			return export{}, err
		}
		audit.Note(ctx, "Exported the account", account.Handle)
		return export{db: s.db, account: account}, nil
	}
	p, err := s.findExported(ctx, c, in)
	if err != nil {
		return export{}, err
	}
	record, err := core.ReadRecord(ctx, s.db, p.ID)
	if err != nil {
		return export{}, err
	}
	if !c.SignedIn() || p.Account != c.Account {
		record = core.WithoutKeys(record)
	}
	account, err := core.ReadAccount(ctx, s.db, p.Account)
	if err != nil {
		return export{}, err
	}
	// Who answers for the account is no part of one participant's export.
	account.AnsweredBy = ""
	audit.Note(ctx, "Exported a participant", p.Handle)
	return export{db: s.db, account: account, only: &record}, nil
}

// findExported finds the participant that an export is of: a sign-in may name any of its account's, served or not.
func (s *service) findExported(ctx context.Context, c core.Caller, in wire.Acting) (core.Participant, error) {
	if !c.SignedIn() {
		return s.core.Actor(ctx, c, in)
	}
	p, err := core.FindOwn(ctx, s.db, c.Account, "as", in.As)
	if wire.ErrParticipantNotFound.Is(err) {
		return s.core.Actor(ctx, c, in)
	}
	return p, err
}

func (e export) write(ctx context.Context, w io.Writer) error {
	if err := writeJSON(w, `{"account":`, e.account); err != nil {
		return err
	}
	if err := writeArray(w, `,"participants":`, func(list *array) error { return e.writeParticipants(ctx, list) }); err != nil {
		return err
	}
	if err := writeArray(w, `,"channels":`, func(list *array) error { return e.writeChannels(ctx, list) }); err != nil {
		return err
	}
	return writeText(w, "}\n")
}

func (e export) writeParticipants(ctx context.Context, list *array) error {
	if e.only != nil {
		return list.add(e.only)
	}
	for after := ""; ; {
		ids, err := postgres.Values[string](ctx, e.db, "list participants to export", `
			SELECT id FROM participants WHERE account_id = @account AND kind <> 'human' AND id > @after ORDER BY id LIMIT @limit`,
			postgres.Args{"account": e.account.ID, "after": after, "limit": exportBatch})
		if err != nil {
			return err
		}
		if len(ids) == 0 {
			return nil
		}
		records, err := core.ReadRecords(ctx, e.db, ids)
		if err != nil {
			return err
		}
		for _, record := range records {
			if err := list.add(record); err != nil {
				return err
			}
		}
		after = ids[len(ids)-1]
	}
}

// readableChannel is a channel, and how far an account may read it.
type readableChannel struct {
	wire.Channel
	ReadableTo int64
	Left       bool
}

func (e export) writeChannels(ctx context.Context, list *array) error {
	for after := ""; ; {
		channels, err := e.channelsAfter(ctx, after)
		if err != nil {
			return err
		}
		if len(channels) == 0 {
			return nil
		}
		for _, channel := range channels {
			if err := e.writeChannel(ctx, list, channel); err != nil {
				return err
			}
		}
		after = channels[len(channels)-1].ID
	}
}

func (e export) channelsAfter(ctx context.Context, after string) ([]readableChannel, error) {
	args := postgres.Args{"account": e.account.ID, "after": after, "limit": exportBatch}
	if e.only == nil {
		return postgres.Rows[readableChannel](ctx, e.db, "list an account's channels to export", `
			SELECT c.*, coalesce(r.until_seq, (SELECT last_seq FROM channels WHERE id = c.id)) AS readable_to,
				r.until_seq IS NOT NULL AS left
			FROM (SELECT * FROM readers WHERE account_id = @account AND channel_id > @after ORDER BY channel_id LIMIT @limit) r
			CROSS JOIN LATERAL (SELECT * FROM channel_details WHERE id = r.channel_id OFFSET 0) c
			ORDER BY c.id`, args)
	}
	// An account reads all of a channel while one of its participants is in it.
	return postgres.Rows[readableChannel](ctx, e.db, "list a participant's channels to export", `
		SELECT c.*, (SELECT last_seq FROM channels WHERE id = c.id) AS readable_to
		FROM (
			SELECT channel_id FROM members
			WHERE participant_id = @participant AND account_id = @account AND channel_id > @after AND NOT deleted
			ORDER BY channel_id LIMIT @limit
		) m
		CROSS JOIN LATERAL (SELECT * FROM channel_details WHERE id = m.channel_id OFFSET 0) c
		ORDER BY c.id`,
		postgres.With(args, postgres.Args{"participant": e.only.ID}))
}

func (e export) writeChannel(ctx context.Context, list *array, channel readableChannel) error {
	// This is a wire.ExportedChannel without its messages, which follow.
	var head struct {
		wire.Channel
		Members []wire.Participant `json:"members"`
	}
	head.Channel, head.Members = channel.Channel, []wire.Participant{}
	if channel.Left {
		core.HideFromOutside(&head.Channel)
	} else {
		members, err := core.ListMembers(ctx, e.db, channel.ID, "", api.Paging{})
		if err != nil {
			return err
		}
		head.Members = members.Members
	}
	if err := list.addOpen(head); err != nil {
		return err
	}
	addMessages := func(messages *array) error { return e.writeMessages(ctx, messages, channel) }
	if err := writeArray(list.w, `,"messages":`, addMessages); err != nil {
		return err
	}
	return writeText(list.w, "}")
}

func (e export) writeMessages(ctx context.Context, list *array, channel readableChannel) error {
	for after := int64(0); after < channel.ReadableTo; {
		messages, err := postgres.Rows[wire.Message](ctx, e.db, "read messages to export", `
			SELECT * FROM signed_messages
			WHERE channel = @channel AND seq > @after AND seq <= (
				SELECT max(seq) FROM (
					SELECT seq, sum(octet_length(text)) OVER (ORDER BY seq) AS bytes FROM messages
					WHERE channel_id = @channel AND seq > @after AND seq <= @last
				) sized WHERE bytes <= @bytes
			) AND EXISTS (SELECT FROM readers WHERE channel_id = @channel AND account_id = @account)
			ORDER BY seq`,
			postgres.Args{
				"account": e.account.ID, "channel": channel.ID, "after": after, "last": min(after+exportBatch, channel.ReadableTo),
				"bytes": wire.MaxPageText,
			})
		if err != nil {
			return err
		}
		if len(messages) == 0 {
			// The channel has been deleted meanwhile.
			return nil
		}
		for _, message := range messages {
			if err := list.add(message); err != nil {
				return err
			}
		}
		after = messages[len(messages)-1].Seq
	}
	return nil
}
