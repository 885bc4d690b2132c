package handlers

import (
	"cmp"
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// nextCasePath is where a decision leads: to the next case in the queue that no colleague has taken, and round again from its top.
// It is chosen now, since this decision and others' may have closed what followed when the page was drawn.
// Undo names a dismissal to offer back, or is "".
func (r *Request) nextCasePath(ctx context.Context, decided messaging.Case, undo string) string {
	if position := views.ParseInboxPosition(r.Query.Get(views.InboxField)); position.Item != "" {
		return r.nextInboxPath(ctx, position)
	}
	in := r.queueRequest()
	if cmp.Or(in.State, messaging.CaseOpen) != messaging.CaseOpen {
		return r.casePath(decided.ID)
	}
	query := r.queueQuery()
	query.Set("undo", undo)

	// The decision stands whether or not these answer, and the queue's own page says if they do not.
	list, _ := messaging.Cases.Do(ctx, r.Messaging, in)
	summary, _ := r.Summary()
	free := slices.DeleteFunc(list.Cases, func(listed messaging.Case) bool { return listed.TakenFrom(summary.Account.Handle) })
	if len(free) == 0 {
		query.Del("page")
		return views.WithQuery(string(views.Moderation), query)
	}
	for _, candidate := range free {
		if comesAfter(candidate, decided, in.Order) {
			return views.WithQuery(views.Moderation.Path(candidate.ID), query)
		}
	}
	return views.WithQuery(views.Moderation.Path(free[0].ID), query)
}

// comesAfter reports whether a case follows another in a queue of this order.
func comesAfter(candidate, other messaging.Case, order messaging.CaseOrder) bool {
	byAge := cmp.Or(candidate.OpenedAt.Compare(other.OpenedAt), cmp.Compare(candidate.ID, other.ID))
	switch order {
	case messaging.NewestFirst:
		return byAge < 0
	case messaging.MostReported:
		return cmp.Or(other.ReportCount-candidate.ReportCount, byAge) > 0
	}
	return byAge > 0
}
