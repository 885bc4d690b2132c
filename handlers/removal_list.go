package handlers

import (
	"cmp"
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// RemovalList shows who is removed from the moderator's channels, or who has been.
func RemovalList(ctx context.Context, r *Request) (views.Page, error) {
	state := cmp.Or(messaging.RemovalState(r.Query.Get("state")), messaging.RemovalCurrent)
	list, err := messaging.Removals.Do(ctx, r.Messaging, messaging.RemovalsRequest{State: state, Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	summary, err := r.Summary()
	if err != nil {
		return views.Page{}, err
	}
	data := views.RemovalListData{
		Removals:  list.Removals,
		Past:      state == messaging.RemovalPast,
		Pager:     r.pager(views.RemovalsPath, list.Paged, len(list.Removals), "state"),
		OpenCases: summary.OpenCases,
	}
	return views.Page{Title: "Removals", Section: views.Moderation, Body: views.RemovalListPage(data)}, nil
}

// RemovalListOwn shows an owner the removals of their account, with each appeal and its answer.
func RemovalListOwn(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Removals.Do(ctx, r.Messaging, messaging.RemovalsRequest{Own: true, Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	pager := r.pager(views.OwnRemovalsPath, list.Paged, len(list.Removals))
	return views.Page{Title: "Your removals", Section: views.Overview, Body: views.RemovalListOwnPage(list.Removals, pager)}, nil
}
