package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// contextSize is the reported message with two neighbours on each side.
const contextSize = 5

// CaseList shows the moderation queue, beside the case that the address names or else the first.
func CaseList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Cases.Do(ctx, r.Messaging, messaging.CasesRequest{State: messaging.CaseState(r.Query.Get("state")), Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	id := r.Param("case")
	d := views.ModerationData{
		Cases: list.Cases, ListQuery: r.only("state", "page"), Chosen: id != "",
		Pager: r.pager(string(views.Moderation), list.Paged, len(list.Cases), "state"),
	}
	page := views.Page{Title: "Moderation", Section: views.Moderation}
	if id == "" && len(list.Cases) > 0 {
		id = list.Cases[0].ID
	}
	if id != "" {
		c, err := r.findCase(ctx, id)
		if err != nil {
			return page, err
		}
		around, err := messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: c.Message.Channel, Around: &c.Message.Seq, Limit: contextSize})
		if err != nil {
			return page, err
		}
		d.Case, d.Context = &c, around.Messages
		// Live updates keep to this case, so that another never slides under the moderator's hand.
		page.Stream = views.WithQuery(views.Moderation.Path(id), d.ListQuery)
		page.Watch = []api.Event{{Kind: messaging.EventMessage, ID: c.Message.Channel}}
	}
	summary, err := r.Summary()
	d.OpenCases = summary.OpenCases
	page.Body = views.ModerationPage(d)
	return page, err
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
