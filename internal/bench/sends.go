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
	"github.com/meshdeck/meshdeck/internal/rig"
)

const sentence = "The tests pass and the change is ready for review."

// sender is an agent with a key and a conversation of its own.
type sender struct {
	api.Client
	key, to string
	first   messaging.Receipt
}

func (st *stage) newSender(ctx context.Context, name, to string) (sender, error) {
	made, err := messaging.Register.Do(ctx, st.owner, messaging.RegisterRequest{Kind: messaging.Standing, Name: name, ProgramSecret: true})
	if err != nil {
		return sender{}, err
	}
	s := sender{Client: st.owner, key: made.Secret, to: to}
	s.Credential = api.Token(s.key)
	sent, err := messaging.Send.Do(ctx, s.Client, s.message(sentence))
	s.first = sent.Message
	return s, err
}

func (s sender) message(text string) messaging.SendRequest {
	return messaging.SendRequest{To: s.to, Text: text, ClientID: rand.Text()}
}

func (s sender) send(ctx context.Context, text string) error {
	_, err := messaging.Send.Do(ctx, s.Client, s.message(text))
	return err
}

func (st *stage) sendTargets(ctx context.Context) (_ []target, err error) {
	var all [senders]sender
	for i := range all {
		if all[i], err = st.newSender(ctx, fmt.Sprint("sender-", i), fmt.Sprint("p_", i+1)); err != nil {
			return nil, err
		}
	}
	live, err := st.liveTarget(ctx, "live: a send until it is on the page's stream")
	if err != nil {
		return nil, err
	}
	wake, err := st.wakeTarget(ctx)
	return []target{
		{name: sendFloor, workers: senders, call: func(ctx context.Context, i int) error { return st.bareSend(ctx, all[i].first, sentence) }},
		{name: "REST send", floor: sendFloor, workers: senders, call: func(ctx context.Context, i int) error { return all[i].send(ctx, sentence) }},
		{name: "MCP send", floor: "REST send", workers: senders, call: func(ctx context.Context, i int) error {
			return callTool(ctx, st.owner, all[i].key, "/mcp", "tzmesh_send", all[i].message(sentence))
		}},
		wake, live,
	}, err
}

// wakeTarget times a send until a read that was already waiting has answered.
func (st *stage) wakeTarget(ctx context.Context) (target, error) {
	waiter, err := st.newSender(ctx, "waiter", "p_1")
	if err != nil {
		return target{}, err
	}
	waker, err := st.newSender(ctx, "waker", "acme/waiter")
	if err == nil {
		_, err = messaging.Read.Do(ctx, waiter.Client, messaging.ReadRequest{Ack: true})
	}
	woken := make(chan error, 1)
	return target{
		name: "wake: a send until a waiting read answers",
		prepare: func() {
			go func() {
				_, err := messaging.Read.Do(ctx, waiter.Client, messaging.ReadRequest{Wait: 30, Ack: true})
				woken <- err
			}()
			time.Sleep(20 * time.Millisecond)
		},
		call: func(ctx context.Context, _ int) error {
			if err := waker.send(ctx, sentence); err != nil {
				return err
			}
			return <-woken
		},
	}, err
}

func (st *stage) liveTarget(ctx context.Context, name string) (target, error) {
	s, err := st.newSender(ctx, rand.Text(), "p_2")
	var stream *bufio.Reader
	return target{name: name, prepare: func() { time.Sleep(120 * time.Millisecond) }, call: func(ctx context.Context, _ int) (err error) {
		if stream == nil {
			if stream, err = watch(ctx, st.browser, "/me/messages/"+s.first.Channel); err != nil {
				return err
			}
		}
		word := rand.Text()
		if err := s.send(ctx, word); err != nil {
			return err
		}
		return readUntil(stream, word)
	}}, err
}

// watch opens a page's stream, which lasts as long as the server, and reads it until it is live.
func watch(ctx context.Context, browser *rig.Visitor, path string) (*bufio.Reader, error) {
	req, err := browser.Request(ctx, "/live"+path, nil)
	if err != nil {
		return nil, err
	}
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
		if err != nil || strings.Contains(line, word) {
			return err
		}
	}
}
