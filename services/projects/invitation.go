package projects

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const (
	invitationLife = 7 * 24 * time.Hour
	maxInvitations = 50
	// maxMembers bounds the list, which is not paged.
	maxMembers = 500
	// joinPath, with a code after it, is the dashboard's page for accepting an invitation.
	joinPath = "/projects/join?code="
)

const invitationSQL = `i.id, i.role, m.name, i.expires_at FROM invitations i JOIN members m USING (project_id, account_id)
	JOIN projects p ON p.id = i.project_id WHERE i.expires_at > now()`

var errNoInvitation = api.Errorf(http.StatusNotFound, "This invitation has been used, was withdrawn or has expired. Ask a lead of the project for a new one.")

func invitationTargets(i *wire.Invitation) []any { return []any{&i.ID, &i.Role, &i.By, &i.ExpiresAt} }

func (v *visit) invite(ctx context.Context, in wire.InviteRequest) (out wire.Invited, err error) {
	err = cmp.Or(checkRole(&in.Role),
		below(ctx, v.db, maxInvitations, "A project takes %d open invitations at most. Withdraw one first.", `invitations WHERE project_id = $1 AND expires_at > now()`, v.project.ID))
	if err != nil {
		return out, err
	}
	code, hash := secret.Link.New()
	out = wire.Invited{Invitation: wire.Invitation{Role: in.Role, By: v.Login}, Code: code, URL: v.service.Site.Origin + joinPath + code}
	if out.Newcomers = v.service.Enrol != nil; out.Newcomers {
		out.URL = v.service.Site.Origin + newcomerPath + code
	}
	err = v.db.QueryRow(ctx, `INSERT INTO invitations (hash, project_id, account_id, role, grant_id, expires_at) VALUES ($1, $2, $3, $4, $5, now() + $6::interval) RETURNING id, expires_at`,
		hash, v.project.ID, v.Account, in.Role, v.Grant, invitationLife).Scan(&out.ID, &out.ExpiresAt)
	v.note(ctx, "Made an invitation", "a "+string(in.Role))
	return out, err
}

func (v *visit) endInvitation(ctx context.Context, in wire.Ref) (out api.None, err error) {
	v.note(ctx, "Withdrew an invitation", "an invitation")
	return out, v.exec(ctx, `DELETE FROM invitations WHERE project_id = $1 AND id = $2`, v.project.ID, asID(in.ID))
}

// offer finds an invitation that still stands. One from a suspended account does not.
func (s *Service) offer(ctx context.Context, db postgres.DB, code string) (out wire.Offer, err error) {
	var inviter string
	err = db.QueryRow(ctx, `SELECT p.id, p.name, i.account_id, `+invitationSQL+` AND i.hash = $1`, hashCode(code)).
		Scan(append([]any{&out.ProjectID, &out.ProjectName, &inviter}, invitationTargets(&out.Invitation)...)...)
	if err != nil {
		return out, postgres.IfMissing(err, errNoInvitation)
	}
	if err = s.Identity.Standing(ctx, inviter); api.HasStatus(err, http.StatusUnauthorized) {
		return wire.Offer{}, errNoInvitation
	}
	return out, err
}

func (s *Service) readInvitation(ctx context.Context, _ caller, in wire.CodeRequest) (wire.Offer, error) {
	return s.offer(ctx, s.DB, in.Code)
}

func (s *Service) join(ctx context.Context, c caller, in wire.CodeRequest) (wire.Offer, error) {
	offer, err := s.accept(ctx, in.Code, func() (wire.Named, error) { return wire.Named{ID: c.Account, Name: c.Login}, nil })
	audit.Note(ctx, "Joined a project", offer.ProjectName)
	return offer, err
}

// accept spends an invitation on the account that who gives. A refusal leaves it unspent, as does already being in the project.
func (s *Service) accept(ctx context.Context, code string, who func() (wire.Named, error)) (out wire.Offer, err error) {
	err = pgx.BeginFunc(ctx, s.DB, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM projects WHERE id = (SELECT project_id FROM invitations WHERE hash = $1) FOR NO KEY UPDATE`, hashCode(code)); err != nil {
			return err
		}
		if out, err = s.offer(ctx, tx, code); err != nil {
			return err
		}
		if err := below(ctx, tx, maxMembers, "A project takes %d people at most.", `members WHERE project_id = $1`, out.ProjectID); err != nil {
			return err
		}
		account, err := who()
		if err == nil {
			err = roomForProject(ctx, tx, account.ID)
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH joined AS (INSERT INTO members VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING 1)
			DELETE FROM invitations WHERE id = $5 AND EXISTS (TABLE joined)`, out.ProjectID, account.ID, account.Name, out.Role, out.ID)
		return cmp.Or(err, tellMembers(ctx, tx, out.ProjectID, wire.EventProject))
	})
	return out, err
}
