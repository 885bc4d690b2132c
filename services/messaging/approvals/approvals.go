// Package approvals carries a tool's permission prompt from its machine to the person's inbox, and their answer back.
//
// An approval stays open only while its machine keeps asking for the answer. Triggers keep its inbox item, and its session's
// waiting item. Nothing here allows anything but a person's own answer.
package approvals

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

const (
	// lease is how long an approval stays open between two calls of its machine's, and hangUpLease after one that broke off.
	lease       = 10 * time.Second
	hangUpLease = 2 * time.Second
	// tidyInterval is how long the item and the text of one that has lapsed may remain. It cannot be answered meanwhile.
	tidyInterval = 3 * time.Second
	// topicPrefix begins the topic on which the trigger announces that one is no longer pending.
	topicPrefix = "approval:"
)

// Service answers the approvals' calls.
type Service struct {
	core     *core.Service
	db       *pgxpool.Pool
	stopping <-chan struct{}
}

// Serve adds the calls to the core's router. Its waits end when stopping is done.
func Serve(stopping context.Context, base *core.Service) *Service {
	s := &Service{core: base, db: base.DB, stopping: stopping.Done()}
	rest.Handle(base.Router, wire.AskApproval, s.ask)
	rest.Handle(base.Router, wire.AwaitApproval, s.await)
	rest.Handle(base.Router, wire.EndApproval, s.end)
	rest.Handle(base.Router, wire.AnswerApproval, s.answer)
	return s
}

// Run tidies until ctx ends.
func (s *Service) Run(ctx context.Context) { postgres.Every(ctx, tidyInterval, s.core.Log, s.Tidy) }

// Tidy ends the approvals that have lapsed, and deletes them a day later.
// It also settles the items whose approvals and sockets went with no trigger, in a crash of the database or a restore.
func (s *Service) Tidy(ctx context.Context) error {
	return postgres.Retry(func() error {
		return postgres.Exec(ctx, s.db, "tidy approvals", `
			SELECT end_approvals(ARRAY(SELECT id FROM approvals WHERE open AND expires_at <= now()));
			DELETE FROM approvals WHERE NOT open AND expires_at < now() - interval '1 day';
			DELETE FROM inbox_items item WHERE kind = 'approval' AND NOT EXISTS (SELECT FROM approvals WHERE id = item.subject OFFSET 0);
			SELECT update_waiting_item(subject) FROM (
				SELECT subject FROM inbox_items item
				WHERE kind = 'waiting' AND NOT EXISTS (SELECT FROM waits WHERE participant_id = item.subject AND listening OFFSET 0)
				OFFSET 0
			) offline WHERE lock_prompts(subject)`, nil)
	})
}
