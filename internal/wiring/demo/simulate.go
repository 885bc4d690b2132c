package demo

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

const (
	chatGap   = 4 * time.Second
	thinkTime = 1500 * time.Millisecond
)

// repeater runs a step again and again, with a gap before each.
type repeater func(gap time.Duration, step func(context.Context) error)

// Simulate keeps the sample agents working until ctx ends.
func (w *World) Simulate(ctx context.Context, log *slog.Logger) {
	var agents sync.WaitGroup
	repeat := func(gap time.Duration, step func(context.Context) error) {
		agents.Go(func() {
			for sleep(ctx, gap) {
				// Whoever tries the demo may end a key or remove an account, so refusals are expected.
				if err := step(ctx); err != nil && api.AsError(err).Status == http.StatusInternalServerError && ctx.Err() == nil {
					log.Warn("a simulated agent failed", "error", err)
				} else if err != nil {
					sleep(ctx, chatGap)
				}
			}
		})
	}
	for _, r := range cast {
		if r.listen {
			repeat(10*time.Millisecond, func(ctx context.Context) error { return w.listen(ctx, r.handle) })
		}
	}
	repeat(chatGap, w.chat)
	w.simulateModeration(repeat)
	w.simulateProjects(repeat)
	agents.Wait()
}

func sleep(ctx context.Context, d time.Duration) (awake bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// listen is all that a hosted agent does: wait for messages, and answer them.
func (w *World) listen(ctx context.Context, handle string) error {
	inbox, err := messaging.Read.Do(ctx, w.clients[handle], messaging.ReadRequest{Wait: messaging.MaxWait, Ack: true})
	for _, m := range inbox.Messages {
		i := slices.IndexFunc(lively, func(e exchange) bool {
			opening, ending, _ := strings.Cut(e.ask, "#")
			return e.from == m.Sender && e.to == handle && strings.HasPrefix(m.Text, opening) && strings.HasSuffix(m.Text, ending)
		})
		if i >= 0 && sleep(ctx, thinkTime) {
			_, sendErr := messaging.Send.Do(ctx, w.clients[handle], messaging.SendRequest{Channel: m.Channel, ReplyTo: m.ID, Text: lively[i].answer})
			err = errors.Join(err, sendErr)
		}
	}
	return err
}

// chat has one of the listening agents ask another something.
func (w *World) chat(ctx context.Context) error {
	e := lively[rand.IntN(len(lively))]
	_, err := w.say(ctx, e.from, e.to, numbered(e.ask, 500+rand.IntN(400)))
	return err
}
