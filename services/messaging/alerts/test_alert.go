package alerts

import (
	"context"
	"sync"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// retestGap is how long after its answer a test stands for any other, so that pressing Test twice sends one.
const retestGap = 2 * time.Second

// testKey differs once a destination has another URL, secret or format.
type testKey struct {
	sealed string
	format wire.WebhookFormat
}

// sendTest tests a destination, or answers as the test that this process is making or has just made. That is one of the rate limits.
func (s *Service) sendTest(ctx context.Context, to destination) (wire.Attempt, error) {
	if s.core.Rates.AlertTest == (limit.Rate{}) {
		return s.attemptTest(ctx, to)
	}
	key := testKey{sealed: string(to.Sealed), format: to.Format}
	test, _ := s.recentTests.LoadOrStore(key, sync.OnceValues(func() (wire.Attempt, error) {
		defer func() { time.AfterFunc(retestGap, func() { s.recentTests.Delete(key) }) }()
		// With scripts off, the second press ends the first one's request.
		return s.attemptTest(context.WithoutCancel(ctx), to)
	}))
	return test.(func() (wire.Attempt, error))()
}

// attemptTest makes one attempt, whatever the person's schedule. A failure does not count against a webhook.
func (s *Service) attemptTest(ctx context.Context, to destination) (wire.Attempt, error) {
	if err := s.tests.Take(to.AccountID); err != nil {
		return wire.Attempt{}, err
	}
	open, err := countOpen(ctx, s.db, to.AccountID)
	if err != nil {
		return wire.Attempt{}, err
	}
	test := content{id: secret.NewID("msg_"), created: time.Now(), event: wire.TestEvent, alert: alert{
		title: "A test from Meshdeck", body: "Alerts can reach you here.", path: inboxPath, tag: wire.TestEvent, open: open,
	}}
	answer := s.send(ctx, to, test)
	answer.Number = 1
	switch {
	case answer.Outcome == wire.Delivered:
		err = s.recordSuccess(ctx, to, answer)
	case to.isPush() && answer.isGone(to):
		err = s.giveUp(ctx, to, answer)
	default:
		err = s.logAttempt(ctx, to, answer)
	}
	if err != nil {
		return wire.Attempt{}, err
	}
	return answer.Attempt, nil
}
