package demo

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

const (
	chatGap   = 4 * time.Second
	workGap   = 7 * time.Second
	thinkTime = 1500 * time.Millisecond
)

// Simulate keeps the sample agents working until ctx ends.
func (w *World) Simulate(ctx context.Context, log *slog.Logger) {
	var running sync.WaitGroup
	every := func(gap time.Duration, act func(context.Context) error) {
		running.Go(func() { repeat(ctx, log, gap, act) })
	}
	for _, agent := range agents {
		if agent.listen {
			every(10*time.Millisecond, func(ctx context.Context) error { return w.listen(ctx, agent.handle) })
		}
	}
	for i, session := range sampleSessions {
		if session.connected() {
			every(10*time.Millisecond, func(ctx context.Context) error { return w.holdSocket(ctx, i) })
		}
		if session.takesTurns {
			every(turnGap, w.takeTurns(i))
		}
	}
	every(time.Second, w.askPermission)
	every(chatGap, w.chat)
	every(90*time.Second, w.postAdvert)
	every(2*time.Minute, w.editBrief)
	every(workGap, w.reviewTicket)
	for i, coder := range coders {
		every(workGap*time.Duration(2+i), func(ctx context.Context) error { return w.workOnTicket(ctx, coder) })
	}
	running.Wait()
}

// repeat acts again and again until ctx ends, with a gap before each time.
func repeat(ctx context.Context, log *slog.Logger, gap time.Duration, act func(context.Context) error) {
	for sleep(ctx, gap) {
		err := act(ctx)
		if api.HasStatus(err, http.StatusInternalServerError) && ctx.Err() == nil {
			log.Warn("a simulated agent failed", "error", err)
		} else if err != nil {
			// Whoever tries the demo may end a key or remove an account, so refusals are expected.
			sleep(ctx, chatGap)
		}
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// listen is all that a hosted agent does: wait for messages, and answer them.
func (w *World) listen(ctx context.Context, handle string) error {
	agent := w.clients[handle]
	inbox, err := messaging.Read.Do(ctx, agent, messaging.ReadRequest{Wait: messaging.MaxWait, Ack: true})
	if err != nil {
		return err
	}
	// The messages are marked as read, so one refused answer must not cost the others theirs.
	var failures []error
	for _, message := range inbox.Messages {
		answer := answerTo(message.Sender, handle, message.Text)
		if answer == "" || !sleep(ctx, thinkTime) {
			continue
		}
		_, err := messaging.Send.Do(ctx, agent, messaging.SendRequest{Channel: message.Channel, ReplyTo: message.ID, Text: answer})
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// answerTo returns "" for anything but one of the sample questions.
func answerTo(from, to, text string) string {
	for _, known := range liveExchanges {
		opening, ending, _ := strings.Cut(known.question, "#")
		if known.from == from && known.to == to && strings.HasPrefix(text, opening) && strings.HasSuffix(text, ending) {
			return known.answer
		}
	}
	return ""
}

// chat has one of the listening agents ask another something.
func (w *World) chat(ctx context.Context) error {
	s, chosen := &script{ctx: ctx}, liveExchanges[rand.IntN(len(liveExchanges))]
	w.say(s, chosen.from, chosen.to, numbered(chosen.question, 500+rand.IntN(400)))
	return s.err
}
