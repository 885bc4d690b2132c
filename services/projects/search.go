package projects

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// The index may name so many tickets for one list, and for a board, which fills and counts each of its columns.
// With more, what is wanted is found sooner by reading in order.
const fewCandidates, manyCandidates = 300, 2000

func (c *projectCall) search(ctx context.Context, in wire.SearchRequest) (wire.SearchResult, error) {
	if err := checkQuery(&in.Query); err != nil {
		return wire.SearchResult{}, err
	}
	if err := check.OneOf("scope", &in.Scope, "tickets", "ledger"); err != nil {
		return wire.SearchResult{}, err
	}
	if in.Scope == "ledger" {
		return c.searchLedger(ctx, in.Query, in.Paging)
	}
	filter, err := c.checkFilter(ctx, in.Filter, fewCandidates)
	if err != nil {
		return wire.SearchResult{}, err
	}
	cards, more, err := c.pageOfCards(ctx, filter, in.Paging)
	if err != nil {
		return wire.SearchResult{}, err
	}
	return wire.SearchResult{Tickets: cards, More: more}, nil
}

func (c *projectCall) searchLedger(ctx context.Context, query string, paging api.Paging) (wire.SearchResult, error) {
	page, err := newLedgerPage(paging)
	if err != nil {
		return wire.SearchResult{}, err
	}
	filter, err := c.narrowToCandidates(ctx, ledgerFilter{query: query})
	if err != nil {
		return wire.SearchResult{}, err
	}
	fetched, err := c.listEntries(ctx, filter, page.After.Key, page.Fetch())
	if err != nil {
		return wire.SearchResult{}, err
	}
	entries, next := postgres.Cut(page, fetched, entryPosition)
	return wire.SearchResult{Ledger: entries, More: moreAfter(next)}, nil
}

// searchAllProjects looks for projects and tickets in all of a person's projects.
func (s *Service) searchAllProjects(ctx context.Context, c caller, in wire.FindRequest) (wire.Found, error) {
	page, err := postgres.NewPage(api.Paging{Limit: in.Limit}, 0)
	if err != nil {
		return wire.Found{}, err
	}
	if err := checkQuery(&in.Query); err != nil {
		return wire.Found{}, err
	}
	projects, err := ListActive(ctx, s.DB, c.Account)
	if err != nil {
		return wire.Found{}, err
	}
	found := wire.Found{Projects: []wire.Listing{}, Tickets: []wire.Card{}}
	if len(projects) == 0 {
		return found, nil
	}
	words := fold.Words(in.Query)
	var projectIDs []string
	for _, project := range projects {
		projectIDs = append(projectIDs, project.ID)
		if len(found.Projects) < page.Limit && fold.Holds(project.Name+" "+project.Key, words) {
			found.Projects = append(found.Projects, project)
		}
	}
	rows, err := searchTickets(ctx, s.DB, projectIDs, in.Query, page.Limit)
	if err != nil {
		return wire.Found{}, err
	}
	for _, row := range rows {
		row.Column = projects[slices.Index(projectIDs, row.ProjectID)].Heading(row.Status)
		found.Tickets = append(found.Tickets, row.Card)
	}
	return found, nil
}

// searchTickets lists the tickets of some projects that hold every word of a query. One whose key is the query comes first.
func searchTickets(ctx context.Context, db postgres.DB, projectIDs []string, query string, limit int) ([]cardRow, error) {
	candidates, err := findCandidates[pgtype.UUID](ctx, db, ticketIndex, projectIDs, query, fewCandidates)
	if err != nil {
		return nil, err
	}
	args := postgres.Args{"projects": projectIDs, "words": fold.Patterns(query), "key": strings.ToUpper(query), "limit": limit}
	if candidates == nil {
		return postgres.Rows[cardRow](ctx, db, "search the projects' tickets in order", `
			SELECT card.* FROM unnest(@projects::uuid[]) project, LATERAL (
				(SELECT * FROM matching_cards(project, @words) WHERE project_id = project AND key <> @key ORDER BY position LIMIT @limit)
				UNION ALL
				SELECT * FROM matching_cards(project) WHERE project_id = project AND key = @key
			) card ORDER BY card.key = @key DESC, card.position LIMIT @limit`, args)
	}
	args["candidates"] = candidates
	return postgres.Rows[cardRow](ctx, db, "search the projects' candidate tickets", `
		SELECT card.* FROM unnest(@projects::uuid[]) project, LATERAL (
			(SELECT * FROM matching_cards(project, @words) WHERE id = ANY (@candidates::uuid[]) AND key <> @key OFFSET 0)
			UNION ALL
			SELECT * FROM matching_cards(project) WHERE project_id = project AND key = @key
		) card ORDER BY card.key = @key DESC, card.position LIMIT @limit`, args)
}
