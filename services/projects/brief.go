package projects

import (
	"context"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

func (s *Service) context(ctx context.Context, c caller, _ api.None) (wire.Context, error) {
	return readContext(ctx, s.db, c)
}

func readContext(ctx context.Context, db postgres.DB, c caller) (out wire.Context, err error) {
	id, err := c.projectID()
	if err != nil {
		return out, err
	}
	targets := listingTargets(&out.Project, &out.BriefStamp)
	for _, field := range out.Brief.Fields() {
		targets = append(targets, field)
	}
	err = db.QueryRow(ctx, `
		SELECT `+listingColumns+`, coalesce(scope, ''), coalesce(goals, ''), coalesce(stack, ''), coalesce(constraints, ''), coalesce(context, '')`+
		projectsOfSQL+` AND p.id = $2`, c.Account, id).Scan(targets...)
	return out, postgres.IfMissing(err, errNoProject)
}

func (s *Service) patchBrief(ctx context.Context, c caller, in wire.BriefPatch) (out wire.BriefPatched, err error) {
	id, err := c.projectID()
	if err != nil {
		return out, err
	}
	if out.PatchedFields, err = checkPatch(&in); err != nil {
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM projects WHERE id = $1 FOR NO KEY UPDATE`, id); err != nil {
			return err
		}
		current, err := readContext(ctx, tx, c)
		switch {
		case err != nil:
			return err
		case current.Project.Role != wire.Lead:
			return api.Errorf(http.StatusForbidden, "Only a lead of %s edits its brief.", current.Project.Name)
		case in.ExpectedVersion != nil && *in.ExpectedVersion != current.BriefVersion:
			return conflict(current)
		}
		out.Version = current.BriefVersion + 1
		args := []any{id, out.Version, c.Account, c.Login}
		for i, field := range current.Brief.Fields() {
			in.Fields()[i].Apply(field)
			args = append(args, field)
		}
		_, err = tx.Exec(ctx, `
			WITH moved AS (UPDATE projects SET brief_version = $2 WHERE id = $1)
			INSERT INTO briefs (project_id, version, author_id, author, scope, goals, stack, constraints, context)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, args...)
		if err != nil {
			return err
		}
		return tellMembers(ctx, tx, current.Project.ID)
	})
	return out, err
}

// checkPatch returns the names of the fields that were sent.
func checkPatch(in *wire.BriefPatch) (sent []string, err error) {
	for i, field := range in.Fields() {
		if !field.Sent {
			continue
		}
		field.Value = wire.Text(api.UnixLines(string(field.Value)))
		if err := check.Size(wire.BriefFields[i], string(field.Value), wire.MaxBriefField); err != nil {
			return nil, err
		}
		sent = append(sent, wire.BriefFields[i])
	}
	if sent == nil {
		return nil, api.Errorf(http.StatusBadRequest, "Send at least one of: %s.", strings.Join(wire.BriefFields[:], ", "))
	}
	return sent, nil
}

func conflict(current wire.Context) error {
	return wire.ErrVersionConflict.New("The brief is now at version %d. Merge your change with it, and send that as expectedVersion.", current.BriefVersion).
		With(wire.Conflict{CurrentVersion: current.BriefVersion, Current: current.Brief})
}
