package main

import (
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

// togetherTargets have the owner share their busiest agent and a session with the neighbour.
func (f *fixture) togetherTargets(s *script) []target {
	owner, other, agent, project := f.owner, f.neighbour.owner, f.ids["agent"], f.ids["project"]
	f.liftBlocks(s)
	team := messaging.ChannelRequest{Channel: do(s, messaging.Create, owner, messaging.CreateRequest{Name: "team"}).Channel.Mark}
	do(s, messaging.Invite, owner, messaging.InviteRequest{ChannelRequest: team, Participant: neighbourLogin})
	do(s, messaging.Join, other, team)
	share := messaging.ProfileSetRequest{Participant: agent, Team: api.Set(team.Channel)}
	unshare := messaging.ProfileSetRequest{Participant: agent, Team: api.Set("")}
	do(s, messaging.ProfileSet, owner, share)
	listed := do(s, messaging.SharedConversations, other, messaging.SharedConversationsRequest{Participant: agent})
	conversation := first(s, listed.Conversations).Channel

	f.admit(s)
	machine := f.newMachine(s)
	session := do(s, messaging.ReportSession, machine, messaging.SessionReport{Host: "Codex", HostSession: "shared", State: messaging.Idle})
	machine.Header = http.Header{}
	machine.Header.Set(projects.ProjectHeader, project)
	machine.Header.Set(api.SessionHeader, session.ID)
	do(s, projects.GetContext, machine, projects.ContextRequest{Compact: true})

	sessions := func(shared bool) messaging.SessionsShareRequest {
		return messaging.SessionsShareRequest{Project: project, Shared: &shared}
	}
	// It looks through every message of the agent's for a live key.
	sharing := write(messaging.ProfileSet, owner, after(undo(messaging.ProfileSet, owner, unshare), share)).with("naming a team")
	sharing.whole, sharing.samples = true, 3
	return []target{
		read(messaging.Teammates, other, messaging.TeammatesRequest{Project: project}),
		read(messaging.Reach, owner, messaging.ReachRequest{Participant: agent}),
		read(messaging.SharedAgents, other, messaging.SharedAgentsRequest{}),
		read(messaging.SharedConversations, other, messaging.SharedConversationsRequest{Participant: agent}),
		read(messaging.SharedHistory, other, messaging.HistoryRequest{Channel: conversation}),
		page(s, f.neighbour.browser, "page /me/agents/{agent}, shared", "/me/agents/"+agent),
		page(s, f.neighbour.browser, "page /me/messages/{channel}, shared", "/me/messages/"+conversation+"?shared="+agent),
		write(messaging.Send, other, always(messaging.SendRequest{To: session.Handle, Text: sentence})).with("to a teammate's session"),
		write(messaging.SessionsShare, owner, after(undo(messaging.SessionsShare, owner, sessions(false)), sessions(true))),
		sharing,
	}
}
