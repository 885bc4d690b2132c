package core

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Wait is a participant waiting for a message.
type Wait struct {
	Participant
	Timeout time.Duration
	// Listening marks a hold line or a socket, as opposed to a waiting read.
	Listening bool
	// Look reports whether the wait is over.
	Look func() (done bool, err error)
	// Recheck fails once its credential no longer works.
	Recheck func() error
	// Evicted ends the wait as if its time were up.
	Evicted <-chan struct{}
}

// WaitEnd is why a wait ended.
type WaitEnd int

// The ends of a wait.
const (
	TimedOut WaitEnd = iota
	Found
	ServiceStopped
	HungUp
)

// Await looks, and again whenever a message arrives. It holds no database connection meanwhile.
func (s *Service) Await(ctx context.Context, w Wait) (end WaitEnd, err error) {
	inbox := fanout.NewInbox()
	unsubscribe := s.Hub.Subscribe(inbox, participantTopicPrefix+w.ID, auth.Topic(w.Account), auth.Topic(w.Listener.Holder))
	defer unsubscribe()
	row := waitRow{ID: rand.Int64(), Participant: w.ID, Listener: w.Listener.Number, Account: w.Account, Listening: w.Listening}
	s.openWaits.Store(row.ID, row)
	defer func() {
		s.openWaits.Delete(row.ID)
		closeWait(ctx, s.db, row.ID, w, end)
	}()
	if err := leaseWaits(ctx, s.db, []waitRow{row}); err != nil {
		return TimedOut, err
	}
	timeout := time.NewTimer(w.Timeout)
	defer timeout.Stop()
	leaveChannels := func() {}
	defer func() { leaveChannels() }()
	// The credential may have ended between its check and the subscription.
	recheck := true
	for {
		if recheck {
			if err := w.Recheck(); err != nil {
				return TimedOut, err
			}
			topics, err := channelTopics(ctx, s.db, w.Participant)
			if err != nil {
				return TimedOut, err
			}
			leaveChannels()
			leaveChannels = s.Hub.Subscribe(inbox, topics...)
		}
		done, err := w.Look()
		if err != nil {
			return Found, err
		}
		if done {
			return Found, nil
		}
		select {
		case <-ctx.Done():
			return HungUp, ctx.Err()
		case <-s.stopping:
			return ServiceStopped, nil
		case <-timeout.C:
			return TimedOut, nil
		case <-w.Evicted:
			return TimedOut, nil
		case <-inbox.Ready():
			recheck = slices.ContainsFunc(inbox.Take(), func(e api.Event) bool { return e.Kind == api.EventSync || e.Kind == eventJoined })
		}
	}
}

// eventJoined tells a participant's waits that it is in another channel of many.
const eventJoined = "joined"

// channelTopics are where posts in a participant's channels of many are announced.
func channelTopics(ctx context.Context, db postgres.DB, p Participant) ([]string, error) {
	return postgres.Values[string](ctx, db, "list a wait's channels", `
		SELECT @prefix || channel_id FROM readers r
		WHERE account_id = @account AND kind <> 'direct'
			AND EXISTS (SELECT FROM members WHERE channel_id = r.channel_id AND participant_id = @participant OFFSET 0)`,
		postgres.Args{"prefix": channelTopicPrefix, "account": p.Account, "participant": p.ID})
}
