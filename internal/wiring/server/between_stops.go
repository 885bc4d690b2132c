package server

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/projects"
)

// stopInProjects is a core.StopElsewhere.
func stopInProjects(ctx context.Context, tx pgx.Tx, stop core.Stop) (changed int, err error) {
	err = postgres.Within(ctx, tx, projects.Schema, func() (err error) {
		changed, err = projects.ApplyStop(ctx, tx, projects.Stop(stop))
		return err
	})
	return changed, err
}
