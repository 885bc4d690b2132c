package demo

import (
	"context"
	"math/rand/v2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// sampleProjects starts with the one that gets tickets and agents.
var sampleProjects = []struct {
	name, key string
	brief     projects.Brief
}{
	{"Payments API", "PAY", projects.Brief{
		Scope: "The service that takes card payments and issues refunds for Acme's shops.\n" +
			"The shop fronts and the accounting export are not part of it.",
		Goals: "- Ship checkout v2 by the end of the quarter\n- Keep the 99th percentile of a charge under 300 ms\n" +
			"- Retry failed webhooks without sending any twice",
		Stack: "Go, PostgreSQL and a job queue in the same database.",
		Constraints: "- Never log a card number or a token\n- Every migration must be reversible\n" +
			"- Ask a person before changing a public endpoint",
		Context: "Money is whole minor units everywhere. The old decimal columns are read-only and go next quarter.",
	}},
	{"Help centre", "HELP", projects.Brief{
		Scope: "The public manual for the payments API.", Goals: "Every endpoint has an example that runs.",
		Stack: "Markdown, built into a static site.", Constraints: "Plain words, and no screenshots of code.",
	}},
}

func (w *World) seedProjects(ctx context.Context) error {
	s, owner := &script{ctx: ctx}, w.clients[Owner]
	w.projectTimes.at(history + day)
	var ids []string
	for _, sample := range sampleProjects {
		id := step(s, projects.Create, owner, projects.CreateRequest{Name: sample.name, Key: sample.key}).ID
		var patch projects.BriefPatch
		for i, text := range sample.brief.Fields() {
			*patch.Fields()[i] = api.Set(*text)
		}
		step(s, projects.PatchBrief, projects.In(owner, id), patch)
		ids = append(ids, id)
	}
	w.mainProject, w.editedProject = ids[0], ids[len(ids)-1]

	lead := projects.In(owner, ids[0])
	w.seedTeam(s, lead)
	w.seedSprint(s, lead)
	return s.err
}

// editBrief edits one field, as a colleague might while the editor is open.
func (w *World) editBrief(ctx context.Context) error {
	note := numbered("# of the examples ran without error last night.", 120+rand.IntN(30))
	patch := projects.BriefPatch{Context: api.Set(projects.Text(note))}
	_, err := projects.PatchBrief.Do(ctx, projects.In(w.clients[Owner], w.editedProject), patch)
	return err
}
