package main

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// projectWrites are those of a project's brief, sprints, agents and people.
func (st *stage) projectWrites(s *script) []target {
	return slices.Concat(st.briefWrites(), st.sprintWrites(), st.workerWrites(s), st.memberWrites())
}

func (st *stage) briefWrites() []target {
	// An agent may only fill in a blank brief.
	blank := after(undo(projects.PatchBrief, st.lead, wholeBrief("")), wholeBrief(briefText))
	return append(writeAs("mesh_brief_update", projects.PatchBrief, st.builder, blank),
		write(projects.ConfirmBrief, st.lead, func(s *script) projects.VersionRequest {
			return projects.VersionRequest{Version: do(s, projects.PatchBrief, st.builder, blank(s)).Version}
		}),
		write(projects.Configure, st.lead, func(*script) projects.Settings { return projects.Settings{Name: api.Set(newName())} }),
	)
}

func (st *stage) sprintWrites() []target {
	// A project has one active sprint and a limited number of planned ones.
	closeAll := func(s *script) {
		for _, sprint := range append(st.sprints(s, projects.Active), st.sprints(s, projects.Planning)...) {
			if sprint.Status == projects.Planning {
				do(s, projects.StartSprint, st.lead, projects.Ref{ID: sprint.ID})
			}
			do(s, projects.CloseSprint, st.lead, projects.CloseRequest{ID: sprint.ID})
		}
	}
	planned := func(s *script) projects.Ref {
		closeAll(s)
		st.shelve(s)
		made := do(s, projects.CreateSprint, st.lead, projects.SprintRequest{})
		do(s, projects.AssignSprint, st.lead, projects.AssignRequest{TicketID: st.ids["spare"], SprintID: api.Set(made.ID)})
		return projects.Ref{ID: made.ID}
	}
	return append([]target{
		write(projects.EditSprint, st.lead, func(*script) projects.SprintEdit {
			return projects.SprintEdit{ID: st.ids["planned"], Goal: api.Set(rand.Text())}
		}),
		write(projects.StartSprint, st.lead, planned),
		write(projects.CloseSprint, st.lead, func(s *script) projects.CloseRequest {
			return projects.CloseRequest{ID: do(s, projects.StartSprint, st.lead, planned(s)).ID}
		}),
	}, writeAs("mesh_sprint_create", projects.CreateSprint, st.planner, after(closeAll, projects.SprintRequest{}))...)
}

func (st *stage) workerWrites(s *script) []target {
	lead, worker := st.lead, st.pair(s, projects.Generator)
	who, suspend := projects.Ref{ID: worker.Agent.ID}, projects.SuspendRequest{ID: worker.Agent.ID, Reason: "It is stuck."}
	pairing := func(*script) projects.PairRequest { return projects.PairRequest{Name: newName()} }
	return []target{
		// Only so many notes may be unread.
		write(projects.AddNote, lead, after(undo(projects.GetContext, holding(st.owner, worker.Token), projects.ContextRequest{}), projects.NoteRequest{AgentID: who.ID, Text: sentence})),
		write(projects.Suspend, lead, after(undo(projects.Reinstate, lead, who), suspend)),
		write(projects.Reinstate, lead, after(undo(projects.Suspend, lead, suspend), who)),
		write(projects.EndAgent, lead, func(s *script) projects.Ref { return projects.Ref{ID: st.pair(s, projects.Generator).Agent.ID} }),
		write(projects.Pair, lead, pairing),
		write(projects.Connect, holding(st.owner, ""), func(s *script) projects.CodeRequest {
			return projects.CodeRequest{Code: do(s, projects.Pair, lead, pairing(s)).Code}
		}),
	}
}

func (st *stage) invite(s *script) projects.Invited {
	return do(s, projects.Invite, st.lead, projects.InviteRequest{Role: projects.Member})
}

// invitation is one for the neighbour, who is first taken out of the project.
func (st *stage) invitation(s *script) projects.CodeRequest {
	if len(do(s, projects.Members, st.lead, api.None{}).Members) > 1 {
		do(s, projects.RemoveMember, st.lead, projects.Ref{ID: st.neighbour.account})
	}
	return projects.CodeRequest{Code: st.invite(s).Code}
}

func (st *stage) admit(s *script) projects.Ref {
	do(s, projects.Join, st.neighbour.owner, st.invitation(s))
	return projects.Ref{ID: st.neighbour.account}
}

func (st *stage) memberWrites() []target {
	made := 0
	return []target{
		write(projects.Join, st.neighbour.owner, st.invitation),
		write(projects.SetRole, st.lead, func(s *script) projects.RoleRequest {
			return projects.RoleRequest{ID: st.admit(s).ID, Role: projects.Viewer}
		}),
		write(projects.RemoveMember, st.lead, st.admit),
		write(projects.EndInvitation, st.lead, func(s *script) projects.Ref { return projects.Ref{ID: st.invite(s).ID} }),
		write(projects.Invite, st.lead, always(projects.InviteRequest{Role: projects.Member})),
		write(projects.Create, st.owner, func(*script) projects.CreateRequest {
			made++
			return projects.CreateRequest{Name: newName(), Key: fmt.Sprint("P", made)}
		}),
	}
}
