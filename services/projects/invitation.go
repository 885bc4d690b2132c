package projects

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	invitationLifetime = 7 * 24 * time.Hour
	maxInvitations     = 50
	// joinPath, with a code after it, is the dashboard's page for accepting an invitation.
	joinPath = "/projects/join?code="
)

func (c *projectCall) listOpenInvitations(ctx context.Context) ([]wire.Invitation, error) {
	return postgres.Rows[wire.Invitation](ctx, c.db, "list the open invitations", `
		SELECT i.id, i.role, m.name AS by, i.expires_at FROM open_invitations i JOIN members m USING (project_id, account_id)
		WHERE i.project_id = @project ORDER BY i.expires_at`,
		postgres.Args{"project": c.project.ID})
}

// invite creates an invitation. A repeat gets the same one, while that is open.
func (c *projectCall) invite(ctx context.Context, in wire.InviteRequest) (wire.Invited, error) {
	if err := checkRole(&in.Role); err != nil {
		return wire.Invited{}, err
	}
	if err := check.Line("clientId", &in.ClientID, wire.MaxReplayKey); err != nil {
		return wire.Invited{}, err
	}
	clientID := cmp.Or(in.ClientID, rand.Text())
	invitation, err := postgres.Row[wire.Invitation](ctx, c.db, "look for the same invitation", `
		SELECT id, role, expires_at FROM open_invitations
		WHERE project_id = @project AND grant_id = @grant AND form = @client_id_hash AND role = @role`,
		postgres.Args{"project": c.project.ID, "grant": c.Grant, "client_id_hash": secret.Hash(clientID), "role": in.Role})
	isNew := postgres.Missing(err)
	if isNew {
		invitation, err = c.createInvitation(ctx, in.Role, clientID)
	}
	if err != nil {
		return wire.Invited{}, err
	}
	invitation.By = c.Login
	code, _ := c.invitationCode(invitation.ID, clientID)
	newcomers, err := c.service.admitsNewcomers(ctx, c.db.(pgx.Tx), code)
	if err != nil {
		return wire.Invited{}, err
	}
	page := joinPath
	if newcomers {
		page = newcomerPath
	}
	return wire.Invited{
		Effect: api.Effect{Unchanged: !isNew}, Invitation: invitation,
		Code: code, URL: c.service.Site.Origin + page + code, Newcomers: newcomers,
	}, nil
}

// invitationCode is derived, and not random, so that a repeat gets the same code though only its hash is stored.
func (c *projectCall) invitationCode(id, clientID string) (code string, hash []byte) {
	return secret.Link.From(id, c.Grant, clientID)
}

func (c *projectCall) createInvitation(ctx context.Context, role wire.Role, clientID string) (wire.Invitation, error) {
	open, err := postgres.Value[int](ctx, c.db, "count the open invitations", `
		SELECT count(*) FROM open_invitations WHERE project_id = @project`,
		postgres.Args{"project": c.project.ID})
	if err != nil {
		return wire.Invitation{}, err
	}
	if open >= maxInvitations {
		return wire.Invitation{}, api.Errorf(http.StatusBadRequest,
			"A project takes %d open invitations at most. Withdraw one first.", maxInvitations)
	}
	byAdministrator, err := c.confirmAdministrator(ctx, c.db.(pgx.Tx))
	if err != nil {
		return wire.Invitation{}, err
	}
	id, err := newID(ctx, c.db)
	if err != nil {
		return wire.Invitation{}, err
	}
	_, hash := c.invitationCode(id, clientID)
	c.audit(ctx, "Created an invitation", "for a "+string(role))
	return postgres.Row[wire.Invitation](ctx, c.db, "create an invitation", `
		INSERT INTO invitations (id, hash, project_id, account_id, role, grant_id, form, expires_at, by_administrator)
		VALUES (@id, @hash, @project, @account, @role, @grant, @client_id_hash, now() + @lifetime::interval, @by_administrator)
		RETURNING id, role, expires_at`,
		postgres.Args{
			"id": id, "hash": hash, "project": c.project.ID, "account": c.Account, "role": role, "grant": c.Grant,
			"client_id_hash": secret.Hash(clientID), "lifetime": invitationLifetime, "by_administrator": byAdministrator,
		})
}

func (c *projectCall) endInvitation(ctx context.Context, in wire.Ref) (api.Effect, error) {
	type endedInvitation struct {
		Role wire.Role
		// AcceptedBy is the name of the member who joined by it, if one did.
		AcceptedBy *string
	}
	invitation, err := postgres.Row[endedInvitation](ctx, c.db, "withdraw an invitation", `
		WITH withdrawn AS (DELETE FROM invitations WHERE project_id = @project AND id = @id AND accepted_by IS NULL)
		SELECT i.role, m.name AS accepted_by
		FROM invitations i LEFT JOIN members m ON (m.project_id, m.account_id) = (i.project_id, i.accepted_by)
		WHERE i.project_id = @project AND i.id = @id AND i.expires_at > now() AND (i.accepted_by IS NULL OR m.name IS NOT NULL)`,
		postgres.Args{"project": c.project.ID, "id": asID(in.ID)})
	if postgres.Missing(err) {
		return api.Effect{Unchanged: true}, nil
	}
	if err != nil {
		return api.Effect{}, err
	}
	if invitation.AcceptedBy != nil {
		return api.Effect{}, wire.ErrConflict.New(
			"%s has accepted this invitation already. Remove them or change their role instead.", *invitation.AcceptedBy)
	}
	c.audit(ctx, "Withdrew an invitation", "for a "+string(invitation.Role))
	return api.Effect{}, nil
}
