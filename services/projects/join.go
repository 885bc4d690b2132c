package projects

import (
	"context"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// maxMembers bounds the list, which is not paged.
const maxMembers = 500

var errNoInvitation = api.Errorf(http.StatusNotFound,
	"This invitation has been used, was withdrawn or has expired. Ask a lead of the project for a new one.")

// offered is an invitation as one account finds it.
type offered struct {
	wire.Offer
	// acceptedBy is the account that spent it, if one has.
	acceptedBy string
}

// findOffer finds an invitation that has not expired. One from a suspended account is not found, nor by someone who has lost a role since.
func (s *Service) findOffer(ctx context.Context, db postgres.DB, code, account string) (o offered, err error) {
	var inviter string
	var outdated bool
	err = db.QueryRow(ctx, `
		SELECT i.id, i.role, m.name, i.expires_at, p.id, p.name, i.account_id, coalesce(i.accepted_by, ''),
			coalesce((SELECT role FROM members WHERE project_id = p.id AND account_id = $2), ''),
			EXISTS (SELECT FROM demotions WHERE project_id = p.id AND account_id = $2 AND at > i.created_at)
		FROM invitations i JOIN members m USING (project_id, account_id) JOIN projects p ON p.id = i.project_id
		WHERE i.hash = $1 AND i.expires_at > now()`, hashCode(code), account,
	).Scan(&o.ID, &o.Role, &o.By, &o.ExpiresAt, &o.ProjectID, &o.ProjectName, &inviter, &o.acceptedBy, &o.YourRole, &outdated)
	switch {
	case err != nil:
		return offered{}, postgres.IfMissing(err, errNoInvitation)
	case outdated && o.acceptedBy != "":
		return offered{}, errNoInvitation
	case outdated:
		return offered{}, api.Errorf(http.StatusNotFound,
			"This invitation was created before you left the project or lost a role in it. Ask a lead of the project for a new one.")
	}
	if err = s.Identity.Standing(ctx, inviter); api.HasStatus(err, http.StatusUnauthorized) {
		return offered{}, errNoInvitation
	}
	return o, err
}

// lockOffer is findOffer for a transaction that may spend the invitation.
func (s *Service) lockOffer(ctx context.Context, tx pgx.Tx, code, account string) (offered, error) {
	_, err := tx.Exec(ctx, `SELECT FROM projects WHERE id = (SELECT project_id FROM invitations WHERE hash = $1) FOR NO KEY UPDATE`,
		hashCode(code))
	if err != nil {
		return offered{}, fmt.Errorf("lock an invitation's project: %w", err)
	}
	return s.findOffer(ctx, tx, code, account)
}

func (s *Service) readInvitation(ctx context.Context, c caller, in wire.CodeRequest) (wire.Offer, error) {
	o, err := s.findOffer(ctx, s.DB, in.Code, c.Account)
	if o.acceptedBy != "" {
		return wire.Offer{}, errNoInvitation
	}
	return o.Offer, err
}

// join leaves unspent an invitation that offers its caller nothing, so that a lead who tries a link can still pass it on.
func (s *Service) join(ctx context.Context, c caller, in wire.CodeRequest) (out wire.Joined, err error) {
	err = postgres.Tx(ctx, s.DB, func(tx pgx.Tx) error {
		o, err := s.lockOffer(ctx, tx, in.Code, c.Account)
		if err != nil {
			return err
		}
		if o.acceptedBy != "" && o.acceptedBy != c.Account {
			return errNoInvitation
		}
		if out.Offer, out.Unchanged = o.Offer, !o.Role.Above(o.YourRole); out.Unchanged {
			return nil
		}
		out.YourRole = o.Role
		return s.accept(ctx, tx, o, c.Actor(), nil)
	})
	return out, err
}

// accept spends an invitation on an account, which joins or rises to its role.
// Visitor is the browser that made the account by it, if one did.
func (s *Service) accept(ctx context.Context, tx pgx.Tx, o offered, by audit.Actor, visitor []byte) error {
	action := "Accepted a new role"
	if o.YourRole == "" {
		action = "Joined a project"
		if err := s.prepareToJoin(ctx, tx, o.ProjectID, by.Account); err != nil {
			return err
		}
	}
	handle, err := s.accounts.Handle(ctx, tx, by.Account)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		WITH spent AS (UPDATE invitations SET accepted_by = $2, accepted_at = now(), visitor = $6 WHERE id = $5)
		INSERT INTO members (project_id, account_id, name, role) VALUES ($1, $2, $3, $4)
		ON CONFLICT (account_id, project_id) DO UPDATE SET role = $4`, o.ProjectID, by.Account, handle, o.Role, o.ID, visitor)
	if err != nil {
		return fmt.Errorf("accept an invitation: %w", err)
	}
	by.Who = handle
	if err := audit.Record(ctx, tx, by, audit.Act{Action: action, Object: o.ProjectName + ", as a " + string(o.Role)}); err != nil {
		return fmt.Errorf("log an accepted invitation: %w", err)
	}
	return tellMembers(ctx, tx, o.ProjectID, wire.EventProject)
}

func (s *Service) prepareToJoin(ctx context.Context, tx pgx.Tx, project, account string) error {
	if err := below(ctx, tx, maxMembers, "A project takes %d people at most.", `members WHERE project_id = $1`, project); err != nil {
		return err
	}
	if err := roomForProject(ctx, tx, account); err != nil {
		return err
	}
	// An app that was let in just as its person was removed must not come back with them.
	return s.accounts.Disconnect(ctx, tx, account, project)
}
