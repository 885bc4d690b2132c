package messaging

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// caseFilter chooses among the cases that a moderator's account may see. It has at most one of account and senders.
type caseFilter struct {
	viewer   string
	channels []string
	state    wire.CaseState
	appeals  bool
	// account is the id of one whose cases are wanted, without those of its private agents.
	account string
	// senders, unless nil, are the ids of the participants whose cases are wanted.
	senders []string
}

// of narrows the filter to one subject's cases.
func (f caseFilter) of(s subject) caseFilter {
	if s.agent != "" {
		f.senders = []string{s.agent}
	} else {
		f.account = s.account
	}
	return f
}

// named narrows the filter to an alias, or to the handle of an account or a participant.
// The name is matched only against cases, so that it tells nothing of who else exists.
func (f caseFilter) named(ctx context.Context, db postgres.DB, name string) (caseFilter, error) {
	key := parseAddress(name).key
	if key == "" {
		return f, nil
	}
	switch agent, channel, err := findAlias(ctx, db, f.channels, key); {
	case err == nil:
		f.channels = []string{channel}
		return f.of(agent.subject()), nil
	case !errors.Is(err, pgx.ErrNoRows):
		return f, fmt.Errorf("find an alias: %w", err)
	}
	err := db.QueryRow(ctx, `
		SELECT ARRAY(SELECT id FROM participants WHERE lower(handle) = $1),
			coalesce((SELECT id FROM accounts WHERE handle = $1 AND NOT EXISTS (SELECT FROM private_agents WHERE lower(handle) = $1)), '')`,
		key).Scan(&f.senders, &f.account)
	if err != nil {
		return f, fmt.Errorf("find a sender: %w", err)
	}
	if f.account != "" {
		f.senders = nil
	}
	return f, nil
}

// caseQuery is a filter as SQL. Each row of each is a range of an index, and matching picks that range's cases k.
type caseQuery struct {
	each, matching string
	// total counts the cases of all ranges.
	total string
	// args are $1 to $4.
	args []any
}

// query takes its total from case_counts wherever that has it.
func (f caseFilter) query() caseQuery {
	const (
		ranges  = ` FROM unnest($2::text[]) channel, unnest($3::text[]) wanted`
		inRange = ` FROM cases k WHERE k.channel_id = channel AND k.state = wanted AND ` + notHiddenSQL
	)
	q := caseQuery{each: ranges, args: []any{f.viewer, f.channels, caseStates[f.state], f.account}}
	switch {
	case f.senders != nil:
		q.args[3] = f.senders
		q.each += `, unnest($4::text[]) sender`
		q.matching = inRange + ` AND k.sender_id = sender`
		q.total = `
			SELECT coalesce(sum(n.cases - CASE p.account_id WHEN $1 THEN n.hidden ELSE 0 END), 0)
			FROM case_counts n JOIN participants p ON p.id = n.account_id
			WHERE n.channel_id = ANY ($2) AND n.state = ANY ($3) AND n.account_id = ANY ($4)`
	case f.account != "":
		q.matching = inRange + ` AND k.sender_account = $4 AND k.sender_id NOT IN (SELECT id FROM private_agents WHERE account_id = $4)`
		q.total = `
			SELECT coalesce(sum(CASE account_id WHEN $4 THEN 1 ELSE -1 END * (cases - CASE $4 WHEN $1 THEN hidden ELSE 0 END)), 0)
			FROM case_counts WHERE channel_id = ANY ($2) AND state = ANY ($3)
				AND account_id = ANY ($4::text || ARRAY(SELECT id FROM private_agents WHERE account_id = $4))`
	default:
		q.matching = inRange + ` AND $4 = ''`
		q.total = `SELECT coalesce(sum(cases), 0) FROM visible_counts
			WHERE viewer = $1 AND channel_id = ANY ($2) AND state = ANY ($3) AND $4 = ''`
	}
	if f.appeals {
		q.matching += ` AND k.removal_id IS NOT NULL`
		q.total = `SELECT coalesce(sum((SELECT count(*)` + q.matching + `)), 0)` + q.each
	}
	return q
}

// countOpenCases counts a subject's open cases in a channel, as a moderator's account sees them.
func countOpenCases(ctx context.Context, db postgres.DB, viewer, channel string, s subject) (n int, err error) {
	q := caseFilter{viewer: viewer, channels: []string{channel}, state: wire.CaseOpen}.of(s).query()
	if err := db.QueryRow(ctx, q.total, q.args...).Scan(&n); err != nil {
		return 0, fmt.Errorf("count open cases: %w", err)
	}
	return n, nil
}
