package projects

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const briefWritesPerMinute = 20

func (c *projectCall) getBriefVersion(ctx context.Context, in wire.VersionRequest) (wire.VersionText, error) {
	if in.Version < 0 || in.Version > c.project.BriefVersion {
		return wire.VersionText{}, api.Errorf(http.StatusNotFound, "The brief has no version %d.", in.Version)
	}
	if in.Version == 0 {
		return wire.VersionText{}, nil
	}
	type briefRow struct {
		wire.Version
		wire.Brief
	}
	row, err := postgres.Row[briefRow](ctx, c.db, "read the brief", `
		SELECT version, author, by_agent, saved_at, fields, scope, goals, stack, constraints, context
		FROM briefs WHERE project_id = @project AND version = @version`,
		postgres.Args{"project": c.project.ID, "version": in.Version})
	if err != nil {
		return wire.VersionText{}, err
	}
	return wire.VersionText{Version: row.Version, Brief: row.Brief}, nil
}

func (c *projectCall) currentBrief(ctx context.Context) (wire.Brief, error) {
	current, err := c.getBriefVersion(ctx, wire.VersionRequest{Version: c.project.BriefVersion})
	if err != nil {
		return wire.Brief{}, err
	}
	return current.Brief, nil
}

func (c *projectCall) listBriefVersions(ctx context.Context, in api.Paging) (wire.VersionList, error) {
	page, err := postgres.NewPage[int32](in, math.MaxInt32)
	if err != nil {
		return wire.VersionList{}, err
	}
	fetched, err := postgres.Rows[wire.Version](ctx, c.db, "list the brief's versions", `
		SELECT version, author, by_agent, saved_at, fields FROM briefs
		WHERE project_id = @project AND version < @before ORDER BY version DESC LIMIT @limit`,
		postgres.Args{"project": c.project.ID, "before": page.After.Key, "limit": page.Fetch()})
	if err != nil {
		return wire.VersionList{}, err
	}
	versions, next := postgres.Cut(page, fetched, func(saved wire.Version) (int32, string) { return int32(saved.Version), "" })
	return wire.VersionList{Versions: versions, Total: c.project.BriefVersion, More: moreAfter(next)}, nil
}

// mayWriteBrief allows a lead, and a lead's agent while the brief is blank.
func (c *projectCall) mayWriteBrief() error {
	if c.isPerson() {
		return c.require(requirement{lead: true})
	}
	if !c.briefBlank || c.project.Role != wire.Lead {
		return c.errLacksScope(wire.WriteBrief)
	}
	return c.require(requirement{scope: wire.WriteTicket})
}

func (c *projectCall) patchBrief(ctx context.Context, in wire.BriefPatch) (wire.BriefPatched, error) {
	if err := c.mayWriteBrief(); err != nil {
		return wire.BriefPatched{}, err
	}
	patchedFields, err := checkBriefPatch(&in)
	if err != nil {
		return wire.BriefPatched{}, err
	}
	brief, err := c.currentBrief(ctx)
	if err != nil {
		return wire.BriefPatched{}, err
	}
	current := c.project.BriefVersion
	if in.ExpectedVersion != nil && *in.ExpectedVersion != current {
		refusal := wire.ErrVersionConflict.New(
			"The brief is now at version %d. Merge your change with it, and send that as expectedVersion.", current)
		return wire.BriefPatched{}, refusal.With(wire.Conflict{CurrentVersion: current, Current: brief})
	}
	if err := c.checkBriefRate(ctx); err != nil {
		return wire.BriefPatched{}, err
	}
	for i, field := range brief.Fields() {
		in.Fields()[i].Apply(field)
	}
	patched := wire.BriefPatched{Version: current + 1, PatchedFields: patchedFields}
	if err := c.saveBrief(ctx, brief, patched); err != nil {
		return wire.BriefPatched{}, err
	}
	c.audit(ctx, "Saved the brief", fmt.Sprint("version ", patched.Version))
	return patched, nil
}

// saveBrief stores a new version. An agent that wrote it counts as having read it.
func (c *projectCall) saveBrief(ctx context.Context, brief wire.Brief, patched wire.BriefPatched) error {
	return postgres.Exec(ctx, c.db, "save the brief", `
		WITH project AS (
			UPDATE projects SET brief_version = @version, brief_blank = @blank, brief_unread = @by_agent AND NOT @blank WHERE id = @project
		), agent AS (
			UPDATE agents SET brief_read = @version WHERE project_id = @project AND id::text = @author_id
		)
		INSERT INTO briefs (project_id, version, author_id, author, by_agent, fields, scope, goals, stack, constraints, context)
		VALUES (@project, @version, @author_id, @author, @by_agent, @fields, @scope, @goals, @stack, @constraints, @context)`,
		postgres.Args{
			"project": c.project.ID, "version": patched.Version, "fields": patched.PatchedFields, "blank": isBlank(brief),
			"author_id": c.author().ID, "author": c.author().Name, "by_agent": !c.isPerson(),
			"scope": brief.Scope, "goals": brief.Goals, "stack": brief.Stack, "constraints": brief.Constraints, "context": brief.Context,
		})
}

func isBlank(brief wire.Brief) bool {
	for _, field := range brief.Fields() {
		if strings.TrimSpace(string(*field)) != "" {
			return false
		}
	}
	return true
}

// checkBriefRate counts stored versions, so that the limit holds across replicas.
func (c *projectCall) checkBriefRate(ctx context.Context) error {
	if c.service.Rates == (limit.Rates{}) {
		return nil
	}
	seconds, err := postgres.Value[int](ctx, c.db, "count the brief's latest saves", `
		SELECT ceil(extract(epoch FROM saved_at + interval '1 minute' - now())) FROM briefs
		WHERE project_id = @project AND author_id = @author AND saved_at > now() - interval '1 minute'
		ORDER BY saved_at DESC OFFSET @newer LIMIT 1`,
		postgres.Args{"project": c.project.ID, "author": c.author().ID, "newer": briefWritesPerMinute - 1})
	if postgres.Missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	refusal := api.Errorf(http.StatusTooManyRequests,
		"The brief takes %d saves a minute. Try again in %d seconds.", briefWritesPerMinute, seconds)
	refusal.RetryAfter = time.Duration(seconds) * time.Second
	return refusal
}

// checkBriefPatch returns the names of the fields that were sent.
func checkBriefPatch(in *wire.BriefPatch) ([]string, error) {
	var sent []string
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

func (c *projectCall) confirmBrief(ctx context.Context, in wire.VersionRequest) (api.None, error) {
	if in.Version != c.project.BriefVersion {
		return api.None{}, wire.ErrConflict.New("The brief is now at version %d. Read that one first.", c.project.BriefVersion)
	}
	c.audit(ctx, "Confirmed an agent's brief", fmt.Sprint("version ", in.Version))
	return api.None{}, postgres.Exec(ctx, c.db, "confirm the brief", `UPDATE projects SET brief_unread = false WHERE id = @project`,
		postgres.Args{"project": c.project.ID})
}
