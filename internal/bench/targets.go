package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

const (
	readers = 16
	senders = 32
)

// target is one thing that users wait for.
type target struct {
	name string
	// floor names the target that it is compared with.
	floor string
	// workers is how many run at once for the throughput. Zero measures only the latency.
	workers int
	// pause is idle time before each call of the latency run.
	pause time.Duration
	call  func(ctx context.Context, worker int) error
}

func (st *stage) targets(ctx context.Context) (all []target, stop func(), err error) {
	bare := httptest.NewServer(st.barePage())
	all = append(all, target{name: pageFloor, workers: readers, call: st.get(bare.URL)})
	for _, path := range []string{
		"/me", "/me/agents", "/me/agents/{agent}", "/me/keys", "/me/messages", "/me/messages/{longest}", "/me/messages/{longest}?before=100",
		"/me/settings",
	} {
		all = append(all, st.page(path, "{agent}", st.agent, "{longest}", st.channel))
	}
	page := api.Paging{Limit: 50}
	all = append(all,
		rest(messaging.Summarise, st.owner, api.None{}),
		rest(messaging.Participants, st.owner, messaging.ParticipantsRequest{Paging: page}),
		rest(messaging.Keys, st.owner, messaging.KeysRequest{}),
		rest(messaging.Conversations, st.owner, messaging.ConversationsRequest{}),
		rest(messaging.History, st.owner, messaging.HistoryRequest{Channel: st.channel}),

		rest(messaging.Read, st.owner, messaging.ReadRequest{Acting: messaging.Acting{As: st.agent}}),
	)
	for _, more := range []func(context.Context) ([]target, error){st.moderationTargets, st.projectTargets, st.writeTargets} {
		targets, err := more(ctx)
		if err != nil {
			return nil, bare.Close, err
		}
		all = append(all, targets...)
	}
	return all, bare.Close, nil
}

// page times the page at a pattern, whose wildcards are given in pairs with their values.
func (st *stage) page(pattern string, wildcards ...string) target {
	return target{name: "page " + pattern, floor: pageFloor, workers: readers, call: st.get(strings.NewReplacer(wildcards...).Replace(pattern))}
}

// get reads a page as a browser does, compressed, and takes the bytes as they come.
func (st *stage) get(address string) func(context.Context, int) error {
	return func(ctx context.Context, _ int) error {
		req, err := st.browser.Request(ctx, address, nil)
		if err != nil {
			return err
		}
		req.Header.Set("Accept-Encoding", "gzip")
		res, err := st.browser.Do(req)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		if res.StatusCode != http.StatusOK || res.Request.URL.Path != req.URL.Path {
			return fmt.Errorf("%s answered %s at %s", address, res.Status, res.Request.URL.Path)
		}
		_, err = io.Copy(io.Discard, res.Body)
		return err
	}
}

func rest[In, Out any](call api.Call[In, Out], client api.Client, in In) target {
	return target{name: "REST " + call.Name, workers: readers, call: func(ctx context.Context, _ int) error {
		_, err := call.Do(ctx, client, in)
		return err
	}}
}

// writeTargets gives each sender a key and a conversation of its own.
func (st *stage) writeTargets(ctx context.Context) ([]target, error) {
	var clients [senders]api.Client
	var sent [senders]messaging.Receipt
	send := func(ctx context.Context, worker int, text string) error {
		out, err := messaging.Send.Do(ctx, clients[worker], messaging.SendRequest{To: fmt.Sprint("p_", worker+1), Text: text, ClientID: rand.Text()})
		sent[worker] = out.Message
		return err
	}
	for i := range clients {
		made, err := messaging.Register.Do(ctx, st.owner, messaging.RegisterRequest{Kind: messaging.Standing, Name: fmt.Sprint("sender-", i), ProgramSecret: true})
		clients[i] = st.owner
		clients[i].Credential = api.Token(made.Secret)
		if err == nil {
			err = send(ctx, i, "hello")
		}
		if err != nil {
			return nil, err
		}
	}
	const text = "The tests pass and the change is ready for review."
	var stream *bufio.Reader
	return []target{
		{name: sendFloor, workers: senders, call: func(ctx context.Context, worker int) error { return st.bareSend(ctx, sent[worker], text) }},
		{name: "REST send", floor: sendFloor, workers: senders, call: func(ctx context.Context, worker int) error { return send(ctx, worker, text) }},
		{name: "live: a send until it is on the page's stream", pause: 120 * time.Millisecond, call: func(ctx context.Context, _ int) (err error) {
			if stream == nil {
				if stream, err = st.watch(ctx, "/me/messages/"+sent[0].Channel); err != nil {
					return err
				}
			}
			word := rand.Text()
			if err := send(ctx, 0, word); err != nil {
				return err
			}
			return readUntil(stream, word)
		}},
	}, nil
}

// watch opens a page's stream, which lasts as long as the server.
func (st *stage) watch(ctx context.Context, path string) (*bufio.Reader, error) {
	req, err := st.browser.Request(ctx, "/live"+path, nil)
	if err != nil {
		return nil, err
	}
	res, err := st.browser.Do(req) //nolint:bodyclose // The server's stop ends it.
	if err != nil {
		return nil, err
	}
	return bufio.NewReader(res.Body), nil
}

func readUntil(stream *bufio.Reader, word string) error {
	for {
		line, err := stream.ReadString('\n')
		if err != nil || strings.Contains(line, word) {
			return err
		}
	}
}
