package main

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

//go:embed data.sql
var dataSQL string

// generate writes rows directly, since a million sends would take longer than the benchmark.
func (st *stage) generate(ctx context.Context, s size, seed float64) error {
	script := strings.NewReplacer(
		":account", "'"+st.account+"'", ":agents", fmt.Sprint(s.agents), ":messages", fmt.Sprint(s.messages), ":cases", fmt.Sprint(s.cases), ":seed", fmt.Sprint(seed),
	).Replace(dataSQL)
	for _, statements := range []string{script, "VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := st.db.Messaging.Exec(ctx, statements); err != nil {
			return err
		}
	}
	err := st.db.Messaging.QueryRow(ctx, `
		SELECT (SELECT participant_id FROM members GROUP BY 1 ORDER BY count(*) DESC LIMIT 1),
			(SELECT id FROM channels WHERE kind = 'direct' ORDER BY last_seq DESC LIMIT 1), (SELECT max(id) FROM cases)`).Scan(&st.agent, &st.channel, &st.caseID)
	if err != nil {
		return err
	}
	for i := range 20 {
		made, err := projects.Create.Do(ctx, st.owner, projects.CreateRequest{Name: fmt.Sprint("Project ", i), Key: fmt.Sprint("P", i)})
		if err != nil {
			return err
		}
		st.project = made.ID
	}
	text := api.Set(projects.Text(strings.Repeat("A line of the brief that is about as long as real ones.\n", 30)))
	_, err = projects.PatchBrief.Do(ctx, projects.In(st.owner, st.project), projects.BriefPatch{Scope: text, Goals: text, Stack: text, Constraints: text, Context: text})
	return err
}
