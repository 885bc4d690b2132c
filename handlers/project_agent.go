package handlers

import (
	"cmp"
	"context"
	"fmt"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// WorkerList shows a project's agents, and the files that they hold.
func WorkerList(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	list, listErr := projects.Agents.Do(ctx, r.project(), api.None{})
	held, heldErr := projects.Claims.Do(ctx, r.project(), r.paging())
	body := views.WorkersPage(p, r.Account, r.Origin, list.Agents, held.Claims, r.pagerOf(held.Total, held.More, len(held.Claims)))
	return projectPage(p.Project, "Agents", body), cmp.Or(err, listErr, heldErr)
}

// WorkerPairAsk asks for a new agent's name and role.
func WorkerPairAsk(ctx context.Context, r *Request) (views.Page, error) {
	_, err := r.listingFor(ctx, projects.Lead)
	return projectSheet("Pair an agent", views.PairForm(r.form(once()), r.inProject("agents"))), err
}

// WorkerPair makes an agent, and shows its pairing code.
func WorkerPair(ctx context.Context, r *Request) (Outcome, error) {
	made, err := projects.Pair.Do(ctx, r.project(), projects.PairRequest{
		Name: r.Posted.Get("name"), Role: projects.AgentRole(r.Posted.Get("role")), ClientID: r.Posted.Get("client_id"),
	})
	return Outcome{Show: new(projectSheet("Pairing code for "+made.Agent.Name, views.PairingShown(made, r.Origin, r.inProject("agents"))))}, err
}

// workerForm is the question before an act on an agent.
type workerForm struct {
	// title is filled in with the agent's name.
	title string
	body  func(f *ui.Form, a projects.Agent, back string) templ.Component
	// role is what the act takes, unless orOwn is set and the agent is the person's own.
	role  projects.Role
	orOwn bool
}

func (form workerForm) page(ctx context.Context, r *Request) (views.Page, error) {
	list, err := projects.Agents.Do(ctx, r.project(), api.None{})
	a, err := pickOne(list.Agents, err, func(a projects.Agent) bool { return a.ID == r.Param("agent") })
	if err != nil {
		return views.Page{}, err
	}
	if !form.orOwn || a.PersonID != r.Account {
		if _, err := r.listingFor(ctx, form.role); err != nil {
			return views.Page{}, err
		}
	}
	return projectSheet(fmt.Sprintf(form.title, a.Name), form.body(r.form(once()), a, r.inProject("agents"))), nil
}

// The questions before each act on an agent.
var (
	WorkerNoteAsk    = workerForm{title: "Note for %s", body: views.WorkerNoteForm, role: projects.Member}.page
	WorkerSuspendAsk = workerForm{title: "Suspend %s?", body: views.WorkerSuspendForm, role: projects.Lead, orOwn: true}.page
	WorkerEndAsk     = workerForm{title: "End the key of %s?", body: views.WorkerEndForm, role: projects.Lead, orOwn: true}.page
)

// WorkerNote leaves a coordinator note.
func WorkerNote(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.AddNote.Do(ctx, r.project(), projects.NoteRequest{AgentID: r.Param("agent"), Text: r.Posted.Get("text"), Once: r.replay()})
	return r.stay("The agent will get your note with its next status", "agents"), err
}

// WorkerSuspend suspends an agent.
func WorkerSuspend(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.Suspend.Do(ctx, r.project(), projects.SuspendRequest{ID: r.Param("agent"), Reason: r.Posted.Get("reason")})
	return r.stay(told(effect, "The agent is suspended", "The agent was already suspended"), "agents"), err
}

// WorkerReinstate lifts a suspension.
func WorkerReinstate(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.Reinstate.Do(ctx, r.project(), projects.Ref{ID: r.Param("agent")})
	return r.stay(told(effect, "The agent can work again", "The agent was not suspended"), "agents"), err
}

// WorkerEnd ends an agent's key.
func WorkerEnd(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.EndAgent.Do(ctx, r.project(), projects.Ref{ID: r.Param("agent")})
	return r.stay(told(effect, "The key has ended", "The key had already ended"), "agents"), err
}

// ClaimRelease frees a file, if the agent that the page showed still holds it.
func ClaimRelease(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.ReleaseClaim.Do(ctx, r.project(),
		projects.ReleaseRequest{File: r.Query.Get("file"), AgentID: r.Query.Get("holder")})
	return r.stay(told(effect, "The file is free, and its agent will be told", "The file was already free"), "agents"), err
}
