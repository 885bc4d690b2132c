package projects

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// log appends an entry, about a ticket unless t is nil.
func (v *visit) log(ctx context.Context, t *ticket, e wire.Entry) (wire.Entry, error) {
	t = cmp.Or(t, &ticket{})
	err := v.db.QueryRow(ctx, `
		INSERT INTO ledger (project_id, ticket_id, ticket_key, agent_id, author, type, content, file_ref, rationale, severity, folded, result)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) RETURNING id, position, created_at`,
		v.project.ID, asID(t.ID), t.Key, asID(v.agent.ID), v.actor().Name, e.Type, e.Content, e.FileRef, e.Payload.Rationale, e.Payload.Severity,
		fold.Text(strings.Join([]string{t.Key, v.actor().Name, e.Content, e.FileRef, e.Payload.Rationale}, " ")), e.Result,
	).Scan(&e.ID, &e.Position, &e.CreatedAt)
	return e, err
}

// entries lists the project's latest that meet a condition, whose arguments start at $2.
func (v *visit) entries(ctx context.Context, limit int, condition string, args ...any) ([]wire.Entry, error) {
	s := v.wholeProject()
	return v.entriesIn(ctx, selection{where: s.where + ` AND ` + condition, args: append(s.args, args...)}, limit)
}

func (v *visit) entriesIn(ctx context.Context, s selection, limit int) ([]wire.Entry, error) {
	last := s.arg(limit)
	return postgres.Collect(ctx, v.db, func(e *wire.Entry) []any {
		return []any{&e.ID, &e.Position, &e.Type, &e.Content, &e.Author, &e.TicketKey, &e.FileRef,
			&e.Payload.Rationale, &e.Payload.Severity, &e.CreatedAt, &e.Result}
	}, `SELECT id, position, type, content, author, ticket_key, file_ref, rationale, severity, created_at, result FROM ledger t
		WHERE `+s.where+` ORDER BY position DESC LIMIT `+last, s.args...)
}

func checkEntryType(kind *string, allowed []string) error {
	if *kind = strings.ToUpper(strings.TrimSpace(*kind)); !slices.Contains(allowed, *kind) {
		return api.Invalid("type", "The type must be one of: %s.", strings.Join(wire.EntryTypes, ", "))
	}
	return nil
}

func (v *visit) ledger(ctx context.Context, in wire.LedgerRequest) (wire.LedgerPage, error) {
	return v.readLedger(ctx, in, true)
}

func (v *visit) readLedger(ctx context.Context, in wire.LedgerRequest, counted bool) (out wire.LedgerPage, err error) {
	page, err := postgres.NewPage[int64](in.Paging, math.MaxInt64)
	err = cmp.Or(err, checkEntryType(&in.Type, append([]string{"", wire.Moved}, wire.EntryTypes...)), check.Line("q", &in.Query, fold.MaxQuery))
	t := &ticket{}
	if err == nil && strings.TrimSpace(in.TicketID) != "" {
		t, err = v.ticket(ctx, in.TicketID)
	}
	if err != nil {
		return out, err
	}
	s := v.wholeProject()
	s.narrow(in.Type, `t.type = %s`, in.Type)
	count := `SELECT coalesce(sum(entries), 0) FROM ledger_counts t WHERE ` + s.where
	s.narrow(t.ID, `t.ticket_id = %s`, t.ID)
	s.narrow(in.Query, fold.HoldsSQL("t.folded", "%s"), fold.Patterns(in.Query))
	older := s
	older.where += ` AND t.position < ` + older.arg(page.After.Key)
	rows, err := v.entriesIn(ctx, older, page.Fetch())
	if t.ID+in.Query != "" {
		count = `SELECT count(*) FROM ledger t WHERE ` + s.where
		if in.Cursor == "" && len(rows) > 0 {
			// What the first page has read is not read again.
			count = `SELECT count(*) + ` + s.arg(len(rows)) + ` FROM ledger t WHERE ` + s.where + ` AND t.position < ` + s.arg(rows[len(rows)-1].Position)
		}
	}
	if err == nil && counted {
		out.Total, err = page.OldTotal(ctx, v.db, len(rows), count, s.args...)
	}
	rows, next := postgres.Cut(page, rows, func(e wire.Entry) (int64, string) { return e.Position, "" })
	out.Entries, out.More = rows, more(next)
	return out, err
}

func checkEntry(in *wire.EntryRequest) error {
	// A result that is not stated is looked for in the content.
	if in.Result = wire.Result(asStatus(wire.Status(in.Result))); in.Result == wire.NotStated {
		in.Result = ""
	}
	if err := optional("result", &in.Result, []wire.Result{wire.Passed, wire.Failed}); err != nil {
		return err
	}
	p := &in.Payload
	p.Severity = cmp.Or(p.Severity, in.Severity)
	err := cmp.Or(checkEntryType(&in.Type, wire.EntryTypes), requiredText("content", &in.Content), checkFile("fileRef", &in.FileRef),
		check.Paragraphs("rationale", &p.Rationale, maxText), optional("severity", &p.Severity, []string{"info", "warning", wire.Critical}))
	if err == nil && in.Type == wire.Decision && p.Rationale == "" {
		return hinted(wire.ErrIncomplete.New("A DECISION needs its rationale.").At("rationale"),
			"ADD_RATIONALE", wire.AddEntry.Spec, "Say why: as rationale to mesh_ledger_add, or as payload.rationale over REST.")
	}
	return err
}

func (v *visit) addEntry(ctx context.Context, in wire.EntryRequest) (out wire.Logged, err error) {
	var t *ticket
	switch err = checkEntry(&in); {
	case err != nil:
	case v.agent.Role == wire.Generator:
		t, err = v.sessionTicket(ctx, in.SessionID, in.TicketID)
	case in.TicketID != "":
		t, err = v.ticket(ctx, in.TicketID)
	}
	if err != nil {
		return out, err
	}
	entry := wire.Entry{Type: in.Type, Content: in.Content, FileRef: in.FileRef, Payload: in.Payload}
	if in.Type == wire.Tested {
		entry.Result, entry.Content = cmp.Or(in.Result, resultOf(in.Content)), withoutContents(in.Content)
	}
	entry, err = v.log(ctx, t, entry)
	if err != nil {
		return out, err
	}
	v.note(ctx, "Added to the ledger", in.Type+" entry")
	out = wire.Logged{ID: entry.ID, CreatedAt: entry.CreatedAt, Result: entry.Result, NextAction: "Carry on, and log the next step."}
	switch {
	case in.Type == wire.Alert && in.Payload.Severity == wire.Critical:
		out.NextAction = "You are suspended and your files are free. Stop, and tell your person. A lead can reinstate you."
		return out, v.suspend(ctx, v.agent.ID, "It raised a critical alert.")
	case entry.Result == wire.Failed:
		out.NextAction = "This is recorded as a failure. Mend it and test again. If it passed, log it with result: passed."
	case in.Type == wire.Tested:
		out.NextAction = "If every criterion holds, call mesh_handoff."
	case in.Type == wire.Blocker:
		out.NextAction = "If you cannot go on, set the ticket's status to blocked with mesh_ticket_update."
	}
	if t != nil && v.agent.Role == wire.Generator && (t.Status != wire.InProgress || t.AssigneeID != v.agent.ID) {
		out.Warnings = append(out.Warnings, t.Key+" is not in progress under you.")
	}
	if in.FileRef == "" {
		return out, nil
	}
	held, err := v.othersClaims(ctx, []string{in.FileRef})
	for _, claim := range held {
		out.Warnings = append(out.Warnings, claim.File+" is claimed by "+claim.Agent+".")
	}
	return out, err
}
