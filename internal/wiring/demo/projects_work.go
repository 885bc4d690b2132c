package demo

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

const workGap = 7 * time.Second

// coders are the sample project's generators. Each is a key of World.clients, as is checker.
var coders = []string{"builder", "fixer"}

const checker = "checker"

type chore struct {
	title, kind, file, priority string
	points                      int
}

// chores are in the order of their fates, which seedWork gives.
var chores = []chore{
	{"Store amounts as minor units", "refactor", "money/amount.go", "high", 5},
	{"Reject expired cards before charging", "bug", "charge/validate.go", "normal", 2},
	{"Document the refund endpoint", "docs", "docs/refunds.md", "normal", 3},
	{"Retry failed webhooks with backoff", "feature", "webhooks/send.go", "high", 5},
	{"Mask card numbers in error reports", "bug", "report/mask.go", "critical", 3},
	{"Move to the new tax provider", "chore", "tax/client.go", "normal", 5},
	{"Add partial refunds", "feature", "refund/partial.go", "high", 8},
	{"Round currency conversions half to even", "bug", "money/convert.go", "normal", 2},
	{"Expire abandoned checkouts", "feature", "checkout/expire.go", "normal", 3},
	{"Page the list of charges", "feature", "charge/list.go", "normal", 2},
	{"Measure the cost of 3-D Secure", "spike", "docs/3ds.md", "low", 3},
	{"Drop the old decimal columns", "chore", "migrations/drop_decimals.sql", "low", 1},
	{"Sign webhook payloads", "feature", "webhooks/sign.go", "normal", 5},
}

func (c chore) ticket(sprint string) projects.CreateTicketRequest {
	return projects.CreateTicketRequest{NewTicket: projects.NewTicket{SprintID: sprint, Content: projects.Content{
		Title: c.title, Type: c.kind, Priority: c.priority, Points: c.points, RiskClass: "local", ExpectedFiles: []string{c.file},
		Description:    c.title + ". Start from `" + c.file + "`, and keep the public API as it is.",
		DoneDefinition: "The change is in place, with a test that fails without it.", VerificationCommand: "go test ./...",
		AcceptanceCriteria: []projects.Criterion{{Title: "A test covers the new behaviour", Evidence: "log"}, {Title: "The change is up for review", Evidence: "pr"}},
	}}}
}

func (s *script) begin(agent api.Client, key string) string {
	t := step(s, projects.GetTicket, agent, projects.TicketRequest{Key: key})
	session := step(s, projects.Begin, agent, projects.BeginRequest{TicketID: key, Files: t.ExpectedFiles, AcknowledgeCriteria: true}).SessionID
	s.log(agent, session, projects.Progress, "Wrote a failing test, and found where the change belongs.")
	return session
}

func (s *script) log(agent api.Client, session, kind, content string) {
	step(s, projects.AddEntry, agent, projects.EntryRequest{EntryText: projects.EntryText{Type: kind, Content: content, SessionID: session}})
}

func (s *script) finish(agent api.Client, session string) {
	s.log(agent, session, projects.Tested, "go test ./...\nok, 214 passed")
	step(s, projects.HandOff, agent, projects.HandoffRequest{SessionID: session, Report: projects.Report{
		ModuleName: "the change", Summary: "Made the change and covered it with two tests. Nothing is left open.", TestResults: "214/214 passed", DiffStat: "2 files changed, 61 insertions",
		Artifacts: []projects.Artifact{{Type: "pull_request", URL: "https://example.com/acme/payments/pull/128"}},
	}})
}

// seedWork gives a project people, agents, a sprint under way and tickets in every state.
func (w *World) seedWork(ctx context.Context, project string) error {
	s, lead := &script{ctx: ctx}, projects.In(w.clients[Owner], project)
	step(s, projects.Join, w.clients[accounts[1]], projects.CodeRequest{Code: step(s, projects.Invite, lead, projects.InviteRequest{}).Code})
	for name, role := range map[string]projects.AgentRole{coders[0]: projects.Generator, coders[1]: projects.Generator, checker: projects.Evaluator} {
		code := step(s, projects.Pair, lead, projects.PairRequest{Name: name, Role: role}).Code
		w.connect(name, step(s, projects.Connect, lead, projects.CodeRequest{Code: code}).Token)
		step(s, projects.GetContext, w.clients[name], projects.ContextRequest{})
	}
	step(s, projects.PatchBrief, lead, projects.BriefPatch{Stack: api.Set(projects.Text("Go, PostgreSQL 17 and a job queue in the same database. No other services."))})
	w.work.at(history)
	start := time.Now().Add(-history)
	sprint := step(s, projects.CreateSprint, lead, projects.SprintRequest{Plan: projects.Plan{
		Goal: "Checkout v2 takes real payments.", StartDate: start.Format(time.DateOnly), EndDate: start.Add(2 * history).Format(time.DateOnly), CapacityPoints: 45,
	}}).ID
	step(s, projects.StartSprint, lead, projects.Ref{ID: sprint})
	step(s, projects.CreateSprint, lead, projects.SprintRequest{})
	var keys []string
	for i, c := range chores {
		if i == len(chores)-3 {
			sprint = ""
		}
		keys = append(keys, step(s, projects.CreateTicket, lead, c.ticket(sprint)).Key)
	}
	w.work.at(history - time.Hour)
	for i, ago := range []time.Duration{8 * day, 6 * day, 4 * day, 26 * time.Hour, 6 * time.Hour, 2 * time.Hour, 20 * time.Minute, 0} {
		key, agent := keys[i], w.clients[coders[i%len(coders)]]
		w.work.at(ago)
		switch session := s.begin(agent, key); {
		case i < 5:
			if s.finish(agent, session); i < 3 {
				step(s, projects.Review, lead, projects.ReviewRequest{TicketID: key, Decision: projects.Approve})
			}
		case i == 5:
			s.log(agent, session, projects.Alert, "The tax provider's sandbox refuses our credentials. Someone must renew them.")
			step(s, projects.UpdateTicket, agent, projects.TicketUpdate{TicketID: key, Status: projects.Blocked})
		}
	}
	return s.err
}

// code takes an agent one step on: it hands in its ticket, or begins the next, filing one if none is ready.
func (w *World) code(ctx context.Context, name string) error {
	s, agent := &script{ctx: ctx}, w.clients[name]
	now := step(s, projects.GetContext, agent, projects.ContextRequest{})
	switch active, ready := now.Resume.ActiveTicket, now.WorkSurface.Ready; {
	case active != nil && active.Status == projects.InProgress:
		s.finish(agent, now.Resume.SessionID)
	case len(ready) > 2:
		s.begin(agent, ready[0].Key)
	default:
		step(s, projects.CreateTicket, agent, chores[6+now.WorkSurface.Counts[projects.Done]%(len(chores)-6)].ticket(""))
	}
	return s.err
}

// check approves the least urgent work, and leaves the rest for whoever tries the demo.
func (w *World) check(ctx context.Context) error {
	s := &script{ctx: ctx}
	if waiting := step(s, projects.GetContext, w.clients[checker], projects.ContextRequest{Compact: true}).PendingReviews; len(waiting) > 3 {
		step(s, projects.UpdateTicket, w.clients[checker], projects.TicketUpdate{TicketID: waiting[len(waiting)-1].ID, Status: projects.Done})
	}
	return s.err
}
