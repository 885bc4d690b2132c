package messaging

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) members(ctx context.Context, c caller, in wire.MembersRequest) (wire.MemberList, error) {
	p, err := s.place(ctx, c, in.ChannelRequest)
	if err != nil {
		return wire.MemberList{}, err
	}
	if err := p.mustTakePart(c); err != nil {
		return wire.MemberList{}, err
	}
	out := wire.MemberList{Channel: p.Channel, Posters: []string{}, Moderators: []string{}, Paged: api.Paged{Total: p.MemberCount}}
	reads := &pgx.Batch{}
	queueRoles(reads, &out)
	queueInvitations(reads, &out)
	postgres.OldQueue(reads, postgres.Column[bool], func(team bool) { out.Team = team }, `SELECT `+isTeamSQL, p.ID)
	if err := s.db.SendBatch(ctx, reads).Close(); err != nil {
		return out, fmt.Errorf("reading roles and invitations: %w", err)
	}
	err = listMembers(ctx, s.db, p.ID, c.Account, in.Paging, &out)
	return out, err
}

func queueRoles(reads *pgx.Batch, out *wire.MemberList) {
	type row struct {
		id, handle        string
		poster, moderator bool
	}
	postgres.OldQueue(reads, func(r *row) []any { return []any{&r.id, &r.handle, &r.poster, &r.moderator} }, func(r row) {
		if r.poster {
			out.Posters, out.PosterIDs = append(out.Posters, r.handle), append(out.PosterIDs, r.id)
		}
		if r.moderator {
			out.Moderators, out.ModeratorIDs = append(out.Moderators, r.handle), append(out.ModeratorIDs, r.id)
		}
	}, `
		SELECT p.id, p.handle, poster, moderator FROM members m JOIN participants p ON p.id = m.participant_id
		WHERE m.channel_id = $1 AND (poster OR moderator) AND NOT dormant ORDER BY p.handle`, out.Channel.ID)
}

func queueInvitations(reads *pgx.Batch, out *wire.MemberList) {
	postgres.OldQueue(reads, func(i *wire.Invitation) []any { return []any{&i.Participant, &i.Handle, &i.Left} }, func(i wire.Invitation) {
		out.Invitations = append(out.Invitations, i)
		if !i.Left {
			out.Invited = append(out.Invited, i.Handle)
		}
	}, `
		SELECT n.id, n.name, i.accepted FROM invitations i JOIN participants n ON n.id = i.named_id
		WHERE i.channel_id = $1 AND (NOT i.accepted OR `+outsideSQL+`) ORDER BY i.accepted, n.name LIMIT $2`, out.Channel.ID, postgres.MaxLimit)
}

// listMembers fills in one page of a channel's members, or with no paging all of them.
// Pages run from the oldest participant, which an index can serve, and each is sorted by name.
func listMembers(ctx context.Context, db postgres.DB, channel, account string, paging api.Paging, out *wire.MemberList) error {
	page, err := postgres.NewPage(paging, "")
	if err != nil {
		return err
	}
	if paging == (api.Paging{}) {
		page.Limit = math.MaxInt32
	}
	type row struct {
		wire.Participant
		own bool
	}
	rows, err := postgres.Collect(ctx, db, func(r *row) []any { return append(participantTargets(&r.Participant), &r.own) }, `
		SELECT `+participantColumns+`, p.account_id = $2 FROM (
			SELECT participant_id AS id FROM members WHERE channel_id = $1 AND NOT dormant AND participant_id > $3 ORDER BY 1 LIMIT $4
		) page JOIN participants p USING (id) ORDER BY p.id`, channel, account, page.After.ID, page.Fetch())
	rows, out.NextCursor = postgres.Cut(page, rows, func(r row) (string, string) { return "", r.ID })
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(strings.ToLower(a.Handle), strings.ToLower(b.Handle)) })
	out.Members = make([]wire.Participant, len(rows))
	for i, r := range rows {
		if out.Members[i] = r.Participant; r.own {
			out.Own = append(out.Own, r.ID)
		}
	}
	return err
}
