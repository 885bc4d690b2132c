package projects

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	invitationLife = 7 * 24 * time.Hour
	maxInvitations = 50
	// joinPath, with a code after it, is the dashboard's page for accepting an invitation.
	joinPath = "/projects/join?code="
)

func invitationTargets(i *wire.Invitation) []any { return []any{&i.ID, &i.Role, &i.By, &i.ExpiresAt} }

func (v *visit) openInvitations(ctx context.Context) ([]wire.Invitation, error) {
	return postgres.Collect(ctx, v.db, invitationTargets, `
		SELECT i.id, i.role, m.name, i.expires_at FROM invitations i JOIN members m USING (project_id, account_id)
		WHERE i.project_id = $1 AND i.expires_at > now() AND i.accepted_by IS NULL ORDER BY i.expires_at`, v.project.ID)
}

func (v *visit) invite(ctx context.Context, in wire.InviteRequest) (out wire.Invited, err error) {
	if err := checkRole(&in.Role); err != nil {
		return out, err
	}
	if err := check.Line("clientId", &in.ClientID, maxReplayKey); err != nil {
		return out, err
	}
	if in.ClientID == "" {
		in.ClientID = rand.Text()
	}
	out.Role, out.By = in.Role, v.Login
	err = v.db.QueryRow(ctx, `
		SELECT id, expires_at FROM invitations
		WHERE project_id = $1 AND grant_id = $2 AND form = $3 AND role = $4 AND expires_at > now() AND accepted_by IS NULL`,
		v.project.ID, v.Grant, secret.Hash(in.ClientID), in.Role).Scan(&out.ID, &out.ExpiresAt)
	if out.Unchanged = !errors.Is(err, pgx.ErrNoRows); !out.Unchanged {
		err = v.addInvitation(ctx, &out.Invitation, in.ClientID)
	}
	if err != nil {
		return out, err
	}
	out.Code, _ = v.invitationCode(out.ID, in.ClientID)
	out.URL = v.service.Site.Origin + joinPath + out.Code
	if out.Newcomers = v.service.newcomers; out.Newcomers {
		out.URL = v.service.Site.Origin + newcomerPath + out.Code
	}
	return out, nil
}

// invitationCode is worked out, and not drawn, so that a repeat gets the same code though only its hash is stored.
func (v *visit) invitationCode(id, clientID string) (code string, hash []byte) {
	return secret.Link.From(id, v.Grant, clientID)
}

func (v *visit) addInvitation(ctx context.Context, made *wire.Invitation, clientID string) error {
	err := below(ctx, v.db, maxInvitations, "A project takes %d open invitations at most. Withdraw one first.",
		`invitations WHERE project_id = $1 AND expires_at > now() AND accepted_by IS NULL`, v.project.ID)
	if err != nil {
		return err
	}
	if err := v.db.QueryRow(ctx, `SELECT gen_random_uuid()`).Scan(&made.ID); err != nil {
		return fmt.Errorf("draw an invitation's id: %w", err)
	}
	_, hash := v.invitationCode(made.ID, clientID)
	v.note(ctx, "Created an invitation", "for a "+string(made.Role))
	return v.db.QueryRow(ctx, `
		INSERT INTO invitations (id, hash, project_id, account_id, role, grant_id, form, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, now() + $8::interval) RETURNING expires_at`,
		made.ID, hash, v.project.ID, v.Account, made.Role, v.Grant, secret.Hash(clientID), invitationLife).Scan(&made.ExpiresAt)
}

func (v *visit) endInvitation(ctx context.Context, in wire.Ref) (out api.Effect, err error) {
	var role wire.Role
	var joined *string
	err = v.db.QueryRow(ctx, `
		WITH withdrawn AS (DELETE FROM invitations WHERE project_id = $1 AND id = $2 AND accepted_by IS NULL)
		SELECT i.role, m.name FROM invitations i LEFT JOIN members m ON (m.project_id, m.account_id) = (i.project_id, i.accepted_by)
		WHERE i.project_id = $1 AND i.id = $2 AND i.expires_at > now() AND (i.accepted_by IS NULL OR m.name IS NOT NULL)`,
		v.project.ID, asID(in.ID)).Scan(&role, &joined)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return api.Effect{Unchanged: true}, nil
	case err != nil:
		return out, fmt.Errorf("withdraw an invitation: %w", err)
	case joined != nil:
		return out, wire.ErrConflict.New("%s has accepted this invitation already. Remove them or change their role instead.", *joined)
	}
	v.note(ctx, "Withdrew an invitation", "for a "+string(role))
	return out, nil
}
