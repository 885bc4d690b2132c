// Package forget erases messages, and deletes conversations, channels and accounts.
//
// Each of those is accepted in one short transaction, which hides all that it covers and adds rows to the table erasures.
// The words are then wiped in small batches: by the request for a moment, and after that by Run on any replica.
package forget

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// requestEffort is how long a request goes on starting batches of its own erasure.
const requestEffort = 500 * time.Millisecond

// Service answers the calls, and wipes what they have accepted.
type Service struct {
	core *core.Service
	db   *pgxpool.Pool
	// hastening has an account's requests wait for the search index one after another, with no connection.
	hastening share.Turns
}

// Serve adds the calls to the core's router.
func Serve(base *core.Service) *Service {
	s, router := &Service{core: base, db: base.DB}, base.Router
	rest.Handle(router, wire.Erase, s.erase)
	rest.Handle(router, wire.ChannelDelete, s.deleteChannel)
	rest.Handle(router, wire.GetRetention, s.retention)
	rest.Handle(router, wire.RetentionSet, s.setRetention)
	return s
}

// Run does the timed work until ctx ends.
func (s *Service) Run(ctx context.Context) { postgres.Every(ctx, time.Second, s.core.Log, s.Purge) }

// Purge applies the retentions that are due, and wipes all that waits, but for what another is at work on.
// Erasures take turns, and it rests for as long as it works.
func (s *Service) Purge(ctx context.Context) error {
	// A name that anyone may take by now is of no more use, and may be a deleted account's.
	anyWork, err := postgres.Value[bool](ctx, s.db, "look for anything to wipe", `
		WITH lapsed AS (DELETE FROM names WHERE released_at < now() - interval '30 days')
		SELECT EXISTS (SELECT FROM erasures) OR EXISTS (SELECT FROM account_deletions)
			OR EXISTS (SELECT FROM retention WHERE due_at <= now())`, nil)
	if err != nil {
		return err
	}
	for anyWork {
		began := time.Now()
		anyWork = false
		var failures error
		for _, step := range []func(context.Context, pgx.Tx) (bool, error){applyDueRetention, wipeNextBatch, wipeDeletedAccount} {
			worked, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (bool, error) { return step(ctx, tx) })
			anyWork, failures = anyWork || worked, errors.Join(failures, err)
		}
		if failures != nil {
			return errors.Join(failures, sendToBack(ctx, s.db))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Since(began)):
		}
	}
	return nil
}

// Hasten wipes a small erasure before its request answers, and makes a start on a large one. What it leaves, Run does.
func (s *Service) Hasten(ctx context.Context, account string, erasure Erasure) {
	if erasure == 0 {
		return
	}
	_, err := share.InTurn(ctx, &s.hastening, account, func() (api.None, error) { return api.None{}, s.wipeBriefly(ctx, erasure) })
	if err != nil && ctx.Err() == nil {
		s.core.Log.WarnContext(ctx, "an erasure is left for the timed work", "error", err)
	}
}

func (s *Service) wipeBriefly(ctx context.Context, erasure Erasure) error {
	for deadline := time.Now().Add(requestEffort); time.Now().Before(deadline); {
		more, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (bool, error) { return wipeBatchOf(ctx, tx, erasure) })
		if err != nil {
			return err
		}
		if !more {
			break
		}
	}
	return nil
}
