package projects

import (
	"context"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (c *projectCall) getEntry(ctx context.Context, in wire.Ref) (wire.Entry, error) {
	row, err := postgres.Row[entryRow](ctx, c.db, "find a ledger entry", `
		SELECT * FROM matching_entries(@project) WHERE position = (SELECT position FROM ledger WHERE id = @id)`,
		postgres.Args{"project": c.project.ID, "id": asID(in.ID)})
	if err != nil {
		return wire.Entry{}, postgres.IfMissing(err, api.Errorf(http.StatusNotFound, "The ledger of %s has no such entry.", c.project.Name))
	}
	return c.entryToWire(row), nil
}

// eraseEntry keeps an entry's type and result, so that erasing a failed test gets no ticket past a gate.
// No answer that is stored for a replay holds an entry's text.
func (c *projectCall) eraseEntry(ctx context.Context, in wire.Ref) (api.Effect, error) {
	entry, err := c.getEntry(ctx, in)
	if err != nil {
		return api.Effect{}, err
	}
	if entry.Erased {
		return api.Effect{Unchanged: true}, nil
	}
	mark := "Erased by " + c.Login + "."
	batch := &pgx.Batch{}
	batch.Queue(`
		UPDATE ledger SET erased = true, content = @mark, file_ref = '', rationale = '', folded = @folded
		WHERE project_id = @project AND position = @position`,
		postgres.Args{
			"project": c.project.ID, "position": entry.Position, "mark": mark,
			"folded": fold.Text(entry.TicketKey + " " + entry.Author + " " + mark),
		})
	batch.Queue(`UPDATE open_items SET text = @mark WHERE project_id = @project AND kind IN ('alert', 'blocker') AND text = @content`,
		postgres.Args{"project": c.project.ID, "mark": mark, "content": entry.Content})
	c.audit(ctx, "Erased a ledger entry", strings.TrimSpace(entry.TicketKey+" "+entry.Type)+" entry of "+entry.Author)
	return api.Effect{}, postgres.Send(ctx, c.db, "erase a ledger entry", batch)
}
