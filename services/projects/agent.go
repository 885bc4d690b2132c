package projects

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	pairingLife = 10 * time.Minute
	// maxAgents bounds the list, which is not paged.
	maxAgents = 200
)

// These are about an agent a.
const (
	complianceSQL   = `(SELECT coalesce(round(100 * avg(clean::integer)), 100) FROM (SELECT clean FROM handoffs WHERE agent_id = a.id ORDER BY position DESC LIMIT 20) h)`
	activeTicketSQL = `LEFT JOIN LATERAL (
		SELECT latest.* FROM unnest('{in_progress,blocked}'::text[] || (SELECT columns FROM projects WHERE id = a.project_id)) WITH ORDINALITY s (status, n),
		LATERAL (SELECT id, key, title, status, expected_files, claimed_files FROM tickets WHERE assignee_id = a.id AND status = s.status ORDER BY updated_at DESC LIMIT 1) latest
		ORDER BY n LIMIT 1) t ON true`
)

func (v *visit) agentsWhere(ctx context.Context, condition string, args ...any) ([]wire.Agent, error) {
	type row struct {
		wire.Agent
		personRole wire.Role
	}
	rows, err := postgres.Collect(ctx, v.db, func(a *row) []any {
		return []any{&a.ID, &a.Name, &a.Platform, &a.Role, &a.PersonID, &a.Person, &a.personRole, &a.PairBy, &a.LastCall, &a.Suspension, &a.BriefRead,
			&a.ComplianceScore, &a.NoHandoffs, &a.TicketKey, &a.Notes}
	}, `SELECT a.id, a.name, a.platform, a.role, a.account_id, m.name, m.role, a.pair_by, a.last_call, a.suspension, a.brief_read,
		`+complianceSQL+`, NOT EXISTS (SELECT FROM handoffs WHERE agent_id = a.id), coalesce(t.key, ''), `+notesSQL+`
		FROM agents a JOIN members m USING (project_id, account_id) `+activeTicketSQL+`
		WHERE a.project_id = $1 AND NOT a.ended AND coalesce(a.pair_by > now(), true) AND `+condition+` ORDER BY lower(a.name)`, append([]any{v.project.ID}, args...)...)
	agents := []wire.Agent{}
	for _, a := range rows {
		a.Scopes = scopesOf(a.Role, a.personRole)
		inUTC(a.Notes)
		agents = append(agents, a.Agent)
	}
	return agents, err
}

func (v *visit) agents(ctx context.Context, _ api.None) (out wire.AgentList, err error) {
	out.Agents, err = v.agentsWhere(ctx, `true`)
	return out, err
}

func (v *visit) findAgent(ctx context.Context, id string) (wire.Agent, error) {
	found, err := v.agentsWhere(ctx, `a.id = $2`, asID(id))
	if len(found) == 0 {
		return wire.Agent{}, cmp.Or[error](err, api.Errorf(http.StatusNotFound, "%s has no such agent. Its key may have ended.", v.project.Name))
	}
	return found[0], err
}

// stoppable finds an agent that the caller may stop: any for a lead, and otherwise their own.
func (v *visit) stoppable(ctx context.Context, id string) (wire.Agent, error) {
	agent, err := v.findAgent(ctx, id)
	if err == nil && agent.PersonID != v.Account {
		err = v.allow(need{lead: true})
	}
	return agent, err
}

func (v *visit) pair(ctx context.Context, in wire.PairRequest) (out wire.Pairing, err error) {
	if err := cmp.Or(check.Name("name", &in.Name), check.OneOf("role", &in.Role, wire.Generator, wire.Orchestrator, wire.Evaluator, wire.SubAgent)); err != nil {
		return out, err
	}
	if err := check.Line("clientId", &in.ClientID, maxReplayKey); err != nil {
		return out, err
	}
	in.ClientID = cmp.Or(in.ClientID, rand.Text())
	out.Agent = wire.Identity{Name: in.Name, Platform: wire.Paired, Role: in.Role, Scopes: roleScopes[in.Role]}
	var stored []byte
	err = v.db.QueryRow(ctx, `
		SELECT id, pair_by, hash FROM agents WHERE project_id = $1 AND lower(name) = lower($2) AND NOT ended AND role = $3 AND pair_by > now()`,
		v.project.ID, in.Name, in.Role).Scan(&out.Agent.ID, &out.ExpiresAt, &stored)
	if postgres.IfMissing(err, nil) != nil {
		return out, fmt.Errorf("look for an unused pairing code: %w", err)
	}
	if code, hash := v.pairingCode(out.Agent.ID, in.ClientID); bytes.Equal(hash, stored) {
		out.Code, out.Unchanged = code, true
		return out, nil
	}
	err = v.addAgent(ctx, &out, in.ClientID)
	return out, err
}

// pairingCode is worked out, and not drawn, so that a repeat gets the same code though only its hash is stored.
func (v *visit) pairingCode(agent, clientID string) (code string, hash []byte) {
	return secret.Code.From(agent, v.Grant, clientID)
}

func (v *visit) addAgent(ctx context.Context, made *wire.Pairing, clientID string) error {
	a := &made.Agent
	// Pairing a name again replaces a code that was never used.
	err := v.exec(ctx, `DELETE FROM agents WHERE project_id = $1 AND pair_by IS NOT NULL AND lower(name) = lower($2)`, v.project.ID, a.Name)
	if err != nil {
		return fmt.Errorf("drop the unused pairing code: %w", err)
	}
	err = below(ctx, v.db, maxAgents, "A project takes %d agents at most. End a key first.",
		`agents WHERE project_id = $1 AND NOT ended`, v.project.ID)
	if err != nil {
		return err
	}
	if err := v.db.QueryRow(ctx, `SELECT gen_random_uuid()`).Scan(&a.ID); err != nil {
		return fmt.Errorf("draw an agent's id: %w", err)
	}
	code, hash := v.pairingCode(a.ID, clientID)
	err = v.db.QueryRow(ctx, `
		INSERT INTO agents (id, project_id, account_id, name, platform, role, hash, grant_id, pair_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, now() + $9::interval) RETURNING pair_by`,
		a.ID, v.project.ID, v.Account, a.Name, a.Platform, a.Role, hash, v.Grant, pairingLife).Scan(&made.ExpiresAt)
	if postgres.Violates(err, "agents_name") {
		return wire.ErrConflict.New("%s already has an agent named %s. Choose another name, or end that one's key.",
			v.project.Name, a.Name).At("name")
	}
	made.Code = code
	v.note(ctx, "Paired an agent", a.Name)
	return err
}

func (s *Service) connect(ctx context.Context, _ caller, in wire.CodeRequest) (out wire.Connected, err error) {
	token, hash := secret.ProjectKey.New()
	err = postgres.Tx(ctx, s.DB, func(tx pgx.Tx) error {
		var project, account string
		var role wire.Role
		err := tx.QueryRow(ctx, `
			UPDATE agents a SET hash = $2, pair_by = NULL, last_call = now() FROM members m
			WHERE a.hash = $1 AND a.pair_by > now() AND (m.project_id, m.account_id) = (a.project_id, a.account_id)
			RETURNING a.id, a.name, a.platform, a.role, a.project_id, a.account_id, m.role`, hashCode(in.Code), hash,
		).Scan(&out.Agent.ID, &out.Agent.Name, &out.Agent.Platform, &out.Agent.Role, &project, &account, &role)
		if err != nil {
			return postgres.IfMissing(err, api.Errorf(http.StatusUnauthorized, "This pairing code is unknown, used or expired. Ask a lead for a new one."))
		}
		out.Token, out.Agent.Scopes = token, scopesOf(out.Agent.Role, role)
		return cmp.Or(s.Identity.Standing(ctx, account), tellMembers(ctx, tx, project, wire.EventWork))
	})
	return out, err
}

func hashCode(typed string) []byte { return secret.Hash(strings.ToLower(strings.TrimSpace(typed))) }

func (v *visit) suspend(ctx context.Context, agent, reason string) error {
	return v.exec(ctx, `WITH freed AS (DELETE FROM claims WHERE agent_id = $1) UPDATE agents SET suspension = $2 WHERE id = $1`, agent, reason)
}

func (v *visit) suspendAgent(ctx context.Context, in wire.SuspendRequest) (out api.Effect, err error) {
	agent, err := v.stoppable(ctx, in.ID)
	if err != nil {
		return out, err
	}
	if err := check.Line("reason", &in.Reason, maxLine); err != nil {
		return out, err
	}
	reason := cmp.Or(in.Reason, agent.Suspension, v.Login+" suspended it.")
	if reason == agent.Suspension {
		return api.Effect{Unchanged: true}, nil
	}
	v.note(ctx, "Suspended an agent", agent.Name)
	return out, v.suspend(ctx, agent.ID, reason)
}

func (v *visit) reinstate(ctx context.Context, in wire.Ref) (out api.Effect, err error) {
	agent, err := v.findAgent(ctx, in.ID)
	if err != nil {
		return out, err
	}
	if agent.Suspension == "" {
		return api.Effect{Unchanged: true}, nil
	}
	v.note(ctx, "Reinstated an agent", agent.Name)
	return out, v.exec(ctx, `UPDATE agents SET suspension = '' WHERE id = $1`, agent.ID)
}

func (v *visit) endAgent(ctx context.Context, in wire.Ref) (out api.Effect, err error) {
	err = v.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM agents WHERE project_id = $1 AND id = $2 AND ended)`,
		v.project.ID, asID(in.ID)).Scan(&out.Unchanged)
	if err != nil || out.Unchanged {
		return out, err
	}
	agent, err := v.stoppable(ctx, in.ID)
	if err != nil {
		return out, err
	}
	if agent.Platform == wire.OAuth {
		return out, api.Errorf(http.StatusBadRequest,
			"%s signs in and has no key. Suspend it here, or its person can disconnect the app in their settings.", agent.Name)
	}
	v.note(ctx, "Ended an agent's key", agent.Name)
	return out, retire(ctx, v.db, v.project.ID, `id = $2`, agent.ID)
}
