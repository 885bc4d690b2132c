package messaging

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/fold"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// pendingSQL is true of an invitation i that has not been taken up.
const pendingSQL = `NOT EXISTS (SELECT FROM readers r WHERE r.channel_id = i.channel_id AND r.account_id = i.account_id AND r.until_seq IS NULL)`

func (s *Service) members(ctx context.Context, c caller, in wire.MembersRequest) (out wire.MemberList, err error) {
	p, err := s.place(ctx, c, in.ChannelRequest)
	// An owner sees who is in any channel that one of the account's participants is in.
	if err == nil && !p.ownedBy(c) && (c.Who != api.Owner || p.readable == nil || p.left) {
		err = p.mustBeMember()
	}
	if err != nil {
		return out, err
	}
	out.Channel, out.Total = p.Channel, p.MemberCount
	err = s.db.QueryRow(ctx, `
		SELECT coalesce(array_agg(p.handle ORDER BY p.handle) FILTER (WHERE poster), '{}'), coalesce(array_agg(p.handle ORDER BY p.handle) FILTER (WHERE moderator), '{}'),
			ARRAY(SELECT named FROM invitations i WHERE channel_id = $1 AND `+pendingSQL+` ORDER BY named LIMIT $2)
		FROM members m JOIN participants p ON p.id = m.participant_id WHERE m.channel_id = $1 AND (poster OR moderator) AND NOT dormant`, p.ID, postgres.MaxLimit).Scan(&out.Posters, &out.Moderators, &out.Invited)
	return out, cmp.Or(err, listMembers(ctx, s.db, p.ID, c.Account, in.Paging, &out))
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

func (s *Service) channels(ctx context.Context, c caller, in wire.ChannelsRequest) (out wire.ChannelList, err error) {
	page, err := postgres.NewPage(in.Paging, "")
	var member party
	if err = cmp.Or(err, check.Line("query", &in.Query, fold.MaxQuery)); err == nil && in.Participant != "" {
		member, err = s.own(ctx, c, "participant", in.Participant)
	}
	if err != nil {
		return out, err
	}
	const matching = ` FROM (
			SELECT channel_id, bool_or(invited) AND NOT bool_or(inside) AS invited, bool_or(NOT invited AND NOT inside) AS gone FROM (
				SELECT channel_id, false AS invited, until_seq IS NULL AS inside FROM readers WHERE account_id = $1 AND kind <> 'direct'
				UNION ALL SELECT channel_id, true, false FROM invitations WHERE account_id = $1
			) either GROUP BY 1
		) mine JOIN channels c ON c.id = mine.channel_id
		WHERE ($2 = '' OR EXISTS (SELECT FROM members WHERE channel_id = c.id AND participant_id = $2)) AND lower(c.mark) || ' ' || CASE WHEN gone THEN '' ELSE c.folded END LIKE ALL ($3)`
	args := []any{c.Account, member.id, fold.Patterns(in.Query)}
	all, err := postgres.Collect(ctx, s.db, func(v *wire.OwnChannel) []any {
		return append(channelTargets(&v.Channel), &v.Invited, &v.Left, &v.Owns)
	},
		`SELECT `+channelColumns+`, mine.invited, mine.gone, c.owner_id = $1`+matching+` AND lower(c.mark) > $4 ORDER BY lower(c.mark) LIMIT $5`,
		append(args, page.After.Key, page.Fetch())...)
	if err == nil {
		out.Total, err = page.Total(ctx, s.db, len(all), `SELECT count(*)`+matching, args...)
	}
	for i := range all {
		if all[i].Left && !all[i].Invited {
			hideFromOutside(&all[i].Channel)
		}
	}
	out.Channels, out.NextCursor = postgres.Cut(page, all, func(v wire.OwnChannel) (string, string) { return strings.ToLower(v.Mark), v.ID })
	return out, err
}
