package projects

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (v *visit) people(ctx context.Context) ([]wire.Person, error) {
	return postgres.Collect(ctx, v.db, func(p *wire.Person) []any { return []any{&p.ID, &p.Name, &p.Role} },
		`SELECT account_id, name, role FROM members WHERE project_id = $1 ORDER BY role, name`, v.project.ID)
}

func (v *visit) members(ctx context.Context, _ api.None) (out wire.MemberList, err error) {
	out.Invitations = []wire.Invitation{}
	if out.Members, err = v.people(ctx); err != nil || v.project.Role != wire.Lead {
		return out, err
	}
	out.Invitations, err = v.openInvitations(ctx)
	return out, err
}

// member finds someone who is about to have this role, or none. The last lead must stay one.
func (v *visit) member(ctx context.Context, id string, becomes wire.Role) (wire.Person, error) {
	people, err := v.people(ctx)
	i := slices.IndexFunc(people, func(p wire.Person) bool { return p.ID == id })
	if i < 0 {
		return wire.Person{}, cmp.Or[error](err, api.Errorf(http.StatusNotFound, "That person is not in %s.", v.project.Name))
	}
	if becomes != wire.Lead && !slices.ContainsFunc(people, func(p wire.Person) bool { return p.Role == wire.Lead && p.ID != id }) {
		err = wire.ErrConflict.New("%s is the only lead of %s. Make someone else a lead first.", people[i].Name, v.project.Name)
	}
	return people[i], err
}

func checkRole(role *wire.Role) error {
	return check.OneOf("role", role, wire.Member, wire.Lead, wire.Viewer)
}

func (v *visit) setRole(ctx context.Context, in wire.RoleRequest) (out api.Effect, err error) {
	if in.Role == "" {
		return out, api.Invalid("role", "Choose a role.")
	}
	if err := checkRole(&in.Role); err != nil {
		return out, err
	}
	person, err := v.member(ctx, in.ID, in.Role)
	if out.Unchanged = person.Role == in.Role; err != nil || out.Unchanged {
		return out, err
	}
	if person.Role.Above(in.Role) {
		if err := v.noteDemotion(ctx, person.ID); err != nil {
			return out, err
		}
	}
	if in.Role == wire.Viewer {
		if err := v.freeWorkOf(ctx, person.ID); err != nil {
			return out, err
		}
	}
	v.note(ctx, "Changed a role", fmt.Sprintf("%s from %s to %s", person.Name, person.Role, in.Role))
	return out, v.exec(ctx, `UPDATE members SET role = $3 WHERE project_id = $1 AND account_id = $2`, v.project.ID, person.ID, in.Role)
}

// noteDemotion withdraws the invitations that a person made, and keeps them from rising again by any that exists now.
func (v *visit) noteDemotion(ctx context.Context, account string) error {
	return v.exec(ctx, `
		WITH withdrawn AS (DELETE FROM invitations WHERE project_id = $1 AND account_id = $2 AND accepted_by IS NULL)
		INSERT INTO demotions (project_id, account_id) VALUES ($1, $2)
		ON CONFLICT (project_id, account_id) DO UPDATE SET at = excluded.at`, v.project.ID, account)
}

func (v *visit) removeMember(ctx context.Context, in wire.Ref) (out api.Effect, err error) {
	if err := v.allow(need{lead: in.ID != v.Account}); err != nil {
		return out, err
	}
	person, err := v.member(ctx, in.ID, "")
	if api.HasStatus(err, http.StatusNotFound) {
		wasIn := v.db.QueryRow(ctx, `SELECT true FROM demotions WHERE project_id = $1 AND account_id = $2`, v.project.ID, in.ID)
		err = postgres.IfMissing(wasIn.Scan(&out.Unchanged), err)
	}
	if err != nil || out.Unchanged {
		return out, err
	}
	if err := retire(ctx, v.db, v.project.ID, `account_id = $2`, person.ID); err != nil {
		return out, err
	}
	if err := v.service.accounts.Disconnect(ctx, v.db.(pgx.Tx), person.ID, v.project.ID); err != nil {
		return out, err
	}
	if err := v.noteDemotion(ctx, person.ID); err != nil {
		return out, err
	}
	// They hear of it only while they are still a member.
	if err := tellMembers(ctx, v.db, v.project.ID, wire.EventProject); err != nil {
		return out, err
	}
	if person.ID == v.Account {
		audit.Note(ctx, "Left a project", v.project.Name)
	} else {
		v.note(ctx, "Removed a person", person.Name)
	}
	return out, v.exec(ctx, `DELETE FROM members WHERE project_id = $1 AND account_id = $2`, v.project.ID, person.ID)
}
