package projects

import (
	"context"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// endOfLedger is a position after every entry's.
const endOfLedger int64 = math.MaxInt64

// entryRow is a row of the SQL function matching_entries.
type entryRow struct {
	wire.Entry
	TicketID            pgtype.UUID
	Rationale, Severity string
	SessionOwner        string
}

func (c caller) entryToWire(row entryRow) wire.Entry {
	row.Payload = wire.Payload{Rationale: row.Rationale, Severity: row.Severity}
	row.Session = c.ownSession(row.SessionOwner, row.Session)
	return row.Entry
}

func entryPosition(entry wire.Entry) (int64, string) { return entry.Position, "" }

func newLedgerPage(paging api.Paging) (postgres.Page[int64], error) {
	return postgres.NewPage(paging, endOfLedger)
}

// ledgerFilter narrows the ledger. A field that is empty filters nothing.
type ledgerFilter struct {
	entryType, ticketID, query string
	// candidates, unless it is nil, is the positions of the few entries that may hold the query's words.
	candidates []int64
}

func (c *projectCall) checkLedgerFilter(ctx context.Context, in wire.LedgerRequest) (ledgerFilter, error) {
	if err := checkEntryType(&in.Type, append([]string{"", wire.Moved}, wire.EntryTypes...)); err != nil {
		return ledgerFilter{}, err
	}
	if err := check.Line("q", &in.Query, wire.MaxQuery); err != nil {
		return ledgerFilter{}, err
	}
	filter := ledgerFilter{entryType: in.Type, query: in.Query}
	if strings.TrimSpace(in.TicketID) != "" {
		ticket, err := c.findTicket(ctx, in.TicketID)
		if err != nil {
			return ledgerFilter{}, err
		}
		filter.ticketID = ticket.ID
	}
	return c.narrowToCandidates(ctx, filter)
}

// narrowToCandidates leaves the filter as it is if the index is no help, as when one ticket's entries are fewer.
func (c *projectCall) narrowToCandidates(ctx context.Context, filter ledgerFilter) (ledgerFilter, error) {
	const mostCandidates = 20_000
	if filter.ticketID != "" {
		return filter, nil
	}
	positions, err := findCandidates[int64](ctx, c.db, ledgerIndex, []string{c.project.ID}, filter.query, mostCandidates)
	if err != nil {
		return ledgerFilter{}, err
	}
	filter.candidates = positions
	return filter, nil
}

func (c *projectCall) getLedger(ctx context.Context, in wire.LedgerRequest) (wire.LedgerPage, error) {
	page, err := newLedgerPage(in.Paging)
	if err != nil {
		return wire.LedgerPage{}, err
	}
	filter, err := c.checkLedgerFilter(ctx, in)
	if err != nil {
		return wire.LedgerPage{}, err
	}
	fetched, err := c.listEntries(ctx, filter, page.After.Key, page.Fetch())
	if err != nil {
		return wire.LedgerPage{}, err
	}
	var total int
	switch {
	case in.Uncounted:
	case in.Cursor != "":
		total, err = c.countEntries(ctx, filter, nil)
	case len(fetched) > page.Limit:
		total, err = c.countEntries(ctx, filter, fetched)
	default:
		total = len(fetched)
	}
	if err != nil {
		return wire.LedgerPage{}, err
	}
	entries, next := postgres.Cut(page, fetched, entryPosition)
	return wire.LedgerPage{Entries: entries, Total: total, More: moreAfter(next)}, nil
}

// listEntries lists those before a position that pass a filter, the newest first. Each statement starts from another index.
func (c *projectCall) listEntries(ctx context.Context, filter ledgerFilter, before int64, limit int) ([]wire.Entry, error) {
	args := postgres.Args{"project": c.project.ID, "words": fold.Patterns(filter.query), "before": before, "limit": limit}
	var sql string
	switch {
	case filter.candidates != nil:
		args["candidates"], args["type"] = filter.candidates, filter.entryType
		sql = `
			SELECT entry.* FROM (SELECT * FROM unnest(@candidates::bigint[]) at WHERE at < @before ORDER BY at DESC OFFSET 0) candidate,
				LATERAL (SELECT * FROM matching_entries(@project, @words, @type) WHERE position = at OFFSET 0) entry
			ORDER BY at DESC LIMIT @limit`
	case filter.ticketID != "":
		args["ticket"], args["type"] = filter.ticketID, filter.entryType
		sql = `
			SELECT * FROM matching_entries(@project, @words, @type)
			WHERE ticket_id = @ticket AND position < @before ORDER BY position DESC LIMIT @limit`
	case filter.entryType != "":
		args["type"] = filter.entryType
		sql = `
			SELECT * FROM matching_entries(@project, @words)
			WHERE type = @type AND position < @before ORDER BY position DESC LIMIT @limit`
	default:
		sql = `SELECT * FROM matching_entries(@project, @words) WHERE position < @before ORDER BY position DESC LIMIT @limit`
	}
	rows, err := postgres.Rows[entryRow](ctx, c.db, "list ledger entries", sql, args)
	if err != nil {
		return nil, err
	}
	return convert(rows, c.entryToWire), nil
}

// countEntries counts all that pass a filter. Newest is the start of that list if it has been read, and is not read again.
func (c *projectCall) countEntries(ctx context.Context, filter ledgerFilter, newest []wire.Entry) (int, error) {
	if filter.ticketID == "" && filter.query == "" {
		return postgres.Value[int](ctx, c.db, "read the ledger's counts", `
			SELECT coalesce(sum(entries), 0) FROM ledger_counts WHERE project_id = @project AND @type IN ('', type)`,
			postgres.Args{"project": c.project.ID, "type": filter.entryType})
	}
	args := postgres.Args{"project": c.project.ID, "words": fold.Patterns(filter.query), "before": endOfLedger}
	if len(newest) > 0 {
		args["before"] = newest[len(newest)-1].Position
	}
	var sql string
	switch {
	case filter.candidates != nil:
		args["candidates"], args["type"] = filter.candidates, filter.entryType
		sql = `
			SELECT count(*) FROM unnest(@candidates::bigint[]) at,
				LATERAL (SELECT FROM matching_entries(@project, @words, @type) WHERE position = at OFFSET 0) entry
			WHERE at < @before`
	case filter.ticketID != "":
		args["ticket"], args["type"] = filter.ticketID, filter.entryType
		sql = `SELECT count(*) FROM matching_entries(@project, @words, @type) WHERE ticket_id = @ticket AND position < @before`
	case filter.entryType != "":
		args["type"] = filter.entryType
		sql = `SELECT count(*) FROM matching_entries(@project, @words) WHERE type = @type AND position < @before`
	default:
		sql = `SELECT count(*) FROM matching_entries(@project, @words) WHERE position < @before`
	}
	older, err := postgres.Value[int](ctx, c.db, "count ledger entries", sql, args)
	if err != nil {
		return 0, err
	}
	return len(newest) + older, nil
}
