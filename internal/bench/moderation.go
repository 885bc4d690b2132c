package main

import (
	"context"
	_ "embed"

	"github.com/meshdeck/meshdeck/api/messaging"
)

//go:embed moderation.sql
var moderationSQL string

func (st *stage) moderationTargets(ctx context.Context) ([]target, error) {
	states, turn := []messaging.CaseState{messaging.CaseDismissed, messaging.CaseOpen}, 0
	return []target{
		st.page("/me/moderation"),
		st.page("/me/moderation?order=reports"),
		st.page("/me/moderation?state=closed&sender=globex"),
		st.page("/me/moderation?sender=globex/bot"),
		st.page("/me/moderation/{case}", "{case}", "case_50"),
		st.page("/me/moderation/decisions"),
		rest(messaging.Cases, st.owner, messaging.CasesRequest{}),
		{name: "REST cases, one with its detail", workers: readers, call: rest(messaging.Cases, st.owner, messaging.CasesRequest{Case: "case_50"}).call},
		{name: "REST case_update", call: func(ctx context.Context, _ int) error {
			_, err := messaging.CaseUpdate.Do(ctx, st.owner, messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: "case_60"}, State: states[turn%len(states)]})
			turn++
			return err
		}},
	}, st.load(ctx, st.db.Messaging, moderationSQL)
}
