package main

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

func (st *stage) projectTargets(ctx context.Context) ([]target, error) {
	made, err := projects.Create.Do(ctx, st.owner, projects.CreateRequest{Name: "Payments"})
	if err != nil {
		return nil, err
	}
	lead := projects.In(st.owner, made.ID)
	text := api.Set(projects.Text(strings.Repeat("A line of the brief that is about as long as real ones.\n", 30)))
	_, err = projects.PatchBrief.Do(ctx, lead, projects.BriefPatch{Scope: text, Goals: text, Stack: text, Constraints: text, Context: text})
	return []target{
		st.page("/projects"),
		st.page("/projects/{project}", "{project}", made.ID),
		st.page("/projects/{project}/brief", "{project}", made.ID),
		rest(projects.GetContext, lead, api.None{}),
	}, err
}
