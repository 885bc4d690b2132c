package main

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// projectWrites are those of a project's brief, sprints, agents and people.
func (f *fixture) projectWrites(s *script) []target {
	return slices.Concat(f.briefWrites(), f.sprintWrites(), f.agentWrites(s), f.memberWrites())
}

func (f *fixture) briefWrites() []target {
	// An agent may only fill in a blank brief.
	blank := after(undo(projects.PatchBrief, f.lead, wholeBrief("")), wholeBrief(briefText))
	return append(writeAs("mesh_brief_update", projects.PatchBrief, f.builder, blank),
		write(projects.ConfirmBrief, f.lead, func(s *script) projects.VersionRequest {
			return projects.VersionRequest{Version: do(s, projects.PatchBrief, f.builder, blank(s)).Version}
		}),
		write(projects.Configure, f.lead, func(*script) projects.Settings { return projects.Settings{Name: api.Set(newName())} }),
	)
}

func (f *fixture) sprintWrites() []target {
	// A project has one active sprint and a limited number of planned ones.
	closeAll := func(s *script) {
		for _, sprint := range append(f.sprints(s, projects.Active), f.sprints(s, projects.Planning)...) {
			if sprint.Status == projects.Planning {
				do(s, projects.StartSprint, f.lead, projects.Ref{ID: sprint.ID})
			}
			do(s, projects.CloseSprint, f.lead, projects.CloseRequest{ID: sprint.ID})
		}
	}
	planned := func(s *script) projects.Ref {
		closeAll(s)
		f.moveToBacklog(s)
		created := do(s, projects.CreateSprint, f.lead, projects.SprintRequest{})
		do(s, projects.AssignSprint, f.lead, projects.AssignRequest{TicketID: f.ids["reused ticket"], SprintID: api.Set(created.ID)})
		return projects.Ref{ID: created.ID}
	}
	return append([]target{
		write(projects.EditSprint, f.lead, func(*script) projects.SprintEdit {
			return projects.SprintEdit{ID: f.ids["planned"], Goal: api.Set(rand.Text())}
		}),
		write(projects.StartSprint, f.lead, planned),
		write(projects.CloseSprint, f.lead, func(s *script) projects.CloseRequest {
			return projects.CloseRequest{ID: do(s, projects.StartSprint, f.lead, planned(s)).ID}
		}),
	}, writeAs("mesh_sprint_create", projects.CreateSprint, f.planner, after(closeAll, projects.SprintRequest{}))...)
}

func (f *fixture) agentWrites(s *script) []target {
	lead, agent := f.lead, f.pair(s, projects.Generator)
	who, suspend := projects.Ref{ID: agent.Agent.ID}, projects.SuspendRequest{ID: agent.Agent.ID, Reason: "It is stuck."}
	readNotes := undo(projects.GetContext, withToken(f.owner, agent.Token), projects.ContextRequest{})
	pairing := func(*script) projects.PairRequest { return projects.PairRequest{Name: newName()} }
	return append(projectStopWrites(lead, who.ID), []target{
		// Only so many notes may be unread.
		write(projects.AddNote, lead, after(readNotes, projects.NoteRequest{AgentID: who.ID, Text: sentence})),
		write(projects.Suspend, lead, after(undo(projects.Reinstate, lead, who), suspend)),
		write(projects.Reinstate, lead, after(undo(projects.Suspend, lead, suspend), who)),
		write(projects.EndAgent, lead, func(s *script) projects.Ref { return projects.Ref{ID: f.pair(s, projects.Generator).Agent.ID} }),
		write(projects.Pair, lead, pairing),
		write(projects.Connect, withToken(f.owner, ""), func(s *script) projects.CodeRequest {
			return projects.CodeRequest{Code: do(s, projects.Pair, lead, pairing(s)).Code}
		}),
	}...)
}

func (f *fixture) invite(s *script) projects.Invited {
	return do(s, projects.Invite, f.lead, projects.InviteRequest{Role: projects.Member})
}

// invitation is one for the neighbour, who is first taken out of the project.
func (f *fixture) invitation(s *script) projects.CodeRequest {
	if len(do(s, projects.Members, f.lead, api.None{}).Members) > 1 {
		do(s, projects.RemoveMember, f.lead, projects.Ref{ID: f.neighbour.account})
	}
	return projects.CodeRequest{Code: f.invite(s).Code}
}

func (f *fixture) admit(s *script) projects.Ref {
	do(s, projects.Join, f.neighbour.owner, f.invitation(s))
	return projects.Ref{ID: f.neighbour.account}
}

func (f *fixture) memberWrites() []target {
	created := 0
	return []target{
		write(projects.Join, f.neighbour.owner, f.invitation),
		write(projects.SetRole, f.lead, func(s *script) projects.RoleRequest {
			return projects.RoleRequest{ID: f.admit(s).ID, Role: projects.Viewer}
		}),
		write(projects.RemoveMember, f.lead, f.admit),
		write(projects.EndInvitation, f.lead, func(s *script) projects.Ref { return projects.Ref{ID: f.invite(s).ID} }),
		write(projects.Invite, f.lead, always(projects.InviteRequest{Role: projects.Member})),
		write(projects.Create, f.owner, func(*script) projects.CreateRequest {
			created++
			return projects.CreateRequest{Name: newName(), Key: fmt.Sprint("P", created)}
		}),
	}
}
