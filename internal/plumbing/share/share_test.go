package share

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/api"
)

// request is one caller of a Queue.
type request struct {
	share   *Share
	cancel  context.CancelFunc
	release func()
	ended   bool
}

func TestNoShareTakesEveryPlaceAndNoPlaceIsLostOrLeftIdle(t *testing.T) {
	property := func(t *rapid.T) {
		places := rapid.IntRange(2, 16).Draw(t, "places")
		queue, shares := NewQueue(places), []*Share{{}, {}, {}, {}}
		var requests []*request
		for range rapid.IntRange(1, 80).Draw(t, "steps") {
			if len(requests) > 0 && rapid.IntRange(0, 2).Draw(t, "ends") == 0 {
				requests[rapid.IntRange(0, len(requests)-1).Draw(t, "which")].end()
			} else {
				requests = append(requests, begin(queue, shares[rapid.IntRange(0, 3).Draw(t, "share")]))
			}
			synctest.Wait()
			checkPlaces(t, places, requests)
		}
		for _, r := range requests {
			r.end()
			synctest.Wait()
		}
		if queue.free != places || len(queue.held) > 0 || len(queue.lines) > 0 {
			t.Fatalf("%d of %d places came back", queue.free, places)
		}
	}
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, property) })
}

var requestsMu sync.Mutex

func begin(queue *Queue, share *Share) *request {
	ctx, cancel := context.WithCancel(context.Background())
	r := &request{share: share, cancel: cancel}
	go func() {
		release, _ := queue.Take(ctx, share)
		requestsMu.Lock()
		defer requestsMu.Unlock()
		r.release = release
	}()
	return r
}

func (r *request) end() {
	requestsMu.Lock()
	defer requestsMu.Unlock()
	r.cancel()
	if r.release != nil && !r.ended {
		r.release()
	}
	r.ended = true
}

func checkPlaces(t *rapid.T, places int, requests []*request) {
	requestsMu.Lock()
	defer requestsMu.Unlock()
	free, held, waiting := places, map[*Share]int{}, map[*Share]int64{}
	for _, r := range requests {
		if !r.ended && r.release != nil {
			free--
			held[r.share]++
		} else if !r.ended {
			waiting[r.share]++
		}
	}
	for _, r := range requests {
		switch {
		case free < 0 || held[r.share] == places:
			t.Fatalf("a share has %d of %d places, with %d free", held[r.share], places, free)
		case waiting[r.share] > 0 && held[r.share] == 0 && free > 0:
			t.Fatalf("a share with no place waits while %d are free", free)
		case waiting[r.share] != r.share.waiting.Load():
			t.Fatalf("%d wait, and %d are counted", waiting[r.share], r.share.waiting.Load())
		}
	}
}

// pipes is a listener whose connections hold nothing in a buffer, and follow synctest's clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) ask(account string) net.Conn {
	client, server := net.Pipe()
	p <- server
	_, _ = fmt.Fprintf(client, "GET /%s HTTP/1.1\r\nHost: sample\r\n\r\n", account)
	synctest.Wait()
	return client
}

func TestAnswersThatAreNotTakenUseUpTheirShareAndAreDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := make(pipes)
		answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			Attribute(r.Context(), r.URL.Path, api.Agent)
			if err := Admit(r.Context()); err != nil {
				w.WriteHeader(api.AsError(err).Status)
				return
			}
			_, _ = w.Write(make([]byte, 1<<20))
		})
		server := &http.Server{Handler: NewBook(Limits{Waiting: 1, Unsent: 2 << 20}).Wrap(answer), ReadHeaderTimeout: time.Second}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		expect := func(account string, status int) {
			t.Helper()
			conn := listener.ask(account)
			defer conn.Close()
			line, _ := bufio.NewReader(conn).ReadString('\n')
			if want := fmt.Sprint("HTTP/1.1 ", status, " ", http.StatusText(status), "\r\n"); line != want {
				t.Errorf("%s got %q, want %q", account, line, want)
			}
		}

		silent, slow := listener.ask("acme"), listener.ask("acme")
		expect("acme", http.StatusTooManyRequests)
		expect("globex", http.StatusOK)

		// The slow reader takes minutes, and never too long for one piece.
		for taken := 0; taken < 1<<20; {
			n, err := slow.Read(make([]byte, pieceBytes))
			if err != nil {
				t.Fatalf("the slow reader was dropped after %d bytes: %v", taken, err)
			}
			taken += n
			time.Sleep(readerPatience / 4)
		}
		if _, err := silent.Read(make([]byte, 1)); err == nil {
			t.Error("the silent reader was kept")
		}
		expect("acme", http.StatusOK)
	})
}
