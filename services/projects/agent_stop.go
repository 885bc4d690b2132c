package projects

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Stop is a person's stop or start: of the agents that some sessions are, or of all that they have in any project.
type Stop struct {
	Account, Reason string
	// SignedIn are those of Sessions that no machine reports. They have no agent of their own here.
	Sessions, SignedIn []string
	All, Stopped       bool
}

// ApplyStop follows the messaging service. It counts the agents that changed and are no session, which that service cannot know of.
func ApplyStop(ctx context.Context, tx pgx.Tx, stop Stop) (int, error) {
	if !stop.All && len(stop.Sessions) == 0 {
		return 0, nil
	}
	err := postgres.Exec(ctx, tx, "announce a stop", `
		SELECT announce(@topic || m.account_id, @event, m.project_id::text)
		FROM members own JOIN members m USING (project_id) WHERE own.account_id = @account`,
		postgres.Args{"account": stop.Account, "topic": accountTopic, "event": wire.EventWork})
	if err != nil {
		return 0, err
	}
	if !stop.All {
		return 0, saveStops(ctx, tx, stop, stop.Sessions)
	}
	changed, err := postgres.Value[int](ctx, tx, "stop or start all of a person's agents", `
		WITH dropped AS (
			DELETE FROM stops WHERE account_id = @account AND NOT (@stopped AND stopped)
		), reworded AS (
			UPDATE stops SET reason = @reason WHERE account_id = @account AND @stopped AND stopped AND @reason <> ''
		), added AS (
			INSERT INTO stops (account_id, subject, stopped, reason)
			SELECT @account, '', true, @reason WHERE @stopped ON CONFLICT DO NOTHING
		)
		SELECT count(*)
		FROM members m JOIN current_agents listed USING (project_id) JOIN agents a ON a.id = listed.id,
			stop_of(@account, a.id, '', a.platform) before
		WHERE m.account_id = @account AND a.account_id = @account AND a.platform <> 'plugin' AND before.stopped <> @stopped`,
		postgres.Args{"account": stop.Account, "stopped": stop.Stopped, "reason": stop.Reason})
	return changed, err
}

// saveStops keeps a row for a started subject only if that may be an exception to a wider stop. An empty reason keeps any earlier one.
// Stopping a signed-in session ends the exceptions that were made for the agents that it could work as.
func saveStops(ctx context.Context, db postgres.DB, stop Stop, subjects []string) error {
	return postgres.Exec(ctx, db, "stop or start agents", `
		WITH rule AS (
			SELECT @stopped OR EXISTS (
				SELECT FROM stops WHERE account_id = @account AND (subject = '' OR signed_in AND subject <> ALL (@subjects))
			) AS needs_row
		), dropped AS (
			DELETE FROM stops USING rule WHERE account_id = @account AND (
				NOT needs_row AND subject = ANY (@subjects)
				OR @stopped AND cardinality(@signed_in::text[]) > 0 AND NOT stopped AND subject IN (
					SELECT a.id::text FROM members m JOIN agents a USING (project_id, account_id)
					WHERE m.account_id = @account AND a.platform = 'oauth'))
		)
		INSERT INTO stops (account_id, subject, stopped, reason, signed_in)
		SELECT DISTINCT @account::text, subject, @stopped, CASE WHEN @stopped AND @reason = '' THEN before.stop_reason ELSE @reason END,
			@stopped AND coalesce(subject = ANY (@signed_in), false)
		FROM rule, unnest(@subjects::text[]) subject, stop_of(@account, NULL, subject, '') before WHERE needs_row
		ON CONFLICT (account_id, subject) DO UPDATE
		SET stopped = excluded.stopped, reason = excluded.reason, signed_in = excluded.signed_in`,
		postgres.Args{
			"account": stop.Account, "subjects": subjects, "signed_in": stop.SignedIn, "stopped": stop.Stopped, "reason": stop.Reason,
		})
}

func (c *projectCall) stopAgent(ctx context.Context, in wire.StopRequest) (api.Effect, error) {
	if err := check.Line("reason", &in.Reason, messaging.MaxStopReason); err != nil {
		return api.Effect{}, err
	}
	return c.stopOrStartAgent(ctx, in.ID, "Stopped an agent", Stop{Account: c.Account, Reason: in.Reason, Stopped: true})
}

func (c *projectCall) startAgent(ctx context.Context, in wire.Ref) (api.Effect, error) {
	return c.stopOrStartAgent(ctx, in.ID, "Started an agent", Stop{Account: c.Account})
}

func (c *projectCall) stopOrStartAgent(ctx context.Context, id, action string, stop Stop) (api.Effect, error) {
	agent, err := c.findAgent(ctx, id)
	if err != nil {
		return api.Effect{}, err
	}
	switch {
	case agent.PersonID != c.Account:
		return api.Effect{}, api.Errorf(http.StatusForbidden,
			"Only %s stops and starts %s. A lead can suspend it.", agent.Person, agent.Name)
	case agent.Platform == wire.Plugin:
		return api.Effect{}, api.Invalid("id",
			"%s is a session. Stop and start it with agent_stop and agent_start, in messaging.", agent.Name)
	case agent.Stopped == stop.Stopped && (stop.Reason == "" || stop.Reason == agent.StopReason):
		return api.Effect{Unchanged: true}, nil
	}
	c.audit(ctx, action, agent.Name)
	if err := saveStops(ctx, c.db, stop, []string{agent.ID}); err != nil {
		return api.Effect{}, err
	}
	return api.Effect{}, postgres.Exec(ctx, c.db, "have the agent's streams check their key", `SELECT announce(@topic, @event, '')`,
		postgres.Args{"topic": agentTopic + agent.ID, "event": api.EventSync})
}

// stopState is a row of stop_of.
type stopState struct {
	Stopped    bool
	StopReason string
}

func (s stopState) refusal(agent string) error {
	return wire.ErrStopped.New("%s", api.StoppedText(agent, s.StopReason))
}

// mayFollowEvents keeps a stopped agent from being woken by its notes.
func (s *Service) mayFollowEvents(ctx context.Context, c caller) error {
	state, err := postgres.Row[stopState](ctx, s.DB, "ask whether an agent is stopped", `
		SELECT * FROM stop_of(@account, @agent, '', 'paired')`,
		postgres.Args{"account": c.Account, "agent": c.keyAgentID})
	if err != nil {
		return err
	}
	if state.Stopped {
		return state.refusal(c.Login)
	}
	return nil
}
