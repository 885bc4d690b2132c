package postgres

import (
	"context"
	"maps"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

const (
	syncEveryone = everyone + " " + api.EventSync

	beatInterval = time.Second
	// peerSilence is how long a replica goes without a beat before it counts as dead.
	peerSilence = 3 * beatInterval
	// doubtBeats is how long a commit may still take after its connection or its replica was lost, as when it waits for a lock.
	// It counts only while the database answers.
	doubtBeats = 64
	// forwardPause lets a busy server's announcements gather.
	forwardPause = 2 * time.Millisecond
	// maxUnsent bounds what is kept while the database does not answer. Past it, the backlog becomes one sync.
	maxUnsent = 20_000
	// maxPayload is a little under NOTIFY's.
	maxPayload = 7900
)

// peers is the other replicas, and the announcements that they are still to be sent. A server that has none sends only beats.
//
// An announcement can be lost after its commit. Each way in which it can ends in a sync, which has every subscriber look again:
// its replica dies and so stops beating, it did not yet know of a peer, or a connection broke.
type peers struct {
	ready  chan struct{}
	mu     sync.Mutex
	heard  map[string]time.Time
	unsent map[string]bool
	// sinceDoubt counts the beats since an announcement may last have been lost. Each doubling of it brings a sync.
	sinceDoubt uint
}

func newPeers() *peers {
	return &peers{ready: make(chan struct{}, 1), heard: map[string]time.Time{}, unsent: map[string]bool{}, sinceDoubt: doubtBeats}
}

// greet has a beat sent now.
func (p *peers) greet() {
	select {
	case p.ready <- struct{}{}:
	default:
	}
}

func (p *peers) add(announcements ...string) {
	if len(announcements) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.heard) == 0 {
		return
	}
	for _, announcement := range announcements {
		p.unsent[announcement] = true
	}
	if len(p.unsent) > maxUnsent {
		p.unsent = map[string]bool{syncEveryone: true}
	}
	p.greet()
}

func (p *peers) take() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	announcements := slices.Collect(maps.Keys(p.unsent))
	clear(p.unsent)
	return announcements
}

func (p *peers) hear(peer string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.heard[peer]; !known {
		p.unsent[syncEveryone] = true
		p.greet()
	}
	p.heard[peer] = time.Now()
}

func (p *peers) doubt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sinceDoubt = 0
}

// needSync is asked after each beat that the database took. It forgets the peers that have fallen silent.
func (p *peers) needSync() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := len(p.heard)
	maps.DeleteFunc(p.heard, func(_ string, at time.Time) bool { return time.Since(at) > peerSilence })
	if len(p.heard) < before {
		p.sinceDoubt = 0
	}
	if p.sinceDoubt == doubtBeats {
		return false
	}
	p.sinceDoubt++
	return bits.OnesCount(p.sinceDoubt) == 1
}

// keepForwarding sends announcements as they come, and a beat every second, until ctx ends.
func (b *Bus) keepForwarding(ctx context.Context) {
	beat := time.NewTicker(beatInterval)
	defer beat.Stop()
	for {
		select {
		case <-ctx.Done():
			// If this fails, the peers notice the silence.
			_ = b.forward(ctx)
			return
		case <-b.peers.ready:
			_ = b.forward(ctx)
			time.Sleep(forwardPause)
		case <-beat.C:
			if b.forward(ctx) == nil && b.peers.needSync() {
				b.relay([]string{syncEveryone})
			}
		}
	}
}

// forward writes nothing but notifications, so its commit does not wait for the disk. A failure is made good by a sync.
func (b *Bus) forward(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), peerSilence)
	defer cancel()
	err := Exec(ctx, b.pools[0], "pass announcements on", `SELECT pg_notify(@channel, payload) FROM unnest(@payloads::text[]) payload`,
		Args{"channel": busChannel, "payloads": pack(b.id, b.peers.take())})
	if err != nil {
		b.peers.doubt()
	}
	return err
}

// pack returns at least one payload, each of which begins with its sender.
func pack(sender string, announcements []string) []string {
	var payloads []string
	payload := []byte(sender + "\n")
	for _, announcement := range announcements {
		if len(payload)+len(announcement) >= maxPayload {
			payloads = append(payloads, string(payload))
			payload = []byte(sender + "\n")
		}
		payload = append(append(payload, announcement...), '\n')
	}
	return append(payloads, string(payload))
}
