// Package alerts reaches a person who has no tab open, by Web Push and by webhooks, and tells an agent's webhook that messages wait.
//
// A dispatcher takes the inbox's due items, holds back those that the person's schedule says must wait, and gives each destination
// one job for the rest. The jobs are River's, in our own schema. A job holds only ids, and looks again at everything when it runs.
package alerts

import (
	"context"
	"crypto/cipher"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// Config is what alerts need besides the core.
type Config struct {
	// Key seals each destination's URL and secrets, and the VAPID key.
	Key      secret.Key
	Outbound *outbound.Client
	// SignIns returns those of some dashboard grants whose browsers are still signed in.
	SignIns func(ctx context.Context, grants []string) ([]auth.SignIn, error)
}

// Describer fills in the details of one account's inbox items, and leaves out those that have gone.
type Describer func(ctx context.Context, account string, items []api.InboxItem, length int) ([]api.InboxItem, error)

// Service answers the calls on alerts and webhooks, and delivers.
type Service struct {
	config   Config
	core     *core.Service
	db       *pgxpool.Pool
	describe Describer
	cipher   cipher.AEAD
	pushKey  pushKey
	tests    *limit.Limiter
	// recentTests holds, by testKey, a function that gives each test's answer.
	recentTests sync.Map

	queue *river.Client[pgx.Tx]
	// queued receives after this process has added jobs.
	queued chan struct{}
	slots  slots
}

// Serve adds the calls to the core's router. They need Prepare first.
func Serve(base *core.Service, describe Describer, config Config) *Service {
	s := &Service{
		config: config, core: base, db: base.DB, describe: describe,
		tests: limit.New(base.Rates.AlertTest), queued: make(chan struct{}, 1),
	}
	rest.Handle(base.Router, wire.QuietHoursSet, s.quietHours)
	rest.Handle(base.Router, wire.Looking, s.looking)

	rest.Handle(base.Router, wire.PushList, s.pushList)
	rest.Handle(base.Router, wire.PushSubscribe, s.pushSubscribe)
	rest.Handle(base.Router, wire.PushSet, s.pushSet)
	rest.Handle(base.Router, wire.PushUnsubscribe, s.pushUnsubscribe)
	rest.Handle(base.Router, wire.PushTest, s.pushTest)

	rest.Handle(base.Router, wire.Webhooks, s.webhookList)
	rest.Handle(base.Router, wire.WebhookCreate, s.webhookCreate)
	rest.Handle(base.Router, wire.WebhookSet, s.webhookSet)
	rest.Handle(base.Router, wire.WebhookRotate, s.webhookRotate)
	rest.Handle(base.Router, wire.WebhookDelete, s.webhookDelete)
	rest.Handle(base.Router, wire.WebhookTest, s.webhookTest)
	rest.Handle(base.Router, wire.WebhookLog, s.webhookLog)
	return s
}

// Prepare loads the VAPID key, which the first server to start creates, and sets up the job queue.
func (s *Service) Prepare(ctx context.Context) error {
	var err error
	s.cipher, err = s.config.Key.Cipher(cipherPurpose)
	if err != nil {
		return err
	}
	s.pushKey, err = s.loadPushKey(ctx)
	if err != nil {
		return err
	}
	s.queue, err = s.newQueue()
	return err
}

// Run dispatches and delivers until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { s.runDispatcher(ctx) })
	work.Go(func() { s.runQueue(ctx) })
	work.Go(func() { postgres.Every(ctx, time.Hour, s.core.Log, s.DeleteSignedOut) })
	work.Wait()
}
