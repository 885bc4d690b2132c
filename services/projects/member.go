package projects

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

func (v *visit) people(ctx context.Context) ([]wire.Person, error) {
	return postgres.Collect(ctx, v.db, func(p *wire.Person) []any { return []any{&p.ID, &p.Name, &p.Role} },
		`SELECT account_id, name, role FROM members WHERE project_id = $1 ORDER BY role, name`, v.project.ID)
}

func (v *visit) members(ctx context.Context, _ api.None) (out wire.MemberList, err error) {
	if out.Members, err = v.people(ctx); err != nil {
		return out, err
	}
	out.Invitations, err = postgres.Collect(ctx, v.db, invitationTargets, `SELECT `+invitationSQL+` AND i.project_id = $1 AND $2 ORDER BY i.expires_at`, v.project.ID, v.project.Role == wire.Lead)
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

func (v *visit) setRole(ctx context.Context, in wire.RoleRequest) (out api.None, err error) {
	if in.Role == "" {
		return out, api.Invalid("role", "Choose a role.")
	}
	if err := checkRole(&in.Role); err != nil {
		return out, err
	}
	person, err := v.member(ctx, in.ID, in.Role)
	if err != nil {
		return out, err
	}
	if in.Role == wire.Viewer {
		if err := v.freeWorkOf(ctx, person.ID); err != nil {
			return out, err
		}
	}
	v.note(ctx, "Changed a role", person.Name+" to "+string(in.Role))
	// Someone who is no longer a lead must not come back as one by their own invitation.
	return out, v.exec(ctx, `
		WITH withdrawn AS (DELETE FROM invitations WHERE project_id = $1 AND account_id = $2 AND $3 <> 'lead')
		UPDATE members SET role = $3 WHERE project_id = $1 AND account_id = $2`, v.project.ID, person.ID, in.Role)
}

func (v *visit) removeMember(ctx context.Context, in wire.Ref) (out api.None, err error) {
	if err := v.allow(need{lead: in.ID != v.Account}); err != nil {
		return out, err
	}
	person, err := v.member(ctx, in.ID, "")
	if err == nil {
		err = retire(ctx, v.db, v.project.ID, `account_id = $2`, person.ID)
	}
	if err != nil {
		return out, err
	}
	// They hear of it only while they are still a member.
	if err := tellMembers(ctx, v.db, v.project.ID, wire.EventProject); err != nil {
		return out, err
	}
	v.note(ctx, "Removed a person", person.Name)
	return out, v.exec(ctx, `DELETE FROM members WHERE project_id = $1 AND account_id = $2`, v.project.ID, person.ID)
}
