package main

import (
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// noteWrites have an agent and an irreversible ticket of their own, so that no other target's answers carry their notes.
func (f *fixture) noteWrites(s *script) []target {
	lead, agent := f.lead, withToken(f.owner, f.pair(s, projects.Generator).Token)
	ticket := newTicket
	ticket.RiskClass = projects.Irreversible
	key := do(s, projects.CreateTicket, lead, projects.CreateTicketRequest{NewTicket: ticket}).Key
	agreement := func(s *script) projects.ConsentRequest {
		do(s, projects.DecideConsent, lead, projects.ConsentRequest{TicketID: key, Decision: projects.Decline})
		in := projects.ConsentRequest{TicketID: key, Decision: projects.Agree}
		if consent := do(s, projects.GetTicket, lead, projects.TicketRequest{Key: key, IncludeLedger: new(false)}).Consent; consent != nil {
			in.Version = consent.Version
		}
		return in
	}
	do(s, projects.DecideConsent, lead, agreement(s))
	do(s, projects.UpdateTicket, agent, projects.TicketUpdate{TicketID: key, AssignToSelf: true})

	comment := projects.CommentRequest{TicketID: key, Text: sentence}
	unseen := func(s *script) (in projects.SeenRequest) {
		for _, note := range do(s, projects.GetContext, agent, projects.ContextRequest{Compact: true}).CoordinatorNotes {
			if !note.Seen {
				in.Seen = append(in.Seen, note.ID)
			}
		}
		return in
	}
	confirmAll := func(s *script) {
		if in := unseen(s); in.Seen != nil {
			do(s, projects.ConfirmNotes, agent, in)
		}
	}
	return slices.Concat(
		writeAs("mesh_comment", projects.AddComment, agent, after(confirmAll, comment)),
		[]target{
			write(projects.AddComment, lead, after(confirmAll, comment)).with("a person's, to the ticket's agent"),
			write(projects.ConfirmNotes, agent, func(s *script) projects.SeenRequest {
				do(s, projects.AddComment, lead, comment)
				return unseen(s)
			}),
			write(projects.DecideConsent, lead, agreement),
			read(projects.Sprints, agent, api.None{}).with("with a person's note"),
		},
	)
}
