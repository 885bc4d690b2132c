package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// agentsShown has room for a busy person's sessions and their hosted agents.
const agentsShown = 24

// loadAgentsNow loads those that matter most, and the tickets of the sessions among them.
func (r *Request) loadAgentsNow(ctx context.Context, data *views.OverviewData) error {
	list, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{
		Order: messaging.ByNeed, Brief: true, LastWords: true, Paging: api.Paging{Limit: agentsShown},
	})
	if err != nil {
		return err
	}
	data.Agents = list.Participants
	// Only a reported session is an agent of its own in a project.
	if !slices.ContainsFunc(data.Agents, func(a messaging.Record) bool { return a.State != "" }) {
		return nil
	}
	work, err := projects.SessionWork.Do(ctx, r.Projects, projects.SessionWorkRequest{})
	data.Work = work.Projects
	data.WorkOutage, err = tolerateOutage(err)
	return err
}
