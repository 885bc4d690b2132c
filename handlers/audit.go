package handlers

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// auditPage merges one page of every service's log. Missing is the failure of any that could not be read.
func (r *Request) auditPage(ctx context.Context, before string, limit int) (all api.AuditLog, missing, err error) {
	in := api.AuditRequest{Query: r.Query.Get("q"), App: r.Query.Get("app"), Before: before, Limit: limit}
	var logs [3]api.AuditLog
	var failures [3]error
	read := func(i int, call api.Call[api.AuditRequest, api.AuditLog], client api.Client) func() error {
		return func() error {
			logs[i], failures[i] = call.Do(ctx, client, in)
			_, err := spare(failures[i])
			return err
		}
	}
	err = together(read(0, messaging.Audit, r.Messaging), read(1, projects.Audit, r.Projects), read(2, identity.Audit, r.Identity))
	for _, log := range logs {
		all.Entries, all.Apps, all.Total = append(all.Entries, log.Entries...), append(all.Apps, log.Apps...), all.Total+log.Total
	}
	slices.SortFunc(all.Entries, func(a, b api.AuditEntry) int { return strings.Compare(b.ID, a.ID) })
	slices.Sort(all.Apps)
	all.Entries, all.Apps = all.Entries[:min(len(all.Entries), limit)], slices.Compact(all.Apps)
	return all, cmp.Or(failures[:]...), err
}

// AuditLog shows what was done under the account.
func AuditLog(ctx context.Context, r *Request) (views.Page, error) {
	log, missing, err := r.auditPage(ctx, r.paging().Cursor, pageSize+1)
	d := views.AuditData{AuditLog: log, Filter: r.only("q", "app")}
	paged := api.Paged{Total: log.Total}
	if len(log.Entries) > pageSize {
		d.Entries = log.Entries[:pageSize]
		paged.NextCursor = d.Entries[pageSize-1].ID
	}
	d.Pager = r.pager(r.Path, paged, len(d.Entries), "q", "app")
	d.Trouble, _ = spare(missing)
	return views.Page{Title: "Activity", Section: views.Activity, Body: views.AuditPage(d), Watch: views.Any(api.EventAudit), Partial: missing != nil}, err
}
