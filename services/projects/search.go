package projects

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// mostCandidates is how many tickets the index may name. With more, a page of them is found sooner by reading in order.
const mostCandidates = 300

// holding narrows a selection to the tickets of some projects that hold every word of a query.
func (s *selection) holding(ctx context.Context, db postgres.DB, query string, projects ...string) error {
	s.narrow(query, fold.HoldsSQL("t.folded", "%s"), fold.Patterns(query))
	var candidates []string
	var indexed bool
	err := db.QueryRow(ctx, `
		SELECT cardinality(wanted) > 0, ARRAY(
			SELECT ticket_id::text FROM ticket_runs WHERE cardinality(wanted) > 0
				AND (runs @> wanted AND runs && $2::text[] OR runs && ARRAY(SELECT 'long ' || unnest($2))) LIMIT $3
		) FROM (SELECT runs_of($1) AS wanted OFFSET 0) query`, strings.Join(fold.Words(query), " "), projects, mostCandidates+1).Scan(&indexed, &candidates)
	if indexed && len(candidates) <= mostCandidates {
		s.from = `(SELECT * FROM tickets WHERE id = ANY (` + s.arg(candidates) + `::uuid[]) OFFSET 0)`
	}
	return err
}

func (v *visit) search(ctx context.Context, in wire.SearchRequest) (wire.SearchResult, error) {
	if err := cmp.Or(checkQuery(&in.Query), check.OneOf("scope", &in.Scope, "tickets", "ledger")); err != nil {
		return wire.SearchResult{}, err
	}
	if in.Scope == "ledger" {
		found, err := v.readLedger(ctx, wire.LedgerRequest{Query: in.Query, Paging: in.Paging}, false)
		return wire.SearchResult{Ledger: found.Entries, More: found.More}, err
	}
	s, err := v.selectTickets(ctx, in.Filter)
	if err != nil {
		return wire.SearchResult{}, err
	}
	cards, more, err := v.cards(ctx, s, in.Paging)
	return wire.SearchResult{Tickets: cards, More: more}, err
}

// find looks through all of a person's projects. The ticket whose key it is given comes first.
func (s *Service) find(ctx context.Context, c caller, in wire.FindRequest) (out wire.Found, err error) {
	page, err := postgres.NewPage(api.Paging{Limit: in.Limit}, 0)
	if err = cmp.Or(err, checkQuery(&in.Query)); err != nil {
		return out, err
	}
	all, err := Of(ctx, s.DB, c.Account)
	if out.Projects, out.Tickets = []wire.Listing{}, []wire.Card{}; len(all) == 0 {
		return out, err
	}
	words := fold.Words(in.Query)
	var ids []string
	for _, p := range all {
		ids = append(ids, p.ID)
		if len(out.Projects) < page.Limit && fold.Holds(p.Name+" "+p.Key, words) {
			out.Projects = append(out.Projects, p)
		}
	}
	each := selection{where: `t.project_id = project`}
	if err := each.holding(ctx, s.DB, in.Query, ids...); err != nil {
		return out, err
	}
	key, limit := each.arg(strings.ToUpper(in.Query)), each.arg(page.Limit)
	sql := `SELECT card.* FROM unnest(` + each.arg(ids) + `::uuid[]) project, LATERAL (
			(` + each.cardsSQL() + ` AND t.key <> ` + key + ` ORDER BY t.position LIMIT ` + limit + `)
			UNION ALL ` + selection{where: `t.project_id = project AND t.key = ` + key}.cardsSQL() + `
		) card ORDER BY card.key = ` + key + ` DESC, card.position LIMIT ` + limit
	out.Tickets, err = postgres.Collect(ctx, s.DB, cardTargets, sql, each.args...)
	for i, card := range out.Tickets {
		out.Tickets[i].Column = all[slices.Index(ids, card.ProjectID)].Heading(card.Status)
	}
	return out, err
}
