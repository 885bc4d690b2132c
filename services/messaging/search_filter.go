package messaging

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) filterByParticipant(ctx context.Context, c caller, name string, q *search) (err error) {
	if q.own, err = s.ownEverNamed(ctx, c, name); err != nil || q.own == nil {
		return err
	}
	err = s.db.QueryRow(ctx, `
		SELECT array_agg(channel_id), array_agg(joined_seq), array_agg(left_seq) FROM (
			SELECT channel_id, joined_seq, left_seq FROM past_members WHERE participant_id = ANY ($2)
			UNION ALL SELECT r.channel_id, m.joined_seq, $3::bigint FROM readers r
			CROSS JOIN LATERAL (SELECT joined_seq FROM members WHERE channel_id = r.channel_id AND participant_id = ANY ($2) OFFSET 0) m
			WHERE r.account_id = $1 AND r.kind <> 'direct'
		) memberships`, c.Account, q.own, int64(math.MaxInt64)).Scan(&q.received.channels, &q.received.after, &q.received.through)
	if err != nil {
		return fmt.Errorf("finding what a participant received: %w", err)
	}
	return nil
}

func (s *Service) filterByCounterpart(ctx context.Context, c caller, name string, q *search) error {
	if strings.TrimSpace(name) == "" {
		return nil
	}
	if parseAddress(name).isMark() {
		return api.Invalid("counterpart",
			"That filter takes the handle of whoever wrote or was written to, not a channel. Use the channel filter.")
	}
	all, _, err := s.everNamed(ctx, c, name)
	// Someone unknown matches nothing, like someone private whom the account has never heard from.
	q.others = append([]string{}, all...)
	return err
}

// filterByChannel takes a bare name for the account's own private channel before a public one, as a participant's is taken.
func (s *Service) filterByChannel(ctx context.Context, c caller, name string, q *search) error {
	if strings.TrimSpace(name) == "" {
		return nil
	}
	var direct bool
	key := parseAddress(name).key
	err := s.db.QueryRow(ctx, `
		SELECT c.id, c.kind = 'direct' FROM (
			SELECT id, 0 AS rank FROM channels WHERE id = $2
			UNION ALL SELECT id, 1 FROM channels WHERE lower(mark) = $2
			UNION ALL SELECT id, 2 FROM channels WHERE lower(mark) = (SELECT lower(handle) || '/#' || $3 FROM accounts WHERE id = $1)
			UNION ALL SELECT id, 3 FROM channels WHERE lower(mark) = '#' || $3
		) named JOIN channels c USING (id) JOIN readers r ON r.channel_id = c.id AND r.account_id = $1 ORDER BY rank LIMIT 1`,
		c.Account, key, strings.TrimPrefix(key, "#")).Scan(&q.channel, &direct)
	if err != nil {
		return postgres.IfMissing(err, wire.ErrChannelNotFound.New("Your account has been in no channel called %.80q.", name).At("channel"))
	}
	if q.scope = q.channel; direct {
		q.scope = c.Account
	}
	return nil
}
