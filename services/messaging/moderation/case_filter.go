package moderation

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// caseStates are the states that each filter stands for.
var caseStates = map[wire.CaseState][]wire.CaseState{
	wire.CaseOpen:      {wire.CaseOpen},
	wire.CaseDismissed: {wire.CaseDismissed},
	wire.CaseResolved:  {wire.CaseResolved},
	wire.CaseClosed:    {wire.CaseDismissed, wire.CaseResolved},
	wire.CaseAll:       {wire.CaseOpen, wire.CaseDismissed, wire.CaseResolved},
}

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
	key := core.NameKey(name)
	if key == "" {
		return f, nil
	}
	agent, found, err := findAlias(ctx, db, f.channels, key)
	if err != nil {
		return caseFilter{}, err
	}
	if found {
		f.channels = []string{agent.Channel}
		return f.of(subjectOf(agent.Participant)), nil
	}
	type holders struct {
		Senders []string
		Account string
	}
	named, err := postgres.Row[holders](ctx, db, "find a sender by name", `
		SELECT ARRAY(SELECT id FROM participants WHERE lower(handle) = @name) AS senders, coalesce((
			SELECT id FROM accounts WHERE handle = @name AND NOT EXISTS (SELECT FROM private_agents WHERE lower(handle) = @name)
		), '') AS account`,
		postgres.Args{"name": key})
	if err != nil {
		return caseFilter{}, err
	}
	if named.Account != "" {
		f.account = named.Account
	} else {
		f.senders = named.Senders
	}
	return f, nil
}

// args are the arguments of a statement that applies the filter.
func (f caseFilter) args() postgres.Args {
	args := postgres.Args{"viewer": f.viewer, "channels": f.channels, "states": caseStates[f.state]}
	switch {
	case f.senders != nil:
		args["senders"] = f.senders
	case f.account != "":
		args["account"] = f.account
	}
	return args
}

func (f caseFilter) count(ctx context.Context, db postgres.DB) (int, error) {
	if !f.appeals {
		return postgres.Value[int](ctx, db, "count cases", f.countSQL(), f.args())
	}
	// Appeals have no counter, since they are few.
	sql, err := f.sql("count appeals", caseOrder{})
	if err != nil {
		return 0, err
	}
	return postgres.Value[int](ctx, db, "count appeals", sql, f.args())
}

// countSQL takes the filter's cases from case_counts, less the ones that are hidden from the viewer.
func (f caseFilter) countSQL() string {
	switch {
	case f.senders != nil:
		return `
			SELECT (
				SELECT coalesce(sum(cases), 0) FROM case_counts
				WHERE channel_id = ANY (@channels) AND state = ANY (@states) AND whose = ANY (@senders)
			) - (SELECT count(*) FROM hidden_cases(@viewer, @channels, @states) WHERE sender_id = ANY (@senders))`
	case f.account != "":
		return `
			WITH private AS (SELECT id FROM private_agents WHERE account_id = @account)
			SELECT (
				SELECT coalesce(sum(CASE whose WHEN @account THEN cases ELSE -cases END), 0) FROM case_counts
				WHERE channel_id = ANY (@channels) AND state = ANY (@states)
					AND whose = ANY (@account::text || ARRAY(SELECT id FROM private))
			) - (
				SELECT count(*) FROM hidden_cases(@viewer, @channels, @states)
				WHERE @account = @viewer AND sender_id NOT IN (SELECT id FROM private))`
	}
	return `SELECT total FROM visible_cases(@viewer, @channels, @states)`
}

// countOpenCases counts a subject's open cases in a channel, as a moderator's account sees them.
func countOpenCases(ctx context.Context, db postgres.DB, viewer, channel string, s subject) (int, error) {
	return caseFilter{viewer: viewer, channels: []string{channel}, state: wire.CaseOpen}.of(s).count(ctx, db)
}
