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
	_, err := r.listing(ctx)
	return projectSheet("Pair an agent", views.PairForm(r.form(nil), r.inProject("agents"))), err
}

// WorkerPair makes an agent, and shows its pairing code.
func WorkerPair(ctx context.Context, r *Request) (Outcome, error) {
	made, err := projects.Pair.Do(ctx, r.project(), projects.PairRequest{Name: r.Posted.Get("name"), Role: projects.AgentRole(r.Posted.Get("role"))})
	return Outcome{Show: new(projectSheet("Pairing code for "+made.Agent.Name, views.PairingShown(made, r.Origin, r.inProject("agents"))))}, err
}

// workerSheet asks before an act on an agent, whose name fills in the title.
func workerSheet(title string, body func(f *ui.Form, a projects.Agent, back string) templ.Component) Page {
	return func(ctx context.Context, r *Request) (views.Page, error) {
		list, err := projects.Agents.Do(ctx, r.project(), api.None{})
		a, err := pickOne(list.Agents, err, func(a projects.Agent) bool { return a.ID == r.Param("worker") })
		return projectSheet(fmt.Sprintf(title, a.Name), body(r.form(once()), a, r.inProject("agents"))), err
	}
}

// The questions before each act on an agent.
var (
	WorkerNoteAsk    = workerSheet("Note for %s", views.WorkerNoteForm)
	WorkerSuspendAsk = workerSheet("Suspend %s?", views.WorkerSuspendForm)
	WorkerEndAsk     = workerSheet("End the key of %s?", views.WorkerEndForm)
)

// WorkerNote leaves a coordinator note.
func WorkerNote(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.AddNote.Do(ctx, r.project(), projects.NoteRequest{AgentID: r.Param("worker"), Text: r.Posted.Get("text"), Once: r.replay()})
	return r.stay("The agent will get your note with its next status", "agents"), err
}

// WorkerSuspend suspends an agent.
func WorkerSuspend(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.Suspend.Do(ctx, r.project(), projects.SuspendRequest{ID: r.Param("worker"), Reason: r.Posted.Get("reason")})
	return r.stay("The agent is suspended", "agents"), err
}

// WorkerReinstate lifts a suspension.
func WorkerReinstate(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.Reinstate.Do(ctx, r.project(), projects.Ref{ID: r.Param("worker")})
	return r.stay("The agent can work again", "agents"), err
}

// WorkerEnd ends an agent's key.
func WorkerEnd(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.EndAgent.Do(ctx, r.project(), projects.Ref{ID: r.Param("worker")})
	return r.stay("The key has ended", "agents"), err
}

// ClaimRelease frees a file, if the agent that the page showed still holds it.
func ClaimRelease(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.ReleaseClaim.Do(ctx, r.project(), projects.ReleaseRequest{File: r.Query.Get("file"), AgentID: r.Query.Get("holder")})
	return r.stay("The file is free, and its agent will be told", "agents"), err
}
