package handlers

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// contextSize is the reported message with two neighbours on each side.
const contextSize = 5

var (
	// queueFilters are the parts of an address that choose and order cases, and queueParts those with its page.
	queueFilters = []string{"state", "channel", "sender", "order"}
	queueParts   = slices.Concat(queueFilters, []string{"page"})
)

// queueQuery keeps the queue as it is, from one case and act to the next.
func (r *Request) queueQuery() url.Values { return r.only(queueParts...) }

func (r *Request) queueRequest() messaging.CasesRequest {
	in := messaging.CasesRequest{
		State: messaging.CaseState(r.Query.Get("state")), Order: messaging.CaseOrder(r.Query.Get("order")),
		Channel: r.Query.Get("channel"), Sender: r.Query.Get("sender"), Paging: r.paging(),
	}
	if in.State == views.OpenAppeals {
		in.State, in.Appeals = messaging.CaseOpen, true
	}
	return in
}

// CaseList shows the moderation queue, beside the case that the address names or else the first.
func CaseList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Cases.Do(ctx, r.Messaging, r.queueRequest())
	if err != nil {
		return views.Page{}, err
	}
	id := r.Param("case")
	d := views.ModerationData{
		List: list, Query: r.queueQuery(), Chosen: id != "",
		Pager: r.pager(string(views.Moderation), list.Paged, len(list.Cases), queueFilters...),
	}
	page := views.Page{Title: "Moderation", Section: views.Moderation}
	if d.Summary, err = r.Summary(); err != nil {
		return page, err
	}
	if id == "" && len(list.Cases) > 0 {
		id = list.Cases[landing(list.Cases, r.Query.Get("at"), d.Summary.Account.Handle)].ID
	}
	if undo := r.Query.Get("undo"); undo != "" {
		// A case that a colleague has decided since is no longer this moderator's to undo.
		seen := views.ParseSeen(undo)
		if c, err := r.findCase(ctx, seen.Case); err == nil && c.Version == seen.Version && c.State == messaging.CaseDismissed {
			d.Undo = &c
		}
	}
	if id != "" {
		if err := r.openCase(ctx, id, &d); err != nil {
			return page, err
		}
		// Live updates keep to this case, so that another never slides under the moderator's hand.
		page.Stream = views.WithQuery(views.Moderation.Path(id), r.only(append(queueFilters, "page", "undo")...))
		page.Watch = []api.Event{{Kind: messaging.EventMessage, ID: d.Case.Channel}}
	}
	page.Body, page.Count = views.ModerationPage(d), d.Summary.OpenCases
	return page, nil
}

// landing picks the case to open on a page of the queue: the first, unless a key has stepped here from a neighbouring page.
func landing(cases []messaging.Case, at, me string) int {
	switch at {
	case "last":
		return len(cases) - 1
	case "free":
		return max(0, slices.IndexFunc(cases, func(c messaging.Case) bool { return !c.TakenFrom(me) }))
	}
	return 0
}

func (r *Request) openCase(ctx context.Context, id string, d *views.ModerationData) error {
	c, err := r.findCase(ctx, id)
	if d.Case = &c; err != nil || c.Detail.Message == nil {
		return err
	}
	around, err := messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: c.Channel, Around: &c.Detail.Message.Seq, Limit: contextSize})
	d.Context = around.Messages
	return err
}

func (r *Request) findCase(ctx context.Context, id string) (messaging.Case, error) {
	found, err := messaging.Cases.Do(ctx, r.Messaging, messaging.CasesRequest{Case: id})
	if err != nil {
		return messaging.Case{}, err
	}
	if len(found.Cases) == 0 || found.Cases[0].Detail == nil {
		return messaging.Case{}, messaging.ErrCaseNotFound.New("There is no such case.")
	}
	return found.Cases[0], nil
}

// afterCase is where a decision leads: to the next case in the queue that no colleague has taken, and round again from its top.
// It is chosen now, since this act and others' may have closed what followed when the page was drawn. Undo names a dismissal to offer back.
func (r *Request) afterCase(ctx context.Context, decided messaging.Case, undo string) string {
	in, query := r.queueRequest(), r.queueQuery()
	if cmp.Or(in.State, messaging.CaseOpen) != messaging.CaseOpen {
		return views.WithQuery(views.Moderation.Path(decided.ID), query)
	}
	query.Set("undo", undo)
	// The act is done whether or not these answer, and the queue's own page says if they do not.
	list, _ := messaging.Cases.Do(ctx, r.Messaging, in)
	summary, _ := r.Summary()
	free := slices.DeleteFunc(list.Cases, func(c messaging.Case) bool { return c.TakenFrom(summary.Account.Handle) })
	if len(free) == 0 {
		query.Del("page")
		return views.WithQuery(string(views.Moderation), query)
	}
	next := slices.IndexFunc(free, func(c messaging.Case) bool {
		later := cmp.Or(c.OpenedAt.Compare(decided.OpenedAt), cmp.Compare(c.ID, decided.ID))
		switch in.Order {
		case messaging.NewestFirst:
			return later < 0
		case messaging.MostReported:
			return cmp.Or(decided.ReportCount-c.ReportCount, later) > 0
		}
		return later > 0
	})
	return views.WithQuery(views.Moderation.Path(free[max(next, 0)].ID), query)
}

// CaseKeys lists the desk's keys.
func CaseKeys(context.Context, *Request) (views.Page, error) {
	return moderationSheet("Shortcuts", views.ModerationKeys()), nil
}
