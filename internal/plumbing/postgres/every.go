package postgres

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"
)

// Every runs timed work until ctx ends. The work must be safe to run on several replicas at once.
func Every(ctx context.Context, interval time.Duration, log *slog.Logger, work func(context.Context) error) {
	// Jobs that kept in step would each hold a connection open.
	ticker := time.NewTicker(interval - rand.N(interval/10))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if err := work(ctx); err != nil && ctx.Err() == nil {
				log.Warn("timed work failed", "error", err)
			}
		}
	}
}
