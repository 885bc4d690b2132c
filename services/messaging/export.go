package messaging

import (
	"bytes"
	"context"
	"io"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// exportBatch is how many rows are held at once. No connection is held while they are written, so a slow reader costs the database nothing.
const exportBatch = 200

// exporter writes a wire.Exported. It stops at its first error.
type exporter struct {
	*Service
	w   io.Writer
	err error
	// only is the one participant to export, or "" for the whole account.
	account, only string
}

func (s *Service) export(ctx context.Context, c caller, in wire.Acting) (rest.Streamed, error) {
	e := exporter{Service: s, account: c.Account}
	var head wire.Account
	var self wire.Record
	if in.As == "" && c.signedIn() {
		var err error
		if head, err = s.account(ctx, c); err != nil {
			return nil, err
		}
		audit.Note(ctx, "Exported the account", head.Handle)
	} else {
		p, err := s.named(ctx, c, in)
		if err != nil {
			return nil, err
		}
		if self, err = record(ctx, s.db, p.id); err != nil {
			return nil, err
		}
		e.account, e.only, head = p.account, p.id, wire.Account{ID: p.account, Handle: p.accountHandle()}
		if err := s.db.QueryRow(ctx, `SELECT unlisted, public FROM accounts WHERE id = $1`, p.account).Scan(&head.Unlisted, &head.Public); err != nil {
			return nil, err
		}
		if !c.signedIn() || p.account != c.Account {
			self = withoutKeys(self)
		}
		audit.Note(ctx, "Exported a participant", p.handle)
	}
	return func(w io.Writer) error {
		e.w = w
		e.write(`{"account":`, head)
		e.write(`,"participants":[`, nil)
		if e.only == "" {
			e.participants(ctx)
		} else {
			e.write("", self)
		}
		e.write(`],"channels":[`, nil)
		e.channels(ctx)
		e.write("]}\n", nil)
		return e.err
	}, nil
}

// named is the participant that an export is of: a sign-in may name any of its account's, served or not.
func (s *Service) named(ctx context.Context, c caller, in wire.Acting) (party, error) {
	if c.signedIn() {
		if p, err := s.own(ctx, c, "as", in.As); err == nil {
			return p, nil
		}
	}
	return s.actor(ctx, c, in)
}

// write adds some punctuation, and then a value unless it is nil.
func (e *exporter) write(before string, value any) {
	var data []byte
	if e.err == nil && value != nil {
		data, e.err = api.Marshal(value)
	}
	if e.err == nil {
		_, e.err = e.w.Write(append([]byte(before), data...))
	}
}

// comma is "" the first time that it is called with a flag, and "," after.
func comma(started *bool) string {
	if *started {
		return ","
	}
	*started = true
	return ""
}

func (e *exporter) participants(ctx context.Context) {
	var started bool
	for after := ""; e.err == nil; {
		var ids []string
		var all []wire.Record
		ids, e.err = postgres.Collect(ctx, e.db, postgres.Column[string], `
			SELECT id FROM participants WHERE account_id = $1 AND kind <> 'human' AND id > $2 ORDER BY id LIMIT $3`, e.account, after, exportBatch)
		if len(ids) == 0 || e.err != nil {
			return
		}
		all, e.err = records(ctx, e.db, ids, detail{keys: true})
		for _, r := range all {
			e.write(comma(&started), r)
		}
		after = ids[len(ids)-1]
	}
}

func (e *exporter) channels(ctx context.Context) {
	type readable struct {
		wire.Channel
		until int64
		left  bool
	}
	whose := `readers r WHERE $2 = '' AND r.channel_id > $3`
	if e.only != "" {
		whose = `members m, LATERAL (SELECT * FROM readers WHERE channel_id = m.channel_id AND account_id = $1 OFFSET 0) r WHERE m.participant_id = $2 AND m.channel_id > $3`
	}
	var started bool
	for after := ""; e.err == nil; {
		var batch []readable
		batch, e.err = postgres.Collect(ctx, e.db, func(r *readable) []any { return append(channelTargets(&r.Channel), &r.until, &r.left) }, `
			SELECT `+channelColumns+`, coalesce(r.until_seq, c.last_seq), r.until_seq IS NOT NULL
			FROM (SELECT r.* FROM `+whose+` AND r.account_id = $1 ORDER BY r.channel_id LIMIT $4) r JOIN channels c ON c.id = r.channel_id ORDER BY r.channel_id`, e.account, e.only, after, exportBatch)
		if len(batch) == 0 {
			return
		}
		for _, channel := range batch {
			if channel.left {
				hideFromOutside(&channel.Channel)
			}
			members := wire.MemberList{Members: []wire.Participant{}}
			if e.err == nil && !channel.left {
				e.err = listMembers(ctx, e.db, channel.ID, "", api.Paging{}, &members)
			}
			// The channel is written with no messages, and reopened to take them.
			head, _ := api.Marshal(wire.ExportedChannel{Channel: channel.Channel, Members: members.Members, Messages: []wire.Message{}})
			e.write(comma(&started)+string(bytes.TrimSuffix(head, []byte("]}"))), nil)
			e.messages(ctx, channel.ID, channel.until)
			e.write("]}", nil)
			after = channel.ID
		}
	}
}

func (e *exporter) messages(ctx context.Context, channel string, until int64) {
	var started bool
	for first := int64(1); first <= until && e.err == nil; first += exportBatch {
		var batch []wire.Message
		batch, e.err = messagesBetween(ctx, e.db, channel, first, min(first+exportBatch-1, until))
		for _, m := range batch {
			e.write(comma(&started), m)
		}
	}
}
