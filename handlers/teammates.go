package handlers

import (
	"context"
	"strings"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// teammateEvents say that who can be messaged has changed, in any project.
var teammateEvents = views.EventsOfKind(messaging.EventTeammates)

// loadProjectTeammates loads whom the person can message in the project that the address names.
// The project's pages do without while messaging is down, when nobody could be messaged.
func (r *Request) loadProjectTeammates(ctx context.Context, into *views.Teammates) (err error) {
	into.TeammateList, err = messaging.Teammates.Do(ctx, r.Messaging, messaging.TeammatesRequest{Project: r.Param("project")})
	into.Outage, err = tolerateOutage(err)
	return err
}

// projectTeamPage is a projectWorkPage that also follows who can be messaged.
func projectTeamPage(project projects.Project, title string, teammates views.Teammates, body templ.Component) views.Page {
	page := projectWorkPage(project, title, body)
	page.Watch = append(page.Watch, api.Event{Kind: messaging.EventTeammates, ID: project.ID})
	page.Partial = teammates.Outage != ""
	return page
}

// ProjectShareSessions lets a project's teammates message the person's sessions there, or no longer.
func ProjectShareSessions(ctx context.Context, r *Request) (Outcome, error) {
	shared := r.Posted.Get("shared") == "true"
	_, err := messaging.SessionsShare.Do(ctx, r.Messaging, messaging.SessionsShareRequest{Project: r.Param("project"), Shared: &shared})
	if err != nil {
		return Outcome{}, err
	}
	if shared {
		return r.stayInProject("Teammates can message your sessions here", "agents"), nil
	}
	return r.stayInProject("Teammates cannot message your sessions here", "agents"), nil
}

// suggestRecipients lists the handles of teammates, and of the agents that are shared with the person.
func (r *Request) suggestRecipients(ctx context.Context) ([]string, error) {
	most := api.Paging{Limit: api.MaxPage}
	var teammates messaging.TeammateList
	var shared messaging.SharedAgentList
	err := inParallel(
		func() (err error) {
			teammates, err = messaging.Teammates.Do(ctx, r.Messaging, messaging.TeammatesRequest{Paging: most})
			return err
		},
		func() (err error) {
			shared, err = messaging.SharedAgents.Do(ctx, r.Messaging, messaging.SharedAgentsRequest{Paging: most})
			return err
		},
	)
	var handles []string
	for _, teammate := range teammates.Teammates {
		handles = append(handles, views.Addressed(teammate.Handle))
	}
	for _, agent := range shared.Agents {
		handles = append(handles, views.Addressed(agent.Handle))
	}
	// What was typed must not be lost for want of suggestions.
	_, err = tolerateOutage(err)
	return handles, err
}

// inPersonIfTeammate returns the id of the teammate who has a typed handle, or else what was typed.
// An id reaches them even if an agent answers for their account.
func (r *Request) inPersonIfTeammate(ctx context.Context, typed string) (string, error) {
	handle := strings.TrimPrefix(strings.TrimSpace(typed), "@")
	if handle == "" || len(handle) > messaging.MaxName || strings.ContainsAny(handle, "/#") {
		return typed, nil
	}
	list, err := messaging.Teammates.Do(ctx, r.Messaging, messaging.TeammatesRequest{Query: handle})
	if err != nil {
		return "", err
	}
	for _, teammate := range list.Teammates {
		if strings.EqualFold(teammate.Handle, handle) {
			return teammate.ID, nil
		}
	}
	return typed, nil
}
