package moderation

import (
	"context"
	"fmt"
	"strings"
	"text/template"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// The list of cases is the one statement that is put together as it runs. Its six filters and three orders each need
// another index, and a plan is made without its arguments, so no single text could serve them.
//
// It reads a page's worth from the index of each channel and state, and merges those, so the queue's length costs nothing.
var caseQueries = template.Must(template.New("").Parse(`
	{{define "ranges"}}
		unnest(@channels::text[]) channel, unnest(@states::text[]) wanted {{if .BySender}}, unnest(@senders::text[]) sender {{end}}
	{{end}}

	{{define "cases in range"}}
		cases k WHERE k.channel_id = channel AND k.state = wanted AND NOT hidden_from(k, @viewer)
		{{if .BySender}} AND k.sender_id = sender {{end}}
		{{if .ByAccount}}
			AND k.sender_account = @account AND k.sender_id NOT IN (SELECT id FROM private_agents WHERE account_id = @account)
		{{end}}
		{{if .OnlyAppeals}} AND k.removal_id IS NOT NULL {{end}}
	{{end}}

	{{define "list"}}
		SELECT line.* FROM (
			SELECT k.* FROM {{template "ranges" .}}, LATERAL (
				SELECT id, changed_at, report_count FROM {{template "cases in range" .}} AND {{.Order.After}}
				ORDER BY {{.Order.By}} LIMIT @limit
			) k
			ORDER BY {{.Order.By}} LIMIT @limit
		) k CROSS JOIN LATERAL (SELECT * FROM case_lines WHERE id = k.id OFFSET 0) line
		ORDER BY {{.Order.By}}
	{{end}}

	{{define "count appeals"}}
		SELECT coalesce(sum((SELECT count(*) FROM {{template "cases in range" .}})), 0) FROM {{template "ranges" .}}
	{{end}}`))

// caseOrder is how a list of cases is sorted, and what follows a position in it.
type caseOrder struct {
	By, After string
	start     casePosition
}

var caseOrders = map[wire.CaseOrder]caseOrder{
	wire.OldestFirst: {
		By:    `k.changed_at, k.id`,
		After: `(k.changed_at, k.id) > (@at, @id)`,
	},
	wire.NewestFirst: {
		By:    `k.changed_at DESC, k.id DESC`,
		After: `(k.changed_at, k.id) < (@at, @id)`,
		start: casePosition{At: endOfTime},
	},
	wire.MostReported: {
		By:    `-k.report_count, k.changed_at, k.id`,
		After: `(-k.report_count, k.changed_at, k.id) > (-abs(@reports::bigint), @at, @id)`,
		start: casePosition{Reports: 1 << 30},
	},
}

// casePosition is a case's place in any order.
type casePosition struct {
	Reports int32     `json:"r"`
	At      time.Time `json:"t"`
}

// caseQuery fills in one of caseQueries. Nothing in it is a user's text.
type caseQuery struct {
	BySender, ByAccount, OnlyAppeals bool
	Order                            caseOrder
}

func (f caseFilter) sql(name string, order caseOrder) (string, error) {
	var sql strings.Builder
	query := caseQuery{BySender: f.senders != nil, ByAccount: f.account != "", OnlyAppeals: f.appeals, Order: order}
	if err := caseQueries.ExecuteTemplate(&sql, name, query); err != nil {
		return "", fmt.Errorf("write the query %q: %w", name, err)
	}
	return sql.String(), nil
}

func listCases(ctx context.Context, db postgres.DB, filter caseFilter, by wire.CaseOrder, paging api.Paging) (wire.CaseList, error) {
	order := caseOrders[by]
	page, err := postgres.NewPage(paging, order.start)
	if err != nil {
		return wire.CaseList{}, err
	}
	listSQL, err := filter.sql("list", order)
	if err != nil {
		return wire.CaseList{}, err
	}
	args := postgres.With(filter.args(), postgres.Args{"at": page.After.Key.At, "id": page.After.ID, "limit": page.Fetch()})
	if by == wire.MostReported {
		args["reports"] = page.After.Key.Reports
	}
	cases, err := postgres.Rows[wire.Case](ctx, db, "list cases", listSQL, args)
	if err != nil {
		return wire.CaseList{}, err
	}
	out := wire.CaseList{Paged: api.Paged{Total: len(cases)}}
	if !page.HoldsAll(len(cases)) {
		out.Total, err = filter.count(ctx, db)
		if err != nil {
			return wire.CaseList{}, err
		}
	}
	out.Cases, out.NextCursor = postgres.Cut(page, cases, func(k wire.Case) (casePosition, string) {
		return casePosition{Reports: int32(k.ReportCount), At: k.ChangedAt}, k.ID
	})
	return out, nil
}
