// Package share keeps one caller from using up what all of them need: database connections, turns at a lock, and the memory
// of answers that wait to be taken.
//
// Every request counts against a Share. Book.Wrap picks it, and Attribute corrects it once the credential has been checked.
// A share grants nothing, so it can be guessed from a credential that is no longer good.
package share

import (
	"context"
	"hash/maphash"
	"net/http"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// maxRemembered bounds memory: the least recently seen share or credential is forgotten first.
const maxRemembered = 50_000

// Limits say when a share is used up. The zero value refuses nothing, and turns are taken all the same.
type Limits struct {
	// Waiting is how many of its requests may wait for a connection or a lock.
	Waiting int64
	// Unsent is how many bytes of its answers may wait for their readers.
	Unsent int64
}

// Share is what one account's person uses, or all of its agents, or an address that has not signed in.
type Share struct{ waiting, unsent atomic.Int64 }

// Book holds a server's shares.
type Book struct {
	limits       Limits
	seed         maphash.Seed
	byName       *lru.Cache[string, *Share]
	byCredential *lru.Cache[uint64, *Share]
}

// NewBook returns an empty book.
func NewBook(limits Limits) *Book {
	// These fail only for a size below one.
	byName, _ := lru.New[string, *Share](maxRemembered)
	byCredential, _ := lru.New[uint64, *Share](maxRemembered)
	return &Book{limits: limits, seed: maphash.MakeSeed(), byName: byName, byCredential: byCredential}
}

func (b *Book) named(name string) *Share {
	if known, ok := b.byName.Get(name); ok {
		return known
	}
	added := &Share{}
	if known, ok, _ := b.byName.PeekOrAdd(name, added); ok {
		return known
	}
	return added
}

// claim ties a request to its share.
type claim struct {
	book *Book
	// credential is a hash, or zero if the request has none.
	credential uint64
	share      atomic.Pointer[Share]
}

type claimKey struct{}

// Wrap gives each request the share that its credential had last time, or else its address's. Checking a credential takes
// a connection too, and must not wait behind everyone else's. It goes inside the guard, which names the address.
func (b *Book) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &claim{book: b}
		if credential := r.Header.Get("Authorization") + r.Header.Get("Cookie"); credential != "" {
			c.credential = maphash.String(b.seed, credential)
		}
		share, known := b.byCredential.Get(c.credential)
		if !known {
			share = b.named("address " + guard.Address(r.Context()))
		}
		c.share.Store(share)
		answer := &answerWriter{ResponseWriter: w, claim: c}
		// The server writes what is still buffered after this returns.
		defer answer.expectReader()
		next.ServeHTTP(answer, r.WithContext(context.WithValue(r.Context(), claimKey{}, c)))
	})
}

// Attribute counts the rest of a request against an account. Its person has a share apart from its agents', so that they can
// stop those. Guests have one account between them, and so stay with their addresses.
func Attribute(ctx context.Context, account string, who api.Who) {
	c, ok := ctx.Value(claimKey{}).(*claim)
	if !ok || who == api.Guest {
		return
	}
	name := "agents " + account
	if who&api.Owner != 0 {
		name = "person " + account
	}
	share := c.book.named(name)
	if c.share.Swap(share) != share && c.credential != 0 {
		c.book.byCredential.Add(c.credential, share)
	}
}

// Of returns a request's share, or nil for the server's own work.
func Of(ctx context.Context) *Share {
	c, ok := ctx.Value(claimKey{}).(*claim)
	if !ok {
		return nil
	}
	return c.share.Load()
}

// Admit refuses a request whose share is used up. It comes before any work, so that a refusal means that nothing was done.
func Admit(ctx context.Context) error {
	c, ok := ctx.Value(claimKey{}).(*claim)
	if !ok || c.book.limits == (Limits{}) {
		return nil
	}
	share, limits := c.share.Load(), c.book.limits
	if share.waiting.Load() >= limits.Waiting {
		return overShare("Too many requests at once: %d of your account's are waiting their turn. Wait, then try again.", limits.Waiting)
	}
	if share.unsent.Load() >= limits.Unsent {
		return overShare("Your account has not taken %s of its answers. Read those, then try again.", api.Size(limits.Unsent))
	}
	return nil
}

func overShare(format string, args ...any) *api.Error {
	refusal := api.Errorf(http.StatusTooManyRequests, format, args...)
	refusal.RetryAfter = 2 * time.Second
	return refusal
}
