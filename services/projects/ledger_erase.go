package projects

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	json "github.com/go-json-experiment/json/v1"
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
func (c *projectCall) eraseEntry(ctx context.Context, in wire.Ref) (api.Effect, error) {
	entry, err := c.getEntry(ctx, in)
	if err != nil {
		return api.Effect{}, err
	}
	if entry.Erased {
		return api.Effect{Unchanged: true}, nil
	}
	openings, err := openingsInJSON(entry.Content, entry.Payload.Rationale)
	if err != nil {
		return api.Effect{}, err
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
	batch.Queue(`
		DELETE FROM replays
		WHERE project_id = @project AND EXISTS (SELECT FROM unnest(@openings::bytea[]) opening WHERE position(opening IN answer) > 0)`,
		postgres.Args{"project": c.project.ID, "openings": openings})
	c.audit(ctx, "Erased a ledger entry", strings.TrimSpace(entry.TicketKey+" "+entry.Type)+" entry of "+entry.Author)
	return api.Effect{}, postgres.Send(ctx, c.db, "erase a ledger entry", batch)
}

// openingsInJSON gives how each text begins as a string in a stored answer, which may have cut it short.
func openingsInJSON(texts ...string) ([][]byte, error) {
	const length = 40
	var openings [][]byte
	for _, text := range texts {
		if text == "" {
			continue
		}
		encoded, err := json.Marshal(text)
		if err != nil {
			return nil, fmt.Errorf("encode an entry's text: %w", err)
		}
		openings = append(openings, encoded[:min(len(encoded), length)])
	}
	return openings, nil
}
