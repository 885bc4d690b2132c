package handlers

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// nameHits collects what the search page and the palette find by name. Each field is filled by a call of its own,
// so a service that is down leaves the other's hits standing.
type nameHits struct {
	names, tickets, conversations []views.Hit
	// projectsOutage says why there are no projects or tickets, if that is why.
	projectsOutage string
}

func (h *nameHits) all() []views.Hit {
	return slices.Concat(h.names, h.tickets, h.conversations)
}

// findByName finds a few agents, teammates, channels, projects and tickets.
func (r *Request) findByName(ctx context.Context, query string, hits *nameHits) error {
	return inParallel(
		func() error {
			found, err := messaging.Names.Do(ctx, r.Messaging, messaging.NamesRequest{Query: query, Limit: sampleSize})
			hits.names = hitsOf(found)
			return err
		},
		func() (err error) {
			hits.tickets, err = r.findProjectsAndTickets(ctx, query)
			hits.projectsOutage, err = tolerateOutage(err)
			return err
		},
	)
}

func hitsOf(found messaging.NameLists) (hits []views.Hit) {
	for _, agent := range found.Agents {
		hits = append(hits, views.Hit{Icon: ui.IconAgent, Title: agent.Name, Detail: agent.Detail, Href: views.Agents.Path(agent.ID)})
	}
	for _, agent := range found.Shared {
		hits = append(hits, views.Hit{
			Icon: ui.IconAgent, Title: agent.Name, Detail: "Shared by " + agent.Detail, Href: views.Agents.Path(agent.ID),
		})
	}
	for _, teammate := range found.Teammates {
		detail := "Teammate in "
		if teammate.Kind == messaging.Session {
			detail = "Session in "
		}
		hits = append(hits, views.Hit{
			Icon: ui.IconEdit, Title: "Message " + teammate.Handle, Detail: detail + teammate.Project,
			Href: views.WritePath(teammate.Handle),
		})
	}
	for _, channel := range found.Channels {
		hits = append(hits, views.Hit{
			Icon: ui.IconChannel, Title: channel.Name, Detail: channel.Detail, Href: views.Channels.Path(channel.ID),
		})
	}
	return hits
}

func (r *Request) findProjectsAndTickets(ctx context.Context, query string) ([]views.Hit, error) {
	found, err := projects.Find.Do(ctx, r.Projects, projects.FindRequest{Query: query, Limit: sampleSize})
	if api.HasStatus(err, http.StatusBadRequest) {
		// A query that is too short or too long finds nothing here.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var hits []views.Hit
	for _, project := range found.Projects {
		hits = append(hits, views.Hit{Icon: ui.IconProject, Title: project.Name, Detail: "Project", Href: views.Projects.Path(project.ID)})
	}
	for _, ticket := range found.Tickets {
		hits = append(hits, views.Hit{
			Icon:   ui.IconTicket,
			Title:  ticket.Title,
			Detail: ticket.Key + " · " + ticket.Column,
			Href:   views.Projects.Path(ticket.ProjectID, "tickets", ticket.Key),
		})
	}
	return hits[:min(len(hits), sampleSize)], nil
}

// findConversations finds those whose title holds every word. The service matches one part of a handle,
// so the rest are matched here, and a second word is asked for if the first is in more than a page of them.
func (r *Request) findConversations(ctx context.Context, query string, hits *nameHits) error {
	words := strings.Fields(strings.ReplaceAll(query, "@", ""))
	limit := sampleSize
	if len(words) > 1 {
		words = slices.DeleteFunc(words, func(word string) bool { return strings.EqualFold(word, "and") })
		limit = pageSize
	}
	wanted := fold.Words(strings.Join(words, " "))

	for _, word := range words[:min(len(words), 2)] {
		in := messaging.ConversationsRequest{Query: word, Uncounted: true, Paging: api.Paging{Limit: limit}}
		list, err := messaging.Conversations.Do(ctx, r.Messaging, in)
		if err != nil {
			return err
		}
		for _, conversation := range list.Conversations {
			hit := views.Hit{
				Icon:   ui.IconMessages,
				Title:  views.ConversationName(conversation.Parties),
				Detail: "Conversation",
				Href:   views.Messages.Path(conversation.Channel),
			}
			if fold.Holds(hit.Title, wanted) && !slices.Contains(hits.conversations, hit) && len(hits.conversations) < sampleSize {
				hits.conversations = append(hits.conversations, hit)
			}
		}
		if list.NextCursor == "" {
			break
		}
	}
	return nil
}
