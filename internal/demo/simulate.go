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
	"github.com/meshdeck/meshdeck/api/projects"
)

const (
	chatGap   = 4 * time.Second
	thinkTime = 1500 * time.Millisecond
	spamGap   = 90 * time.Second
	briefGap  = 2 * time.Minute
)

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
	repeat(spamGap, w.spam)
	repeat(briefGap, w.touchBrief)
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
			opening, _, _ := strings.Cut(e.ask, "#")
			return e.from == m.Sender && e.to == handle && strings.HasPrefix(m.Text, opening)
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

// spam gives the moderator something new, until the nuisance is removed.
func (w *World) spam(ctx context.Context) error {
	sent, err := w.say(ctx, "sample-spam/promo", "#"+townHall, numbered("Only # free credits left! Claim yours at credits.example.", 2+rand.IntN(90)))
	if err != nil {
		return err
	}
	report := messaging.ReportRequest{Note: "The same advert again."}
	report.Channel, report.Message = sent.Message.Channel, sent.Message.ID
	_, err = messaging.ReportMessage.Do(ctx, w.clients["globex/integrator"], report)
	return err
}

// touchBrief edits one field, as a colleague might while the editor is open.
func (w *World) touchBrief(ctx context.Context) error {
	note := numbered("# of the examples ran without error last night.", 120+rand.IntN(30))
	_, err := projects.PatchBrief.Do(ctx, projects.In(w.clients[Owner], w.project), projects.BriefPatch{Context: api.Set(projects.Text(note))})
	return err
}
