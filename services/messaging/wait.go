package messaging

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
)

const (
	// grace keeps a participant connected between one wait and the next.
	grace = 3 * time.Second
	// lease is how long a wait outlasts a replica that died.
	lease = time.Minute
)

// wait is a participant waiting for a message.
type wait struct {
	party
	patience time.Duration
	// listening marks a hold line or a socket, as opposed to a waiting read.
	listening bool
	// look reports whether the wait is over, and recheck whether its credential still works.
	look    func() (done bool, err error)
	recheck func() error
	// evicted ends the wait as if its time were up.
	evicted <-chan struct{}
}

// ending is why a wait ended.
type ending int

const (
	timedOut ending = iota
	found
	serviceStopped
	hungUp
)

// await looks, and again whenever a message arrives. It holds no database connection meanwhile.
func (s *Service) await(ctx context.Context, w wait) (why ending, err error) {
	inbox := fanout.NewInbox()
	defer s.Hub.Subscribe(inbox, participantTopic+w.id, auth.Topic(w.account), auth.Topic(w.listener.holder))()
	id := rand.Int64()
	defer func() { s.disconnect(ctx, id, w, why) }()
	if err := s.connect(ctx, id, w); err != nil {
		return why, err
	}
	timeout := time.NewTimer(w.patience)
	defer timeout.Stop()
	// The credential may have ended between its check and the subscription.
	for recheck := true; ; {
		if recheck {
			if err := w.recheck(); err != nil {
				return why, err
			}
		}
		if done, err := w.look(); done || err != nil {
			return found, err
		}
		select {
		case <-ctx.Done():
			return hungUp, ctx.Err()
		case <-s.stopping:
			return serviceStopped, nil
		case <-timeout.C:
			return timedOut, nil
		case <-w.evicted:
			return timedOut, nil
		case <-inbox.Ready():
			recheck = slices.Contains(inbox.Take(), api.Event{Kind: api.EventSync})
		}
	}
}

// waitRow is a wait as its table holds it.
type waitRow struct {
	ID          int64  `json:"id"`
	Participant string `json:"participant_id"`
	Listener    int    `json:"listener"`
	Account     string `json:"account_id"`
	Listening   bool   `json:"listening"`
}

// openWaits is this replica's waits, whose leases it renews.
type openWaits struct{ sync.Map }

// leaseSQL also restores rows, which a restart of the database empties.
var leaseSQL = `
	INSERT INTO waits (id, participant_id, listener, account_id, listening, until)
	SELECT id, participant_id, listener, account_id, listening, now() + $2 FROM json_populate_recordset(NULL::waits, $1)
	ON CONFLICT (id) DO UPDATE SET until = excluded.until WHERE NOT waits.closed
	RETURNING CASE WHEN NOT EXISTS (SELECT FROM waits w WHERE w.participant_id = waits.participant_id AND w.listener = waits.listener)
		THEN ` + tellAccountSQL("account_id", wire.EventActivity, "participant_id") + ` END`

func (s *Service) connect(ctx context.Context, id int64, w wait) error {
	row := waitRow{ID: id, Participant: w.id, Listener: w.listener.number, Account: w.account, Listening: w.listening}
	s.waits.Store(id, row)
	_, err := s.db.Exec(ctx, leaseSQL, []waitRow{row}, lease)
	return err
}

func (s *Service) renewWaits(ctx context.Context) error {
	var rows []waitRow
	for _, row := range s.waits.Range {
		rows = append(rows, row.(waitRow))
	}
	if rows == nil {
		return nil
	}
	_, err := s.db.Exec(ctx, leaseSQL, rows, lease)
	return err
}

// disconnect also sets when a session is next told that it is not listening: after a message woke it, once it has replied.
func (s *Service) disconnect(ctx context.Context, id int64, w wait, why ending) {
	s.waits.Delete(id)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	reminder := reminderDue
	if why == found {
		reminder = reminderAfterSend
	}
	// If this fails, the row still lapses with its lease. Nothing here is worth waiting for the disk.
	_, _ = s.db.Exec(ctx, `
		WITH closed AS (UPDATE waits SET closed = true, until = now() + $2 WHERE id = $1)
		UPDATE listeners SET last_wait = now(), reminder = $5 WHERE participant_id = $3 AND number = $4 AND $6
		RETURNING set_config('synchronous_commit', 'off', true)`, id, grace, w.id, w.listener.number, reminder, w.listening)
	if why == hungUp && w.server() != 0 && !w.listener.aiSession {
		// If this fails, they are free once the row has lapsed.
		_ = s.releaseHungUp(ctx, w.party)
	}
}

// lapseWaits drops waits that have closed, and announces the listeners that no longer wait: to their owners,
// and to their agents' other listeners, which may now relieve them.
func (s *Service) lapseWaits(ctx context.Context) error { return s.dropWaits(ctx, "closed") }

func (s *Service) dropWaits(ctx context.Context, which string) error {
	_, err := s.db.Exec(ctx, `
		WITH lapsed AS (DELETE FROM waits WHERE `+which+` AND until < now() RETURNING participant_id, listener, account_id)
		SELECT `+tellAccountSQL("account_id", wire.EventActivity, "participant_id")+`, `+tellParticipantSQL("participant_id", wire.EventMessage)+`
		FROM lapsed l
		WHERE NOT EXISTS (SELECT FROM waits w WHERE w.participant_id = l.participant_id AND w.listener = l.listener AND w.until >= now())`)
	return err
}
