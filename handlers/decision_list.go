package handlers

import (
	"context"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// DecisionList shows the record, under charts of the last 30 days.
func DecisionList(ctx context.Context, r *Request) (views.Page, error) {
	channel := r.Query.Get("channel")
	list, err := messaging.Decisions.Do(ctx, r.Messaging, messaging.DecisionsRequest{Channel: channel, Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	workload, err := messaging.Workload.Do(ctx, r.Messaging, messaging.WorkloadRequest{Channel: channel, Zone: r.Now.Location().String()})
	if err != nil {
		return views.Page{}, err
	}
	summary, err := r.Summary()
	if err != nil {
		return views.Page{}, err
	}
	data := views.DecisionListData{
		List:      list,
		Days:      workload.Days,
		Channel:   channel,
		Pager:     r.pager(views.DecisionsPath, list.Paged, len(list.Decisions), "channel"),
		OpenCases: summary.OpenCases,
	}
	return views.Page{Title: "Decisions", Section: views.Moderation, Body: views.DecisionListPage(data)}, nil
}

// DecisionExport is the whole record as a spreadsheet.
func DecisionExport(ctx context.Context, r *Request) (File, error) {
	in := messaging.DecisionsRequest{Channel: r.Query.Get("channel"), Paging: api.Paging{Limit: exportBatch}}
	list, err := messaging.Decisions.Do(ctx, r.Messaging, in)
	if err != nil {
		return File{}, err
	}
	header := []string{"Time (UTC)", "Channel", "Moderator", "Act", "Subject", "Reason", "Until (UTC)", "Messages removed", "Case"}
	return csvFile("decisions", header, func(add addRow) error {
		for {
			for _, decision := range list.Decisions {
				if err := add(decisionCells(decision)...); err != nil {
					return err
				}
			}
			if list.NextCursor == "" {
				return nil
			}
			in.Cursor = list.NextCursor
			list, err = messaging.Decisions.Do(ctx, r.Messaging, in)
			if err != nil {
				return err
			}
		}
	}), nil
}

func decisionCells(decision messaging.Decision) []string {
	return []string{
		csvTime(&decision.At), decision.Mark, decision.By, string(decision.Act), decision.Subject, decision.Reason,
		csvTime(decision.Until), strconv.Itoa(decision.Messages), decision.Case,
	}
}
