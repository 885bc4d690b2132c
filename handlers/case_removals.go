package handlers

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// RemovalList shows who is out of the moderator's channels, or who has been.
func RemovalList(ctx context.Context, r *Request) (views.Page, error) {
	in := messaging.RemovalsRequest{State: cmp.Or(messaging.RemovalState(r.Query.Get("state")), messaging.RemovalCurrent), Paging: r.paging()}
	list, err := messaging.Removals.Do(ctx, r.Messaging, in)
	summary, summaryErr := r.Summary()
	return views.Page{Title: "Removals", Section: views.Moderation, Body: views.RemovalsPage(views.RemovalsData{
		Removals: list.Removals, Past: in.State == messaging.RemovalPast, OpenCases: summary.OpenCases,
		Pager: r.pager(views.RemovalsPath, list.Paged, len(list.Removals), "state"),
	})}, cmp.Or(err, summaryErr)
}

// RemovalLiftAsk asks before letting an account back in.
func RemovalLiftAsk(ctx context.Context, r *Request) (views.Page, error) {
	d, err := messaging.GetDossier.Do(ctx, r.Messaging, messaging.DossierRequest{Removal: r.Param("removal")})
	if d.Removal() == nil && r.Refusal == nil {
		return moderationSheet("This removal is over", views.NothingToDo("There is nothing to lift.", d.Decisions, views.RemovalsPath)), err
	}
	return moderationSheet("Lift this removal?", views.LiftForm(r.decisionForm(d, nil, nil), d)), err
}

// RemovalLift lets it back in.
func RemovalLift(ctx context.Context, r *Request) (Outcome, error) {
	d, err := messaging.GetDossier.Do(ctx, r.Messaging, messaging.DossierRequest{Removal: r.Param("removal")})
	if err != nil {
		return Outcome{}, err
	}
	// The protocol lifts a removal by giving it an end that has passed.
	in := messaging.RemoveMemberRequest{Participant: d.Participant, Reason: r.Posted.Get("reason"), Seen: r.seen()}
	in.Channel, in.Until = d.Channel, time.Unix(0, 0).UTC().Format(time.RFC3339)
	lifted, err := messaging.RemoveMember.Do(ctx, r.Messaging, in)
	toast := r.toldOfDecision(ctx, lifted.Decided, "The removal of "+d.Account+" from "+d.Mark+" is lifted", "That removal was over already")
	return Outcome{To: views.RemovalsPath, Stay: true, Toast: toast}, err
}

// DecisionList shows the record, under charts of the last 30 days.
func DecisionList(ctx context.Context, r *Request) (views.Page, error) {
	d := views.DecisionsData{Channel: r.Query.Get("channel")}
	list, err := messaging.Decisions.Do(ctx, r.Messaging, messaging.DecisionsRequest{Channel: d.Channel, Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	workload, err := messaging.Workload.Do(ctx, r.Messaging, messaging.WorkloadRequest{Channel: d.Channel, Zone: r.Now.Location().String()})
	summary, summaryErr := r.Summary()
	d.List, d.Days, d.OpenCases = list, workload.Days, summary.OpenCases
	d.Pager = r.pager(views.DecisionsPath, list.Paged, len(list.Decisions), "channel")
	return views.Page{Title: "Decisions", Section: views.Moderation, Body: views.DecisionsPage(d)}, cmp.Or(err, summaryErr)
}

// DecisionExport is the whole record as a spreadsheet.
func DecisionExport(ctx context.Context, r *Request) (File, error) {
	const rowsACall = 200
	in := messaging.DecisionsRequest{Channel: r.Query.Get("channel"), Paging: api.Paging{Limit: rowsACall}}
	list, err := messaging.Decisions.Do(ctx, r.Messaging, in)
	header := []string{"Time (UTC)", "Channel", "Moderator", "Act", "Subject", "Reason", "Until (UTC)", "Messages removed", "Case"}
	return csvFile("decisions", header, func(add func(...string) error) (err error) {
		for ; err == nil; list, err = messaging.Decisions.Do(ctx, r.Messaging, in) {
			for _, d := range list.Decisions {
				if err := add(csvTime(&d.At), d.Mark, d.By, string(d.Act), d.Subject, d.Reason, csvTime(d.Until), strconv.Itoa(d.Messages), d.Case); err != nil {
					return err
				}
			}
			if in.Cursor = list.NextCursor; in.Cursor == "" {
				break
			}
		}
		return err
	}), err
}
