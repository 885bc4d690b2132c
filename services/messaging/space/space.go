// Package space counts the bytes of each account's messages, and refuses a message for which there is no room:
// past the account's quota, past its guests' allowance, or in the disk's reserve. It knows nothing of who may send what.
package space

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// An account's guests have a part of its quota besides it, so that they can use up none of its own.
	guestsPart = 32
	// The person has a little more than the quota, to tell their agents what to do about it.
	// That begins after the message that crossed the quota, which is smaller than personMargin.
	personPart, personMargin = 100, 2 * wire.MaxText

	// indexFactor is about how many times its size a message takes in the search index, which is written later.
	indexFactor = 2

	// A replica reads an account's total again after this long, or this many bytes, since others add to it too.
	estimateLife, estimateBytes = 10 * time.Second, 4 << 20
	maxEstimates                = 10_000
)

// Meter measures one service's messages.
type Meter struct {
	db *pgxpool.Pool
	// quota is zero for none, and disk nil if the database is not the server's own.
	quota     int64
	disk      *disk.Disk
	estimates *lru.Cache[string, *estimate]
	keeping   keeping
}

// New returns a meter. Its counts move only while Keep is called.
func New(db *pgxpool.Pool, quota int64, own *disk.Disk) *Meter {
	estimates, _ := lru.New[string, *estimate](maxEstimates) // It fails only for a size below one.
	return &Meter{db: db, quota: quota, disk: own, estimates: estimates}
}

// used is an account's bytes.
type used struct{ Own, Guests int64 }

// estimate is what an account's own have used, as this replica last read it and has added since. It saves most sends a query.
type estimate struct {
	mu          sync.Mutex
	read, added int64
	readAt      time.Time
}

// add counts a message, if the estimate is fresh and under the limit.
func (e *estimate) add(bytes, limit int64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.readAt) > estimateLife || e.added > estimateBytes || e.read+e.added >= limit {
		return false
	}
	e.added += bytes
	return true
}

var errDiskFull = wire.ErrDiskFull.New("The server's disk is full, so it takes no new messages. Do not retry: tell your person. " +
	"Reading and deleting still work.")

// Take finds room for words of some size that one of an account's own sends. The message that crosses the quota is the last to be taken.
func (m *Meter) Take(ctx context.Context, account string, inPerson bool, size int) error {
	if m.disk.IsFull() {
		return errDiskFull
	}
	if m.quota == 0 {
		return nil
	}
	limit, bytes := m.quota, int64(size+wire.MessageOverhead)
	if inPerson {
		limit += m.quota/personPart + personMargin
	}
	if known, ok := m.estimates.Get(account); ok && known.add(bytes, limit) {
		return nil
	}
	now, err := m.usedBy(ctx, account)
	if err != nil {
		return err
	}
	if now.Own >= limit {
		advice := "Do not retry: its owner must delete some first."
		if inPerson {
			advice = "Delete a conversation, or set a retention. Settings shows the largest, under Space."
		}
		return wire.ErrQuotaExceeded.New("Your account's messages have used up its %s. %s", api.Size(m.quota), advice)
	}
	m.estimates.Add(account, &estimate{read: now.Own, added: bytes, readAt: time.Now()})
	return nil
}

// HoldIndexRoom counts a message's room in the search index as used, until it is indexed.
func (m *Meter) HoldIndexRoom(size int) { m.disk.Promise(indexFactor * int64(size)) }

// Indexing runs work that indexes every message taken so far.
func (m *Meter) Indexing(work func() error) error { return m.disk.Fulfil(work) }

// TakeForGuest finds room for a guest's message to one of an account's agents.
func (m *Meter) TakeForGuest(ctx context.Context, account string) error {
	if m.disk.IsFull() {
		return errDiskFull
	}
	if m.quota == 0 {
		return nil
	}
	now, err := m.usedBy(ctx, account)
	if err != nil {
		return err
	}
	if now.Guests >= m.quota/guestsPart {
		return wire.ErrQuotaExceeded.New("There is no room here for more messages from guests, until the agent's owner makes some.")
	}
	return nil
}

func (m *Meter) usedBy(ctx context.Context, account string) (used, error) {
	return postgres.Row[used](ctx, m.db, "read an account's space", `
		SELECT coalesce(sum(own), 0)::bigint AS own, coalesce(sum(guests), 0)::bigint AS guests FROM (
			SELECT own, guests FROM account_space WHERE account_id = @account
			UNION ALL SELECT bytes * (NOT guest)::int, bytes * guest::int FROM space_changes WHERE account_id = @account
		) counted`,
		postgres.Args{"account": account})
}
