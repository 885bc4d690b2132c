package projects

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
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
	pairingLifetime = 10 * time.Minute
	// maxAgents bounds the list, which is not paged.
	maxAgents = 200
)

func checkPairRequest(in *wire.PairRequest) error {
	if err := check.Name("name", &in.Name); err != nil {
		return err
	}
	if err := check.OneOf("role", &in.Role, wire.Generator, wire.Orchestrator, wire.Evaluator, wire.SubAgent); err != nil {
		return err
	}
	return check.Line("clientId", &in.ClientID, wire.MaxReplayKey)
}

// pair creates an agent and its pairing code. A repeat gets the same code, while that is unused.
func (c *projectCall) pair(ctx context.Context, in wire.PairRequest) (wire.Pairing, error) {
	if err := checkPairRequest(&in); err != nil {
		return wire.Pairing{}, err
	}
	clientID := cmp.Or(in.ClientID, rand.Text())
	agent := wire.Identity{Name: in.Name, Platform: wire.Paired, Role: in.Role, Scopes: slices.Clone(roleScopes[in.Role])}

	type unusedCode struct {
		ID     string
		PairBy time.Time
		Hash   []byte
	}
	unused, err := postgres.Row[unusedCode](ctx, c.db, "look for an unused pairing code", `
		SELECT id, pair_by, hash FROM agents
		WHERE project_id = @project AND lower(name) = lower(@name) AND NOT ended AND role = @role AND pair_by > now()`,
		postgres.Args{"project": c.project.ID, "name": in.Name, "role": in.Role})
	if postgres.Missing(err) {
		return c.createAgent(ctx, agent, clientID)
	}
	if err != nil {
		return wire.Pairing{}, err
	}
	code, hash := c.pairingCode(unused.ID, clientID)
	if !bytes.Equal(hash, unused.Hash) {
		return c.createAgent(ctx, agent, clientID)
	}
	agent.ID = unused.ID
	return wire.Pairing{Effect: api.Effect{Unchanged: true}, Code: code, ExpiresAt: unused.PairBy, Agent: agent}, nil
}

// pairingCode is derived, and not random, so that a repeat gets the same code though only its hash is stored.
func (c *projectCall) pairingCode(agentID, clientID string) (code string, hash []byte) {
	return secret.Code.From(agentID, c.Grant, clientID)
}

func (c *projectCall) createAgent(ctx context.Context, agent wire.Identity, clientID string) (wire.Pairing, error) {
	// Pairing a name again replaces a code that was never used.
	err := postgres.Exec(ctx, c.db, "drop the unused pairing code", `
		DELETE FROM agents WHERE project_id = @project AND pair_by IS NOT NULL AND lower(name) = lower(@name)`,
		postgres.Args{"project": c.project.ID, "name": agent.Name})
	if err != nil {
		return wire.Pairing{}, err
	}
	agents, err := c.countAgents(ctx)
	if err != nil {
		return wire.Pairing{}, err
	}
	if agents >= maxAgents {
		return wire.Pairing{}, api.Errorf(http.StatusBadRequest, "A project takes %d agents at most. End a key first.", maxAgents)
	}
	agent.ID, err = newID(ctx, c.db)
	if err != nil {
		return wire.Pairing{}, err
	}
	code, hash := c.pairingCode(agent.ID, clientID)
	expiresAt, err := postgres.Value[time.Time](ctx, c.db, "create an agent", `
		INSERT INTO agents (id, project_id, account_id, name, platform, role, hash, grant_id, pair_by)
		VALUES (@id, @project, @account, @name, @platform, @role, @hash, @grant, now() + @lifetime::interval)
		RETURNING pair_by`,
		postgres.Args{
			"id": agent.ID, "project": c.project.ID, "account": c.Account, "name": agent.Name, "platform": agent.Platform,
			"role": agent.Role, "hash": hash, "grant": c.Grant, "lifetime": pairingLifetime,
		})
	if postgres.Violates(err, "agents_name") {
		return wire.Pairing{}, wire.ErrConflict.New("%s already has an agent named %s. Choose another name, or end that one's key.",
			c.project.Name, agent.Name).At("name")
	}
	if err != nil {
		return wire.Pairing{}, err
	}
	c.audit(ctx, "Paired an agent", agent.Name)
	return wire.Pairing{Code: code, ExpiresAt: expiresAt, Agent: agent}, nil
}

var errNoPairingCode = api.Errorf(http.StatusUnauthorized, "This pairing code is unknown, used or expired. Ask a lead for a new one.")

// connect trades a pairing code for the agent's key.
func (s *Service) connect(ctx context.Context, c caller, in wire.CodeRequest) (wire.Connected, error) {
	token, hash := secret.ProjectKey.New()
	agent, err := postgres.InTx(ctx, s.DB, func(tx pgx.Tx) (agentRow, error) {
		agent, err := postgres.Row[agentRow](ctx, tx, "trade a pairing code for a key", `
			UPDATE agents a SET hash = @key_hash, pair_by = NULL, last_call = now()
			FROM members m
			WHERE a.hash = @code_hash AND a.pair_by > now() AND (m.project_id, m.account_id) = (a.project_id, a.account_id)
			RETURNING a.id, a.name, a.platform, a.role, a.project_id, a.account_id AS person_id, m.role AS person_role`,
			postgres.Args{"code_hash": hashCode(in.Code), "key_hash": hash})
		if err != nil {
			return agentRow{}, postgres.IfMissing(err, errNoPairingCode)
		}
		if err := s.Identity.Standing(ctx, agent.PersonID); err != nil {
			return agentRow{}, err
		}
		return agent, announceToMembers(ctx, tx, agent.ProjectID, wire.EventWork)
	})
	if err != nil {
		return wire.Connected{}, err
	}
	return wire.Connected{Token: token, Agent: c.agentToWire(agent).Identity}, nil
}

// hashCode is the stored form of a pairing code or an invitation's code, as it was typed.
func hashCode(typed string) []byte { return secret.Hash(strings.ToLower(strings.TrimSpace(typed))) }
