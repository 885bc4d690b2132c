package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

const sentence = "The tests pass and the change is ready for review."

// The sends that have a rate to reach.
const (
	restSend = "REST send"
	mcpSend  = "MCP tzmesh_send"
)

// newAgent registers a standing agent, and returns a client that holds its key.
func newAgent(s *script, owner api.Client, name string, profile messaging.Profile) api.Client {
	created := do(s, messaging.Register, owner, messaging.RegisterRequest{
		Kind:          messaging.Standing,
		Name:          name,
		Profile:       profile,
		ProgramSecret: true,
	})
	return withToken(owner, created.Secret)
}

// sender is an agent with a key and a conversation of its own.
type sender struct {
	api.Client
	to    string
	first messaging.Receipt
}

func (f *fixture) newSender(s *script, name, to string) sender {
	created := sender{Client: newAgent(s, f.owner, name, messaging.Profile{}), to: to}
	created.first = do(s, messaging.Send, created.Client, created.message(sentence)).Message
	return created
}

func (s sender) message(text string) messaging.SendRequest {
	return messaging.SendRequest{To: s.to, Text: text, ClientID: rand.Text()}
}

func (s sender) send(ctx context.Context, text string) error {
	_, err := messaging.Send.Do(ctx, s.Client, s.message(text))
	return err
}

func (f *fixture) sendTargets(s *script) []target {
	var all [senders]sender
	for i := range all {
		all[i] = f.newSender(s, fmt.Sprint("sender-", i), fmt.Sprint("p_", i+1))
	}
	send := func(name, covers, floor string, call func(context.Context, sender) error) target {
		return target{
			name: name, covers: covers, floor: floor, workers: senders, headline: true,
			call: func(ctx context.Context, i int) error { return call(ctx, all[i]) },
		}
	}
	return []target{
		f.wakeTarget(s), f.liveTarget(s, writeSamples),
		send(sendFloor, "", "", func(ctx context.Context, by sender) error { return f.bareSend(ctx, by.first, sentence) }),
		send(restSend, served(messaging.Send.Spec), sendFloor, func(ctx context.Context, by sender) error {
			return by.send(ctx, sentence)
		}),
		send(mcpSend, "tzmesh_send", restSend, func(ctx context.Context, by sender) error {
			return callTool(ctx, by.Client, "tzmesh_send", by.message(sentence))
		}),
	}
}

// wakeTarget times a send until a read that was already waiting has answered.
func (f *fixture) wakeTarget(s *script) target {
	waiter, waker := f.newSender(s, "waiter", "p_1"), f.newSender(s, "waker", "acme/waiter")
	do(s, messaging.Read, waiter.Client, messaging.ReadRequest{Ack: true})
	wait := func(s *script) <-chan error {
		woken := make(chan error, 1)
		go func() {
			_, err := messaging.Read.Do(s.ctx, waiter.Client, messaging.ReadRequest{Wait: messaging.MaxWait, Ack: true})
			woken <- err
		}()
		time.Sleep(20 * time.Millisecond)
		return woken
	}
	return timed("wake: a send until a waiting read answers", "", wait, func(ctx context.Context, woken <-chan error) error {
		if err := waker.send(ctx, sentence); err != nil {
			return err
		}
		return <-woken
	})
}

// liveTarget leaves a pause between sends, since a stream gathers changes that come in a burst.
func (f *fixture) liveTarget(s *script, samples int) target {
	by := f.newSender(s, rand.Text(), "p_2")
	var stream *bufio.Reader
	next := func(s *script) string {
		if stream == nil {
			stream, s.err = watch(s.ctx, f.browser, "/me/messages/"+by.first.Channel)
		}
		time.Sleep(120 * time.Millisecond)
		return rand.Text()
	}
	t := timed("live: a send until it is on the page's stream", "", next, func(ctx context.Context, word string) error {
		if err := by.send(ctx, word); err != nil {
			return err
		}
		return readUntil(stream, word)
	})
	t.samples = samples
	return t
}

// watch opens a page's stream, which lasts as long as the server, and reads it until it is live.
func watch(ctx context.Context, browser *harness.Visitor, path string) (*bufio.Reader, error) {
	req, err := browser.Request(ctx, "/live"+path, nil)
	if err != nil {
		return nil, err
	}
	// As a tab that has nothing yet, so that the stream remembers what it would for one.
	req.Header.Set("Meshdeck-Has", ",")
	res, err := browser.Do(req) //nolint:bodyclose // The server's stop ends it.
	if err != nil {
		return nil, err
	}
	if res.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the stream of %s answered %s", path, res.Status)
	}
	stream := bufio.NewReader(res.Body)
	return stream, readUntil(stream, `"live"`)
}

func readUntil(stream *bufio.Reader, word string) error {
	for {
		line, err := stream.ReadString('\n')
		if err != nil {
			return err
		}
		if strings.Contains(line, word) {
			return nil
		}
	}
}
