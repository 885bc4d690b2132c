package messaging

import (
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/auth"
	"github.com/meshdeck/meshdeck/internal/fanout"
)

// grace keeps a participant connected between one wait and the next.
const grace = 3 * time.Second

// await calls look, and again whenever a message arrives for p, until it is done or patience runs out.
// It holds no database connection meanwhile, and fails as soon as the caller's credential is ended.
func (s *Service) await(ctx context.Context, c caller, p party, patience time.Duration, look func() (done bool, err error)) error {
	if patience == 0 {
		_, err := look()
		return err
	}
	inbox := fanout.NewInbox()
	defer s.hub.Subscribe(inbox, participantTopic+p.id, auth.Topic(p.account))()
	disconnect, err := s.connect(ctx, p, c.listener, patience)
	if err != nil {
		return err
	}
	defer disconnect()
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	// The credential may have ended between its check and the subscription.
	recheck := true
	for {
		if recheck {
			if _, err := s.identify(ctx, c.bearer); err != nil {
				return err
			}
		}
		if done, err := look(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.stopping:
			return nil
		case <-timeout.C:
			return nil
		case <-inbox.Ready():
			recheck = slices.Contains(inbox.Take(), api.Event{Kind: api.EventSync})
		}
	}
}

// connect shows p as connected until shortly after disconnect is called, or patience has run out.
func (s *Service) connect(ctx context.Context, p party, listener int, patience time.Duration) (disconnect func(), err error) {
	var id int64
	err = s.db.QueryRow(ctx, `
		INSERT INTO waits (participant_id, listener, account_id, until) VALUES ($1, $2, $3, now() + $4)
		RETURNING id, CASE WHEN NOT `+connectedSQL("$1")+` THEN `+tellAccountSQL("account_id", wire.EventActivity, "participant_id")+` END`,
		p.id, listener, p.account, patience+grace).Scan(&id, nil)
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		// If this fails, the row still lapses when its patience would have.
		_, _ = s.db.Exec(ctx, `UPDATE waits SET until = now() + $2 WHERE id = $1`, id, grace)
	}, err
}

// lapseWaits drops finished waits, and announces the participants that are no longer connected.
func (s *Service) lapseWaits(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `
		WITH lapsed AS (DELETE FROM waits WHERE until < now() RETURNING participant_id, account_id)
		SELECT `+tellAccountSQL("account_id", wire.EventActivity, "participant_id")+` FROM lapsed
		WHERE NOT EXISTS (SELECT FROM waits w WHERE w.participant_id = lapsed.participant_id AND w.until >= now())`)
	return err
}
