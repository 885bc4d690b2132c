package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
)

const (
	// busChannel and announcementCode are the NOTIFY channel and the notice's SQLSTATE that the SQL function announce uses.
	busChannel       = "meshdeck"
	announcementCode = "MD001"
	// everyone is the topic of an announcement to all subscribers.
	everyone = "*"
	// busSilence is how long a connection is trusted that has not even brought this process's own beats.
	busSilence = 15 * time.Second
	busBackoff = 250 * time.Millisecond
)

// Announce tells every replica's subscribers to topic of a change, once db's transaction has ended.
// A statement announces its own rows with the SQL function of the same name.
func Announce(ctx context.Context, db DB, topic string, event api.Event) error {
	return Exec(ctx, db, "announce a change", `SELECT announce(@topic, @kind, @id)`,
		Args{"topic": topic, "kind": event.Kind, "id": event.ID})
}

// Bus delivers announcements to this process's subscribers.
//
// Transactions that NOTIFY commit one at a time, each waiting for the disk. So a server's own connections hand their announcements
// to its bus, which passes them on to the other replicas: see peers. A command, or psql, has no bus and uses NOTIFY.
type Bus struct {
	fanout.Hub
	// id tells this process's notifications from the others'.
	id        string
	pools     []*pgxpool.Pool
	config    *pgx.ConnConfig
	log       *slog.Logger
	listening atomic.Bool
	peers     *peers
}

// NewBus returns a bus that carries the pools' announcements from Start on, and uses the first pool to reach the other replicas.
// Servers reports its words, which must be short.
func NewBus(pools []*pgxpool.Pool, log *slog.Logger, words ...string) *Bus {
	config := pools[0].Config().ConnConfig
	config.Tracer, config.RuntimeParams["application_name"] = nil, serverName+strings.Join(words, " ")
	return &Bus{id: rand.Text(), pools: pools, config: config, log: log, peers: newPeers()}
}

// Listening reports whether other processes' announcements are arriving.
func (b *Bus) Listening() bool { return b.listening.Load() }

// Start begins to carry announcements. Stop passes on the last of them, and so comes after the last write.
func (b *Bus) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	b.handPoolsTo(b)
	var work sync.WaitGroup
	work.Go(func() { b.keepListening(ctx) })
	work.Go(func() { b.keepForwarding(ctx) })
	return sync.OnceFunc(func() {
		b.handPoolsTo(nil)
		cancel()
		work.Wait()
	})
}

// handPoolsTo replaces the pools' connections, since each is told as it opens whether a bus carries its announcements.
func (b *Bus) handPoolsTo(carrier *Bus) {
	for _, pool := range b.pools {
		stewardOf(pool).bus.Store(carrier)
		pool.Reset()
	}
}

// relay takes the announcements of one of this process's own transactions.
func (b *Bus) relay(announcements []string) {
	for _, announcement := range announcements {
		b.deliver(announcement)
	}
	b.peers.add(announcements...)
}

// doubt takes the news that a connection was lost, and with it whatever a commit may yet announce.
func (b *Bus) doubt() { b.peers.doubt() }

func (b *Bus) deliver(announcement string) {
	topic, rest, _ := strings.Cut(announcement, " ")
	kind, id, _ := strings.Cut(rest, " ")
	if topic == everyone {
		b.Broadcast(api.Event{Kind: kind})
		return
	}
	b.Publish(topic, api.Event{Kind: kind, ID: id})
}

// keepListening reconnects for as long as it takes.
func (b *Bus) keepListening(ctx context.Context) {
	for {
		connected, err := b.listen(ctx)
		if connected && ctx.Err() == nil {
			b.log.Warn("lost the database's notifications, reconnecting", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(busBackoff):
		}
	}
}

func (b *Bus) listen(ctx context.Context) (connected bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, b.config)
	if err != nil {
		return false, fmt.Errorf("connect: %w", err)
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	if err := Exec(ctx, conn, "listen", "LISTEN "+busChannel, nil); err != nil {
		return false, err
	}
	b.listening.Store(true)
	defer b.listening.Store(false)
	// Whatever was announced while nobody listened is lost, so everyone looks again.
	b.deliver(syncEveryone)
	b.peers.greet()
	for {
		if err := b.deliverNext(ctx, conn); err != nil {
			return true, err
		}
	}
}

// deliverNext reads a notification: one announcement, or a replica's id and then its announcements, a line each.
func (b *Bus) deliverNext(ctx context.Context, conn *pgx.Conn) error {
	wait, cancel := context.WithTimeout(ctx, busSilence)
	defer cancel()
	notification, err := conn.WaitForNotification(wait)
	if err != nil {
		return fmt.Errorf("wait for a notification: %w", err)
	}
	sender, announcements, fromReplica := strings.Cut(notification.Payload, "\n")
	if !fromReplica {
		b.deliver(notification.Payload)
		return nil
	}
	if sender == b.id {
		return nil
	}
	b.peers.hear(sender)
	for announcement := range strings.Lines(announcements) {
		b.deliver(strings.TrimSuffix(announcement, "\n"))
	}
	return nil
}
