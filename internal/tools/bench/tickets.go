package main

import (
	"crypto/rand"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// One spare ticket goes round and round, so that the small set stays small.

const claimedFile = "send.go"

var newTicket = projects.NewTicket{Content: projects.Content{
	Title: "Add retry", Type: "feature", Description: "Deliveries fail silently.", RiskClass: "local", ExpectedFiles: []string{claimedFile},
	AcceptanceCriteria: []projects.Criterion{{Title: "It retries", Evidence: "ledger"}}, DoneDefinition: "The sender retries, and has tests.", VerificationCommand: "go test ./...",
}}

// shelve puts the spare ticket back in the backlog, from wherever it is.
func (st *stage) shelve(s *script) {
	key := st.ids["spare"]
	if !do(s, projects.GetTicket, st.lead, projects.TicketRequest{Key: key}).Status.Closed() {
		do(s, projects.UpdateTicket, st.lead, projects.TicketUpdate{TicketID: key, Status: projects.Cancelled})
	}
	do(s, projects.UpdateTicket, st.lead, projects.TicketUpdate{TicketID: key, Status: projects.Backlog})
}

func (st *stage) beginning(s *script) projects.BeginRequest {
	st.shelve(s)
	return projects.BeginRequest{TicketID: st.ids["spare"], Files: []string{claimedFile}, AcknowledgeCriteria: true}
}

func (st *stage) begin(s *script) (session string) {
	return do(s, projects.Begin, st.builder, st.beginning(s)).SessionID
}

func (st *stage) handoff(s *script) projects.HandoffRequest {
	session := st.begin(s)
	do(s, projects.AddEntry, st.builder, projects.EntryRequest{EntryText: projects.EntryText{Type: projects.Tested, Content: "All passed.", SessionID: session}})
	return projects.HandoffRequest{Report: projects.Report{ModuleName: "retry", Summary: "It retries now."}, SessionID: session}
}

func (st *stage) ticketWrites(s *script) []target {
	lead, agent, key := st.lead, st.builder, st.ids["spare"]
	entry := projects.EntryRequest{EntryText: projects.EntryText{Type: projects.Progress, Content: "Wrote the first test.", SessionID: st.begin(s)}}
	into := func(sprint string) projects.AssignRequest {
		return projects.AssignRequest{TicketID: key, SprintID: api.Set(st.ids[sprint])}
	}
	return slices.Concat(
		writeAs("mesh_ledger_add", projects.AddEntry, agent, always(entry)),
		writeAs("mesh_ticket_begin", projects.Begin, agent, st.beginning),
		writeAs("mesh_handoff", projects.HandOff, agent, st.handoff),
		writeAs("mesh_ticket_update", projects.UpdateTicket, agent, func(s *script) projects.TicketUpdate {
			st.shelve(s)
			do(s, projects.Acknowledge, agent, projects.AcknowledgeRequest{TicketID: key})
			return projects.TicketUpdate{TicketID: key, Status: projects.InProgress}
		}),
		writeAs("mesh_ticket_acknowledge", projects.Acknowledge, agent, after(st.shelve, projects.AcknowledgeRequest{TicketID: key})),
		writeAs("mesh_sprint_assign", projects.AssignSprint, st.planner, func(s *script) projects.AssignRequest {
			st.shelve(s)
			do(s, projects.AssignSprint, lead, into("planned"))
			return into("sprint")
		}),
		[]target{
			write(projects.Review, lead, func(s *script) projects.ReviewRequest {
				handed := do(s, projects.HandOff, agent, st.handoff(s))
				return projects.ReviewRequest{TicketID: key, Decision: projects.Approve, HandoffID: handed.HandoffID}
			}),
			write(projects.ReleaseClaim, lead, after(func(s *script) { st.begin(s) }, projects.ReleaseRequest{File: claimedFile})),
			write(projects.EditTicket, lead, func(*script) projects.TicketEdit {
				return projects.TicketEdit{TicketID: key, Title: api.Set(rand.Text())}
			}),
			write(projects.AddComment, lead, always(projects.CommentRequest{TicketID: key, Text: sentence})),
		},
		writeAs("mesh_ticket_create", projects.CreateTicket, agent, always(projects.CreateTicketRequest{NewTicket: newTicket})),
		st.batchTargets(),
	)
}

// batchTargets see that every row is made, since a batch succeeds even if they are all refused.
func (st *stage) batchTargets() []target {
	in := projects.BatchRequest{Tickets: slices.Repeat([]projects.BatchRow{{NewTicket: newTicket}}, 2)}
	checked := false
	return writeAs("mesh_ticket_batch", projects.CreateBatch, st.builder, func(s *script) projects.BatchRequest {
		if !checked {
			first(s, do(s, projects.CreateBatch, st.builder, in).Created)
			checked = true
		}
		return in
	})
}
