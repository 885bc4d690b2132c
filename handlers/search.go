package handlers

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

var searchFilter = []string{"q", "agent", "with", "in", "from", "to"}

// Search finds messages, and on its first page agents, channels and tickets too.
func Search(ctx context.Context, r *Request) (views.Page, error) {
	d := views.SearchData{Filter: r.only(searchFilter...)}
	query := strings.TrimSpace(r.Query.Get("q"))
	var trouble string
	var err error
	if query != "" {
		err = together(func() error { return r.searchMessages(ctx, query, &d) }, func() (err error) {
			// Filters are about messages, so with any of them only messages are wanted.
			if views.WithQuery("", r.only("agent", "with", "in", "from", "to", "cursor")) == "" {
				d.Hits, trouble, err = r.hits(ctx, query, false)
			}
			return err
		})
	}
	if api.HasStatus(err, http.StatusBadRequest) || messaging.ErrParticipantNotFound.Is(err) || messaging.ErrChannelNotFound.Is(err) {
		d.Problem, err = api.AsError(err).Message, nil
	}
	down, err := spare(err)
	trouble = cmp.Or(down, trouble)
	d.Problem = cmp.Or(d.Problem, trouble)
	return views.Page{
		Title: "Search", Section: views.Search, Body: views.SearchPage(d), Partial: trouble != "",
		Watch: views.Any(messaging.EventMessage, messaging.EventChannel, projects.EventProject),
	}, err
}

func (r *Request) searchMessages(ctx context.Context, query string, d *views.SearchData) error {
	from, fromErr := r.midnight("from", 0)
	until, untilErr := r.midnight("to", 1)
	if err := cmp.Or(fromErr, untilErr); err != nil {
		return err
	}
	found, err := messaging.Search.Do(ctx, r.Messaging, messaging.SearchRequest{
		Query: query, Participant: strings.TrimSpace(r.Query.Get("agent")), Counterpart: strings.TrimSpace(r.Query.Get("with")),
		Channel: strings.TrimSpace(r.Query.Get("in")), From: from, Until: until, Paging: api.Paging{Limit: 25, Cursor: r.Query.Get("cursor")},
	})
	if d.Messages = found.Messages; found.NextCursor != "" {
		older := r.only(searchFilter...)
		older.Set("cursor", found.NextCursor)
		d.Older = views.WithQuery(string(views.Search), older)
	}
	return err
}

// hits finds a few of each thing that has a name.
func (r *Request) hits(ctx context.Context, query string, withConversations bool) (_ []views.Hit, trouble string, err error) {
	var agents, channels, conversations, tickets []views.Hit
	few := api.Paging{Limit: sampleSize}
	err = together(
		func() error {
			list, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Query: query, Brief: true, Paging: few})
			for _, a := range list.Participants {
				agents = append(agents, views.Hit{Icon: ui.IconAgent, Title: a.Handle, Detail: a.Title, Href: views.Agents.Path(a.ID)})
			}
			return err
		},
		func() error {
			list, err := messaging.Channels.Do(ctx, r.Messaging, messaging.ChannelsRequest{Query: query, Paging: few})
			for _, c := range list.Channels {
				channels = append(channels, views.Hit{Icon: ui.IconChannel, Title: c.Mark, Detail: c.Description, Href: views.Channels.Path(c.ID)})
			}
			return err
		},
		func() (err error) {
			if withConversations {
				conversations, err = r.conversationHits(ctx, query)
			}
			return err
		},
		func() (err error) {
			tickets, err = r.projectHits(ctx, query, sampleSize)
			trouble, err = spare(err)
			return err
		},
	)
	return slices.Concat(agents, channels, tickets, conversations), trouble, err
}

// projectHits is what the search page and the command palette find among projects and tickets, limit at most.
func (r *Request) projectHits(ctx context.Context, query string, limit int) (hits []views.Hit, err error) {
	found, err := projects.Find.Do(ctx, r.Projects, projects.FindRequest{Query: query, Limit: limit})
	if api.HasStatus(err, http.StatusBadRequest) {
		return nil, nil // A query that is too short or too long finds nothing here.
	}
	for _, p := range found.Projects {
		hits = append(hits, views.Hit{Icon: ui.IconProject, Title: p.Name, Detail: "Project", Href: views.Projects.Path(p.ID)})
	}
	for _, t := range found.Tickets {
		hits = append(hits, views.Hit{Icon: ui.IconTicket, Title: t.Title, Detail: t.Key + " · " + t.Column, Href: views.Projects.Path(t.ProjectID, "tickets", t.Key)})
	}
	return hits[:min(len(hits), limit)], err
}
