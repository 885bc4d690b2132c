package handlers

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ticketForm shows a ticket's fields. A new ticket has no key.
func (r *Request) ticketForm(ctx context.Context, p projects.Listing, t projects.Ticket) (views.Page, error) {
	f, criteria := r.editForm(t.Fields()), t.AcceptanceCriteria
	if r.Refusal != nil {
		criteria = r.postedCriteria()
	}
	sprints, err := projects.Sprints.Do(ctx, r.project(), api.None{})
	title := "New ticket"
	if t.Key != "" {
		title = "Edit " + t.Key
	}
	page := projectPage(p.Project, title, views.TicketForm(f, title, p, t, criteria, sprints.Sprints))
	// A form shows none of the work, but must go when the person's place in the project does.
	page.Watch = page.Watch[:1]
	return page, err
}

func (r *Request) postedCriteria() (criteria []projects.Criterion) {
	for i := 0; r.Posted.Has(views.CriterionField("title", i)); i++ {
		get := func(part string) string { return api.UnixLines(r.Posted.Get(views.CriterionField(part, i))) }
		if strings.TrimSpace(get("title")+get("description")) != "" {
			criteria = append(criteria, projects.Criterion{Title: get("title"), Description: get("description"), Evidence: get("evidence"), Manual: get("manual") != ""})
		}
	}
	return criteria
}

func (r *Request) postedContent() projects.Content {
	get := r.Posted.Get
	return projects.Content{
		Title: get("title"), Type: get("type"), Description: get("description"), RiskClass: get("riskClass"),
		ExpectedFiles: strings.Split(api.UnixLines(get("expectedFiles")), "\n"), AcceptanceCriteria: r.postedCriteria(),
		DoneDefinition: get("doneDefinition"), VerificationCommand: get("verificationCommand"),
		Tags: strings.Split(get("tags"), ","), Priority: get("priority"), Points: wholeNumber(get("points")),
	}
}

// TicketNew shows an empty ticket.
func TicketNew(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listingFor(ctx, projects.Member)
	if err != nil {
		return views.Page{}, err
	}
	if p.BriefVersion == 0 && r.Refusal == nil {
		text := "A project needs a brief before it can have tickets."
		return projectSheet("New ticket", ui.Explanation(text, "Go to the brief", r.inProject("brief"))), nil
	}
	return r.ticketForm(ctx, p, projects.Ticket{SprintID: new(r.Query.Get("sprint"))})
}

// TicketCreate files a ticket.
func TicketCreate(ctx context.Context, r *Request) (Outcome, error) {
	t, err := projects.CreateTicket.Do(ctx, r.project(), projects.CreateTicketRequest{NewTicket: projects.NewTicket{Content: r.postedContent(), SprintID: r.Posted.Get("sprintId")}, Once: r.replay()})
	return Outcome{To: r.inProject("tickets", t.Key), Toast: "Created " + t.Key}, err
}

// TicketEdit shows a ticket for editing.
func TicketEdit(ctx context.Context, r *Request) (views.Page, error) {
	p, t, err := r.ticketToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	return r.ticketForm(ctx, p, t.Ticket)
}

// TicketUpdate saves the fields that were edited.
func TicketUpdate(ctx context.Context, r *Request) (Outcome, error) {
	c, text := r.postedContent(), func(name string) api.Field[string] { return edited[string](r, name) }
	// The rows of criteria are tracked as one field.
	if r.Posted.Has(ui.Was(views.CriteriaField)) {
		r.Posted.Set(views.CriteriaField, projects.CriteriaText(c.AcceptanceCriteria))
	}
	in := projects.TicketEdit{
		TicketID: r.Param("ticket"), Title: text("title"), Type: text("type"), Description: text("description"), RiskClass: text("riskClass"),
		DoneDefinition: text("doneDefinition"), VerificationCommand: text("verificationCommand"), Priority: text("priority"), SprintID: text("sprintId"),
		ExpectedFiles: ifEdited(r, "expectedFiles", c.ExpectedFiles), Tags: ifEdited(r, "tags", c.Tags), Points: ifEdited(r, "points", c.Points),
		AcceptanceCriteria: ifEdited(r, views.CriteriaField, c.AcceptanceCriteria), Expected: r.expected(),
	}
	t, err := projects.EditTicket.Do(ctx, r.project(), in)
	return Outcome{To: r.inProject("tickets", t.Key), Toast: told(t.Effect, "Saved "+t.Key, "Nothing to change in "+t.Key)}, err
}
