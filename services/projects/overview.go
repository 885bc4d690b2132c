package projects

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	overviewClaims  = 10
	overviewEntries = 15
)

func (c *projectCall) getOverview(ctx context.Context, _ api.None) (wire.Overview, error) {
	counts, err := c.ticketCounts(ctx, c.project.ID)
	if err != nil {
		return wire.Overview{}, err
	}
	cards, err := c.firstCards(ctx, c.allTickets(), summaryRows, wire.InReview, wire.Blocked)
	if err != nil {
		return wire.Overview{}, err
	}
	alerts, err := postgres.Rows[entryRow](ctx, c.db, "list the latest alerts", `
		SELECT * FROM matching_entries(@project) WHERE type = 'ALERT' AND created_at > now() - interval '7 days'
		ORDER BY position DESC LIMIT @limit`,
		postgres.Args{"project": c.project.ID, "limit": summaryRows})
	if err != nil {
		return wire.Overview{}, err
	}
	claims, err := c.listClaims(ctx, api.Paging{Limit: overviewClaims})
	if err != nil {
		return wire.Overview{}, err
	}
	entries, err := c.listEntries(ctx, ledgerFilter{}, endOfLedger, overviewEntries)
	if err != nil {
		return wire.Overview{}, err
	}
	agents, err := c.countAgents(ctx)
	if err != nil {
		return wire.Overview{}, err
	}
	return wire.Overview{
		Project: c.project, Counts: counts, Review: cardsIn(cards, wire.InReview), Blocked: cardsIn(cards, wire.Blocked),
		Alerts: convert(alerts, c.entryToWire), Claims: claims, Ledger: entries, Agents: agents,
	}, nil
}
