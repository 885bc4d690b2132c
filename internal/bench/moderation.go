package main

import (
	"context"
	_ "embed"

	"github.com/meshdeck/meshdeck/api/messaging"
)

//go:embed moderation.sql
var moderationSQL string

func (st *stage) moderationTargets(ctx context.Context) ([]target, error) {
	return []target{
		st.page("/me/moderation"),
		st.page("/me/moderation/{case}", "{case}", "case_50"),
		rest(messaging.Cases, st.owner, messaging.CasesRequest{}),
	}, st.load(ctx, st.db.Messaging, moderationSQL)
}
