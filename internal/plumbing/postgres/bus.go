package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
)

const (
	// busChannel is where the SQL function announce sends.
	busChannel = "meshdeck"
	// busPing is how long a silent connection is trusted.
	busPing    = 15 * time.Second
	busBackoff = 250 * time.Millisecond
)

// Announce tells every replica's subscribers to topic of a change, once db's transaction commits.
// A statement announces its own rows with the SQL function of the same name.
func Announce(ctx context.Context, db DB, topic string, event api.Event) error {
	return Exec(ctx, db, "announce a change", `SELECT announce(@topic, @kind, @id)`,
		Args{"topic": topic, "kind": event.Kind, "id": event.ID})
}

// Bus delivers announcements to this process's subscribers over one connection of its own.
type Bus struct {
	fanout.Hub
	config    *pgx.ConnConfig
	log       *slog.Logger
	listening atomic.Bool
}

// NewBus returns a bus that delivers nothing until Run. Servers reports its words, which must be short.
func NewBus(config *pgx.ConnConfig, log *slog.Logger, words ...string) *Bus {
	config = config.Copy()
	config.RuntimeParams["application_name"] = serverName + strings.Join(words, " ")
	return &Bus{config: config, log: log}
}

// Listening reports whether announcements are arriving.
func (b *Bus) Listening() bool { return b.listening.Load() }

// Run listens until ctx ends, reconnecting for as long as it takes.
func (b *Bus) Run(ctx context.Context) {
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
	b.Broadcast(api.Event{Kind: api.EventSync})
	for {
		if err := b.deliverNext(ctx, conn); err != nil {
			return true, err
		}
	}
}

func (b *Bus) deliverNext(ctx context.Context, conn *pgx.Conn) error {
	wait, cancel := context.WithTimeout(ctx, busPing)
	defer cancel()
	notification, err := conn.WaitForNotification(wait)
	if pgconn.Timeout(err) && ctx.Err() == nil {
		ping, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		return conn.Ping(ping)
	}
	if err != nil {
		return fmt.Errorf("wait for a notification: %w", err)
	}
	topic, rest, _ := strings.Cut(notification.Payload, " ")
	kind, id, _ := strings.Cut(rest, " ")
	b.Publish(topic, api.Event{Kind: kind, ID: id})
	return nil
}
