package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// AuditList shows what was done under the account.
func AuditList(ctx context.Context, r *Request) (views.Page, error) {
	// One entry more than a page says whether there is a next one.
	log, err := r.loadAuditLog(ctx, r.paging().Cursor, pageSize+1)
	if err != nil {
		return views.Page{}, err
	}
	data := views.AuditListData{AuditLog: log.AuditLog, Filter: r.queryWith("q", "app")}
	paged := api.Paged{Total: log.Total}
	if len(log.Entries) > pageSize {
		data.Entries = log.Entries[:pageSize]
		paged.NextCursor = data.Entries[pageSize-1].ID
	}
	data.Pager = r.pager(r.Path, paged, len(data.Entries), "q", "app")
	if log.outage != nil {
		data.Outage = api.AsError(log.outage).Message
	}
	return views.Page{
		Title:   "Activity",
		Section: views.Activity,
		Body:    views.AuditListPage(data),
		Watch:   views.EventsOfKind(api.EventAudit),
		Partial: log.outage != nil,
	}, nil
}

// AuditExport is the audit log, as its page is filtered.
func AuditExport(ctx context.Context, r *Request) (File, error) {
	entries, err := r.loadAuditBatch(ctx, "")
	if err != nil {
		return File{}, err
	}
	header := []string{"Time (UTC)", "Who", "Through", "What", "Object"}
	return csvFile(r.exportName("activity"), header, func(add addRow) error {
		for len(entries) > 0 {
			for _, entry := range entries {
				if err := add(csvTime(&entry.At), entry.Who, entry.App, entry.Action, entry.Object); err != nil {
					return err
				}
			}
			entries, err = r.loadAuditBatch(ctx, entries[len(entries)-1].ID)
			if err != nil {
				return err
			}
		}
		return nil
	}), nil
}

// loadAuditBatch fails if any service's part is missing, since a file cannot say so.
func (r *Request) loadAuditBatch(ctx context.Context, before string) ([]api.AuditEntry, error) {
	log, err := r.loadAuditLog(ctx, before, exportBatch)
	if err != nil {
		return nil, err
	}
	if log.outage != nil {
		return nil, log.outage
	}
	return log.Entries, nil
}

// auditLog is a page of one service's log, or of them all.
type auditLog struct {
	api.AuditLog
	// outage is the failure of a service whose entries are missing.
	outage error
}

// loadAuditLog merges one page of every service's log, the latest first.
func (r *Request) loadAuditLog(ctx context.Context, before string, limit int) (auditLog, error) {
	in := api.AuditRequest{Query: r.Query.Get("q"), App: r.Query.Get("app"), Before: before, Limit: limit}
	var logs [3]auditLog
	err := inParallel(
		func() error { return logs[0].read(ctx, messaging.Audit, r.Messaging, in) },
		func() error { return logs[1].read(ctx, projects.Audit, r.Projects, in) },
		func() error { return logs[2].read(ctx, identity.Audit, r.Identity, in) },
	)
	if err != nil {
		return auditLog{}, err
	}

	var merged auditLog
	for _, log := range logs {
		merged.Entries = append(merged.Entries, log.Entries...)
		merged.Apps = append(merged.Apps, log.Apps...)
		merged.Total += log.Total
		if merged.outage == nil {
			merged.outage = log.outage
		}
	}
	slices.SortFunc(merged.Entries, func(a, b api.AuditEntry) int { return strings.Compare(b.ID, a.ID) })
	merged.Entries = merged.Entries[:min(len(merged.Entries), limit)]
	slices.Sort(merged.Apps)
	merged.Apps = slices.Compact(merged.Apps)
	return merged, nil
}

func (l *auditLog) read(ctx context.Context, call api.Call[api.AuditRequest, api.AuditLog], client api.Client, in api.AuditRequest) error {
	log, err := call.Do(ctx, client, in)
	if api.IsOutage(err) {
		l.outage = err
		return nil
	}
	if err != nil {
		return err
	}
	l.AuditLog = log
	return nil
}
