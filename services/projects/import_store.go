package projects

import (
	"context"
	"fmt"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A statement stores about this much, so that each is well within its time limit.
const (
	importBatchRows  = 500
	importBatchBytes = 1 << 20
	importBatchWaits = 5000
)

// storedTicket is a row of the statement that stores a batch.
type storedTicket struct {
	wire.Content
	rowHistory
	AssigneeID *string     `json:"assignee_id"`
	Number     int         `json:"number"`
	Key        string      `json:"key"`
	Status     wire.Status `json:"status"`
	SprintID   *string     `json:"sprint_id"`
	Draft      bool        `json:"draft"`
	SourceKey  string      `json:"source_key"`
	SourceURL  string      `json:"source_url"`
	Folded     string      `json:"folded"`
	Origin     origin      `json:"origin"`
}

// requireRoom refuses a plan that would reach into the disk's reserve.
func (c *projectCall) requireRoom(p *importPlan) error {
	// A text is stored twice, and logged. Its first part is also indexed, by every run of two and three characters.
	const perTicket, perByte, indexedBytes, perIndexedByte = 2 << 10, 4, 4096, 16
	if c.service.Disk == nil || len(p.added) == 0 {
		return nil
	}
	var needed int64
	for _, ticket := range p.added {
		size := len(ticket.row.Title) + ticket.row.textSize()
		needed += int64(perTicket + perByte*size + perIndexedByte*min(size, indexedBytes))
	}
	usage, err := c.service.Disk.Usage()
	if err != nil {
		return fmt.Errorf("see whether an import fits: %w", err)
	}
	if needed <= usage.Room() {
		return nil
	}
	return api.Code{Name: errDiskFull.Code, Status: errDiskFull.Status}.New(
		"These tickets need about %s, and the server's disk has no room for that. Nothing was imported. Tell its administrator.",
		api.Size(needed))
}

func (c *projectCall) storeImport(ctx context.Context, p *importPlan) error {
	err := postgres.Exec(ctx, c.db, "put off indexing", `SELECT set_config('meshdeck.index_later', 'on', true)`, nil)
	if err != nil {
		return err
	}
	var batch []storedTicket
	size := 0
	api.ReportProgress(ctx, api.Progress{Total: len(p.added)})
	for i, ticket := range p.added {
		stored := c.asStored(ticket)
		batch, size = append(batch, stored), size+len(stored.Folded)
		if len(batch) < importBatchRows && size < importBatchBytes && i < len(p.added)-1 {
			continue
		}
		if err := c.storeBatch(ctx, p, batch); err != nil {
			return err
		}
		batch, size = batch[:0], 0
		api.ReportProgress(ctx, api.Progress{Done: i + 1, Total: len(p.added)})
	}
	return c.storeWaits(ctx, p)
}

func (c *projectCall) asStored(ticket *plannedTicket) storedTicket {
	row := ticket.row
	stored := storedTicket{
		Content: row.Content, Number: ticket.number, Key: c.keyOfNumber(ticket.number), Status: ticket.status, SprintID: ticket.sprintID,
		Draft: ticket.draft, SourceKey: row.sourceKey, SourceURL: row.sourceURL, Origin: row.origin,
		rowHistory: row.history, AssigneeID: ticket.assigneeID,
	}
	stored.Description = ticket.description()
	stored.Folded = searchableText(stored.Key, row.sourceKey, stored.Content)
	return stored
}

func (c *projectCall) storeBatch(ctx context.Context, p *importPlan, batch []storedTicket) error {
	encoded, err := api.Marshal(batch)
	if err != nil {
		return fmt.Errorf("encode imported tickets: %w", err)
	}
	return postgres.Exec(ctx, c.db, "store imported tickets", `
		WITH batch AS MATERIALIZED (
			SELECT gen_random_uuid() AS id, * FROM jsonb_to_recordset(@batch::jsonb) AS t (
				number integer, key text, title text, type text, description text, "riskClass" text, "expectedFiles" text[],
				"acceptanceCriteria" jsonb, "doneDefinition" text, "verificationCommand" text, tags text[], priority text, points integer,
				folded text, status text, sprint_id uuid, draft boolean, source_key text, source_url text, origin jsonb,
				assignee_id uuid, author text, created_at timestamptz, updated_at timestamptz, closed_at timestamptz)
		), stored AS (
			INSERT INTO tickets (
				id, project_id, number, key, created_by, title, type, description, risk_class, expected_files, criteria, done_definition,
				verification, tags, priority, points, folded, status, sprint_id, draft, source_key, source_url,
				assignee_id, created_at, updated_at, closed_at, position)
			SELECT id, @project, number, key, @author, title, type, description, "riskClass", "expectedFiles", "acceptanceCriteria",
				"doneDefinition", "verificationCommand", coalesce(tags, '{}'), priority, coalesce(points, 0), folded, status, sprint_id,
				draft, source_key, source_url, assignee_id, coalesce(created_at, now()), coalesce(updated_at, now()), closed_at,
				-- The trigger places every ticket but one that comes with the time of its closing.
				CASE WHEN closed_at IS NOT NULL THEN (1::bigint << 52) - nextval('closings') END
			FROM batch
		), marked AS (
			INSERT INTO ticket_runs (ticket_id, runs, pending) SELECT id, ARRAY['long ' || @project::uuid::text], true FROM batch
		)
		INSERT INTO ticket_origins (ticket_id, project_id, source, format, author, first_id, key, link, ref, title, description, cells)
		SELECT id, @project, @source, @format, author, o.* FROM batch,
			jsonb_to_record(origin) AS o (
				first_id uuid, key bigint, link bigint, ref bigint, title bigint, description bigint, cells bigint)`,
		postgres.Args{"batch": encoded, "project": c.project.ID, "author": c.author().Name, "source": p.source, "format": p.file.Format})
}

func (c *projectCall) storeWaits(ctx context.Context, p *importPlan) error {
	var waiting, awaited []int
	for _, ticket := range p.added {
		for _, number := range ticket.waitsFor {
			waiting, awaited = append(waiting, ticket.number), append(awaited, number)
		}
	}
	for from := 0; from < len(waiting); from += importBatchWaits {
		to := min(from+importBatchWaits, len(waiting))
		err := postgres.Exec(ctx, c.db, "store what imported tickets wait for", `
			INSERT INTO ticket_waits (ticket_id, waits_for)
			SELECT (SELECT id FROM tickets WHERE project_id = @project AND number = waiting),
				(SELECT id FROM tickets WHERE project_id = @project AND number = awaited)
			FROM unnest(@waiting::integer[], @awaited::integer[]) pairs (waiting, awaited)`,
			postgres.Args{"project": c.project.ID, "waiting": waiting[from:to], "awaited": awaited[from:to]})
		if err != nil {
			return err
		}
	}
	return nil
}

// indexImported indexes the words of imported tickets, for a third of the time between sweeps at most.
// It skips a ticket that is being edited, and holds the others still, so that it never indexes old words.
func (s *Service) indexImported(ctx context.Context) error {
	const batch = 50
	for began := time.Now(); time.Since(began) < sweepInterval/3 && !s.Disk.IsFull(); {
		indexed, err := postgres.Affected(ctx, s.DB, "index imported tickets", `
			WITH next AS MATERIALIZED (
				SELECT r.ticket_id, t.folded, t.project_id FROM ticket_runs r JOIN tickets t ON t.id = r.ticket_id
				WHERE r.pending LIMIT @batch FOR SHARE OF t SKIP LOCKED FOR NO KEY UPDATE OF r SKIP LOCKED
			)
			UPDATE ticket_runs r SET runs = index_entries(next.folded, next.project_id), pending = false
			FROM next WHERE r.ticket_id = next.ticket_id`,
			postgres.Args{"batch": batch})
		if err != nil {
			return err
		}
		if indexed < batch {
			return nil
		}
	}
	return nil
}
