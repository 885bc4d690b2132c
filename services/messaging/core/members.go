package core

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) members(ctx context.Context, c Caller, in wire.MembersRequest) (wire.MemberList, error) {
	channel, err := s.RequestedChannel(ctx, c, in.ChannelRequest)
	if err != nil {
		return wire.MemberList{}, err
	}
	if err := channel.mustTakePart(c); err != nil {
		return wire.MemberList{}, err
	}
	out, err := ListMembers(ctx, s.db, channel.ID, c.Account, in.Paging)
	if err != nil {
		return wire.MemberList{}, err
	}
	out.Channel, out.Total = channel.Channel, channel.MemberCount
	if err := addRolesAndInvitations(ctx, s.db, &out); err != nil {
		return wire.MemberList{}, err
	}
	return out, nil
}

func addRolesAndInvitations(ctx context.Context, db postgres.DB, out *wire.MemberList) error {
	var holders []struct {
		ID, Handle        string
		Poster, Moderator bool
	}
	var team []struct{ Team bool }
	batch := &pgx.Batch{}
	postgres.Queue(batch, &holders, "list posters and moderators", `
		SELECT p.id, p.handle, m.poster, m.moderator FROM members m JOIN participants p ON p.id = m.participant_id
		WHERE m.channel_id = @channel AND (m.poster OR m.moderator) AND NOT m.dormant ORDER BY p.handle`,
		postgres.Args{"channel": out.Channel.ID})
	postgres.Queue(batch, &out.Invitations, "list invitations", `
		SELECT p.id AS participant, p.name AS handle, i.accepted AS left
		FROM invitation_details i JOIN participants p ON p.id = i.named_id
		WHERE i.channel_id = @channel AND (NOT i.accepted OR i.outside) ORDER BY i.accepted, p.name LIMIT @limit`,
		postgres.Args{"channel": out.Channel.ID, "limit": postgres.MaxLimit})
	postgres.Queue(batch, &team, "ask whether a channel is a team", isTeamSQL, postgres.Args{"channel": out.Channel.ID})
	if err := postgres.Send(ctx, db, "read roles and invitations", batch); err != nil {
		return err
	}

	out.Team = team[0].Team
	out.Posters, out.Moderators = []string{}, []string{}
	for _, holder := range holders {
		if holder.Poster {
			out.Posters = append(out.Posters, holder.Handle)
			out.PosterIDs = append(out.PosterIDs, holder.ID)
		}
		if holder.Moderator {
			out.Moderators = append(out.Moderators, holder.Handle)
			out.ModeratorIDs = append(out.ModeratorIDs, holder.ID)
		}
	}
	for _, invitation := range out.Invitations {
		if !invitation.Left {
			out.Invited = append(out.Invited, invitation.Handle)
		}
	}
	return nil
}

// ListMembers returns one page of a channel's members, or with no paging all of them, and which are an account's own.
// Pages run from the oldest participant, which an index can serve, and each is sorted by name.
func ListMembers(ctx context.Context, db postgres.DB, channel, account string, paging api.Paging) (wire.MemberList, error) {
	page, err := postgres.NewPageOrAll(paging, "")
	if err != nil {
		return wire.MemberList{}, err
	}
	type member struct {
		wire.Participant
		Own bool
	}
	members, err := postgres.Rows[member](ctx, db, "list members", `
		SELECT p.id, p.handle, p.kind, p.presence, p.owner, p.title, p.description, p.website, p.social, p.image, p.tags,
			p.visibility, p.owner_visibility, p.admits, p.one_way, p.capacity, p.queue, p.global, page.account_id = @account AS own
		FROM (
			SELECT participant_id, account_id FROM members
			WHERE channel_id = @channel AND NOT dormant AND participant_id > @after ORDER BY participant_id LIMIT @limit
		) page JOIN participant_details p ON p.id = page.participant_id
		ORDER BY p.id`,
		postgres.Args{"channel": channel, "account": account, "after": page.After.ID, "limit": page.Fetch()})
	if err != nil {
		return wire.MemberList{}, err
	}
	var out wire.MemberList
	members, out.NextCursor = postgres.Cut(page, members, func(m member) (string, string) { return "", m.ID })
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(strings.ToLower(a.Handle), strings.ToLower(b.Handle)) })
	out.Members = make([]wire.Participant, len(members))
	for i, m := range members {
		out.Members[i] = m.Participant
		if m.Own {
			out.Own = append(out.Own, m.ID)
		}
	}
	return out, nil
}
