package core

import (
	"context"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// attach adds a listener to an agent: a program's key, or the caller's AI session in place of any other.
func attach(ctx context.Context, tx pgx.Tx, c Caller, owner Participant, in wire.RegisterRequest) (registration, error) {
	agent, err := lockAttachable(ctx, tx, c, in)
	if err != nil {
		return registration{}, err
	}
	if in.ProgramSecret {
		audit.Note(ctx, "Created a key", strings.TrimSuffix(agent.Handle+": "+in.Label, ": "))
		return addListener(ctx, tx, c, agent, in)
	}
	if err := unbindEnded(ctx, tx, c); err != nil {
		return registration{}, err
	}
	served, err := findStillServing(ctx, tx, c, agent, in)
	if postgres.Missing(err) {
		return replaceServingSession(ctx, tx, c, owner, agent, in)
	}
	if err != nil {
		return registration{}, err
	}
	return registration{participant: served}, bind(ctx, tx, c, served)
}

// findStillServing finds the caller's own live listener of an agent: by its connection, its host_session, or the `as` that it was given.
func findStillServing(ctx context.Context, tx pgx.Tx, c Caller, agent Participant, in wire.RegisterRequest) (Participant, error) {
	var named []int
	for _, name := range []string{in.As, in.Attach} {
		if id, listener := splitActingName(name); id == agent.ID && c.Who == api.Tool {
			named = append(named, listener)
		}
	}
	return findWithListener(ctx, tx, "ask whether a caller serves an agent", `
		SELECT * FROM listener_facts WHERE id = @agent AND NOT listener_ended AND ai_session AND grant_id = @grant AND (
			number = ANY (@named)
			OR number IN (SELECT listener FROM bindings WHERE connection = ANY (@connections) AND participant_id = @agent))`,
		postgres.Args{
			"agent": agent.ID, "grant": c.Grant, "named": named,
			"connections": []string{c.Connection, c.inHostSession(in.HostSession).Connection},
		})
}

// replaceServingSession has the caller's AI session serve an agent, in place of the one that does now.
func replaceServingSession(
	ctx context.Context, tx pgx.Tx, c Caller, owner, agent Participant, in wire.RegisterRequest,
) (registration, error) {
	audit.Note(ctx, "Attached a session", agent.Handle)
	sessions, err := postgres.Rows[listenerRef](ctx, tx, "find the session that serves an agent", `
		SELECT participant_id, number FROM listeners WHERE participant_id = @agent AND kind = 'session' AND ended_at IS NULL`,
		postgres.Args{"agent": agent.ID})
	if err != nil {
		return registration{}, err
	}
	replaced, err := endListeners(ctx, tx, sessions, "This agent is now served by another session (a session of "+owner.Handle+"). "+
		"You no longer serve it; do not run the hold line again. To message again, register a session of your own.")
	if err != nil {
		return registration{}, err
	}
	done, err := addListener(ctx, tx, c, agent, in)
	if err != nil {
		return registration{}, err
	}
	if len(replaced) > 0 {
		done.replaced = &replaced[0]
	}
	return done, bind(ctx, tx, c, done.participant)
}

// lockAttachable finds an agent of the caller's account or team, and locks it so that attaches take turns.
func lockAttachable(ctx context.Context, tx pgx.Tx, c Caller, in wire.RegisterRequest) (Participant, error) {
	name, _ := splitActingName(in.Attach)
	agent, err := FindParticipant(ctx, tx, "attach", name)
	if err != nil {
		return Participant{}, err
	}
	onTeam, err := postgres.Value[bool](ctx, tx, "lock an agent", `
		SELECT EXISTS (SELECT FROM readers WHERE channel_id = p.team_id AND account_id = @account AND until_seq IS NULL FOR SHARE)
		FROM participants p WHERE id = @agent FOR NO KEY UPDATE`,
		postgres.Args{"agent": agent.ID, "account": c.Account})
	if err != nil {
		return Participant{}, err
	}
	return agent, mayAttach(c, agent, onTeam, in.ProgramSecret)
}

func mayAttach(c Caller, agent Participant, onTeam, forProgram bool) error {
	own := agent.Account == c.Account
	switch {
	case !own && !onTeam && agent.Visibility == wire.Public:
		return api.Errorf(http.StatusForbidden, "Only the account that owns %s, and those on its team, attach to it.", agent.Handle).
			At("attach")
	case !own && !onTeam:
		return ErrUnreachable.At("attach")
	case !own && forProgram:
		return api.Errorf(http.StatusForbidden, "Only the owner of %s creates keys for it. Attach without `program_secret`.", agent.Handle)
	case agent.Kind != wire.Standing:
		return api.Invalid("attach", "%s is not an agent. Carry on as a session with `resume`.", agent.Handle)
	}
	return agent.mustBeLive("attach")
}
