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

const versionColumns = `version, author, by_agent, saved_at, fields`

func versionTargets(v *wire.Version) []any {
	return []any{&v.Version, &v.Author, &v.ByAgent, &v.SavedAt, &v.Fields}
}

func (v *visit) version(ctx context.Context, in wire.VersionRequest) (out wire.VersionText, err error) {
	if in.Version < 0 || in.Version > v.project.BriefVersion {
		return out, api.Errorf(http.StatusNotFound, "The brief has no version %d.", in.Version)
	}
	if in.Version == 0 {
		return out, nil
	}
	targets := versionTargets(&out.Version)
	for _, field := range out.Brief.Fields() {
		targets = append(targets, field)
	}
	err = v.db.QueryRow(ctx, `SELECT `+versionColumns+`, scope, goals, stack, constraints, context FROM briefs WHERE project_id = $1 AND version = $2`,
		v.project.ID, in.Version).Scan(targets...)
	return out, err
}

func (v *visit) brief(ctx context.Context) (wire.Brief, error) {
	current, err := v.version(ctx, wire.VersionRequest{Version: v.project.BriefVersion})
	return current.Brief, err
}

func (v *visit) versions(ctx context.Context, in api.Paging) (out wire.VersionList, err error) {
	page, err := postgres.NewPage[int32](in, math.MaxInt32)
	if err != nil {
		return out, err
	}
	rows, err := postgres.Collect(ctx, v.db, versionTargets, `SELECT `+versionColumns+` FROM briefs WHERE project_id = $1 AND version < $2 ORDER BY version DESC LIMIT $3`,
		v.project.ID, page.After.Key, page.Fetch())
	rows, next := postgres.Cut(page, rows, func(v wire.Version) (int32, string) { return int32(v.Version), "" })
	return wire.VersionList{Versions: rows, Total: v.project.BriefVersion, More: more(next)}, err
}

func (v *visit) mayWriteBrief() error {
	switch {
	case v.person():
		return v.allow(need{lead: true})
	case !v.briefBlank || v.project.Role != wire.Lead:
		return v.lacks(wire.WriteBrief)
	}
	return v.allow(need{scope: wire.WriteTicket})
}

func (v *visit) patchBrief(ctx context.Context, in wire.BriefPatch) (out wire.BriefPatched, err error) {
	if err := v.mayWriteBrief(); err != nil {
		return out, err
	}
	if out.PatchedFields, err = checkPatch(&in); err != nil {
		return out, err
	}
	brief, err := v.brief(ctx)
	if err != nil {
		return out, err
	}
	if now := v.project.BriefVersion; in.ExpectedVersion != nil && *in.ExpectedVersion != now {
		return out, wire.ErrVersionConflict.New("The brief is now at version %d. Merge your change with it, and send that as expectedVersion.", now).
			With(wire.Conflict{CurrentVersion: now, Current: brief})
	}
	if err := v.paceBrief(ctx); err != nil {
		return out, err
	}
	out.Version = v.project.BriefVersion + 1
	args, blank := []any{v.project.ID, out.Version, v.actor().ID, v.actor().Name, !v.person(), out.PatchedFields}, true
	for i, field := range brief.Fields() {
		in.Fields()[i].Apply(field)
		args, blank = append(args, field), blank && strings.TrimSpace(string(*field)) == ""
	}
	v.note(ctx, "Saved the brief", fmt.Sprint("version ", out.Version))
	return out, v.exec(ctx, `
		WITH moved AS (UPDATE projects SET brief_version = $2, brief_blank = $12, brief_unread = $5 AND NOT $12 WHERE id = $1),
		seen AS (UPDATE agents SET brief_read = $2 WHERE project_id = $1 AND id::text = $3)
		INSERT INTO briefs (project_id, version, author_id, author, by_agent, fields, scope, goals, stack, constraints, context)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`, append(args, blank)...)
}

// paceBrief counts stored versions, so that the limit holds across replicas.
func (v *visit) paceBrief(ctx context.Context) error {
	if v.service.Rates == (limit.Rates{}) {
		return nil
	}
	var seconds int
	err := v.db.QueryRow(ctx, `
		SELECT ceil(extract(epoch FROM saved_at + interval '1 minute' - now())) FROM briefs
		WHERE project_id = $1 AND author_id = $2 AND saved_at > now() - interval '1 minute' ORDER BY saved_at DESC OFFSET $3 LIMIT 1`,
		v.project.ID, v.actor().ID, briefWritesPerMinute-1).Scan(&seconds)
	if err != nil {
		return postgres.IfMissing(err, nil)
	}
	refusal := api.Errorf(http.StatusTooManyRequests, "The brief takes %d saves a minute. Try again in %d seconds.", briefWritesPerMinute, seconds)
	refusal.RetryAfter = time.Duration(seconds) * time.Second
	return refusal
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

func (v *visit) confirmBrief(ctx context.Context, in wire.VersionRequest) (out api.None, err error) {
	if in.Version != v.project.BriefVersion {
		return out, wire.ErrConflict.New("The brief is now at version %d. Read that one first.", v.project.BriefVersion)
	}
	v.note(ctx, "Confirmed an agent's brief", fmt.Sprint("version ", in.Version))
	return out, v.exec(ctx, `UPDATE projects SET brief_unread = false WHERE id = $1`, v.project.ID)
}
