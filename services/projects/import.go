package projects

import (
	"context"
	"sort"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	"github.com/meshdeck/meshdeck/services/projects/ticketfile"
)

// importTickets reads the file with no lock held, and then stores all of it or none in one turn at the project.
// Imports also take turns among themselves, so that they never hold all of the service's connections.
func (c *projectCall) importTickets(ctx context.Context, in wire.ImportRequest, turns *share.Turns) (wire.Imported, error) {
	needs := requirement{scope: wire.WriteTicket}
	if err := c.load(ctx, needs); err != nil {
		return wire.Imported{}, err
	}
	// Whoever would be refused is refused before the file is worked on, and in a dry run too.
	if err := c.inTurn(ctx, func(tx pgx.Tx) error { return c.lockAndAuthorise(ctx, tx, needs) }); err != nil {
		return wire.Imported{}, err
	}
	c.db = c.service.DB
	if err := checkImportOptions(&in); err != nil {
		return wire.Imported{}, err
	}
	file, err := ticketfile.Read(in)
	if err != nil {
		return wire.Imported{}, err
	}
	if err := c.refuseCredentialsIn(ctx, file, in.LinkPrefix); err != nil {
		return wire.Imported{}, err
	}
	rows := readImportRows(file, in)
	if in.DryRun {
		plan, err := c.planImport(ctx, rows)
		if err != nil {
			return wire.Imported{}, err
		}
		return plan.report(), nil
	}
	return share.InTurn(ctx, turns, "imports", func() (out wire.Imported, err error) {
		err = c.inTurn(ctx, func(tx pgx.Tx) error {
			if err := c.lockAndAuthorise(ctx, tx, needs); err != nil {
				return err
			}
			out, err = c.runImport(ctx, rows)
			return err
		})
		return out, err
	})
}

// runImport needs the project's lock, under which what is there already cannot change.
func (c *projectCall) runImport(ctx context.Context, rows *importRows) (wire.Imported, error) {
	plan, err := c.planImport(ctx, rows)
	if err != nil {
		return wire.Imported{}, err
	}
	if err := plan.refusal(); err != nil {
		return wire.Imported{}, err
	}
	out := plan.report()
	if len(plan.added) == 0 {
		return out, nil
	}
	if err := c.storeImport(ctx, plan); err != nil {
		return wire.Imported{}, err
	}
	out.FirstKey, out.LastKey = c.keyOfNumber(plan.firstNumber), c.keyOfNumber(plan.firstNumber+len(plan.added)-1)
	c.audit(ctx, "Imported tickets", out.FirstKey+" to "+out.LastKey)
	return out, announceToMembers(ctx, c.db, c.project.ID, wire.EventProject)
}

func checkImportOptions(in *wire.ImportRequest) error {
	if err := optionalOneOf("lookalikes", &in.Lookalikes, []string{wire.SkipRow, wire.AddRow}); err != nil {
		return err
	}
	if err := check.Line("linkPrefix", &in.LinkPrefix, wire.MaxLine); err != nil {
		return err
	}
	if in.LinkPrefix == "" {
		return nil
	}
	if !strings.HasSuffix(in.LinkPrefix, "/") && !strings.HasSuffix(in.LinkPrefix, "=") {
		in.LinkPrefix += "/"
	}
	return checkURL("linkPrefix", &in.LinkPrefix)
}

// refuseCredentialsIn screens a file as a new ticket's arguments are. It asks once, and again only to find the row at fault.
func (c *projectCall) refuseCredentialsIn(ctx context.Context, file *ticketfile.File, linkPrefix string) error {
	if c.service.Screen == nil {
		return nil
	}
	type suspects struct {
		File       []string `json:"file"`
		LinkPrefix string   `json:"linkPrefix"`
	}
	screen := func(in suspects) error { return c.service.Screen(ctx, c.Actor(), wire.CreateTicket.Spec, in) }
	if err := screen(suspects{File: file.Columns, LinkPrefix: linkPrefix}); err != nil {
		return err
	}
	var texts []string
	var rowNumbers []int
	for _, row := range file.Rows {
		for _, cell := range row.Cells {
			if leaks.OwnHashes(cell.Text) != nil {
				texts, rowNumbers = append(texts, cell.Text), append(rowNumbers, row.Number)
			}
		}
	}
	err := screen(suspects{File: texts})
	if !wire.ErrSecretRefused.Is(err) {
		return err
	}
	first := sort.Search(len(texts)-1, func(i int) bool { return screen(suspects{File: texts[:i+1]}) != nil })
	return wire.ErrSecretRefused.New("Row %d: %s", rowNumbers[first], api.AsError(err).Message).At("file")
}
