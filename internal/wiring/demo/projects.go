package demo

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

var briefs = []struct {
	name, key string
	brief     projects.Brief
}{
	{"Payments API", "PAY", projects.Brief{
		Scope:       "The service that takes card payments and issues refunds for Acme's shops.\nThe shop fronts and the accounting export are not part of it.",
		Goals:       "- Ship checkout v2 by the end of the quarter\n- Keep the 99th percentile of a charge under 300 ms\n- Retry failed webhooks without sending any twice",
		Stack:       "Go, PostgreSQL and a job queue in the same database.",
		Constraints: "- Never log a card number or a token\n- Every migration must be reversible\n- Ask a person before changing a public endpoint",
		Context:     "Money is whole minor units everywhere. The old decimal columns are read-only and go next quarter.",
	}},
	{"Help centre", "HELP", projects.Brief{
		Scope: "The public manual for the payments API.", Goals: "Every endpoint has an example that runs.",
		Stack: "Markdown, built into a static site.", Constraints: "Plain words, and no screenshots of code.",
	}},
}

func (w *World) seedProjects(ctx context.Context) error {
	var payments string
	w.work.at(history + day)
	for n, b := range briefs {
		made, err := projects.Create.Do(ctx, w.clients[Owner], projects.CreateRequest{Name: b.name, Key: b.key})
		if err != nil {
			return err
		}
		w.project = made.ID
		var patch projects.BriefPatch
		for i, text := range b.brief.Fields() {
			*patch.Fields()[i] = api.Set(*text)
		}
		if _, err := projects.PatchBrief.Do(ctx, projects.In(w.clients[Owner], made.ID), patch); err != nil {
			return err
		}
		if n == 0 {
			payments = made.ID
		}
	}
	return w.seedWork(ctx, payments)
}

func (w *World) simulateProjects(repeat repeater) {
	repeat(2*time.Minute, w.touchBrief)
	repeat(workGap, w.check)
	for i, name := range coders {
		repeat(workGap*time.Duration(2+i), func(ctx context.Context) error { return w.code(ctx, name) })
	}
}

// touchBrief edits one field, as a colleague might while the editor is open.
func (w *World) touchBrief(ctx context.Context) error {
	note := numbered("# of the examples ran without error last night.", 120+rand.IntN(30))
	_, err := projects.PatchBrief.Do(ctx, projects.In(w.clients[Owner], w.project), projects.BriefPatch{Context: api.Set(projects.Text(note))})
	return err
}
