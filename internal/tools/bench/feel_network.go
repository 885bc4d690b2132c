package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"sync"
	"time"
)

// slowNetwork is a TCP proxy that delays every byte, a stream's too, and makes a new connection wait for its handshake.
type slowNetwork struct {
	net.Listener
	server    string
	roundTrip time.Duration

	mu        sync.Mutex
	exchanges []exchange
}

// lookingReport is sent beside a click, and nothing waits for it. It takes a connection, but is not counted.
const lookingReport = "/push/looking "

var requestLine = regexp.MustCompile(`^(GET|POST) `)

// exchange is a request and the start of its answer, at the browser's end. It takes two trips on a new connection.
type exchange struct {
	asked, answered time.Time
	trips           int
}

func newSlowNetwork(ctx context.Context, server string, roundTrip time.Duration) (*slowNetwork, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for the browser: %w", err)
	}
	n := &slowNetwork{Listener: listener, server: server, roundTrip: roundTrip}
	go func() {
		for {
			browser, err := listener.Accept()
			if err != nil {
				return
			}
			go n.carry(ctx, browser)
		}
	}()
	return n, nil
}

func (n *slowNetwork) carry(ctx context.Context, browser net.Conn) {
	defer browser.Close()
	connected := time.Now().Add(n.roundTrip)
	server, err := new(net.Dialer).DialContext(ctx, "tcp", n.server)
	if err != nil {
		return
	}
	asked := make(chan time.Time, 1)
	go relay(server, browser, func(sent time.Time, data []byte) time.Time {
		if requestLine.Match(data) && !bytes.Contains(data, []byte(lookingReport)) && len(asked) == 0 {
			asked <- sent
		}
		return slices.MaxFunc([]time.Time{sent, connected}, time.Time.Compare).Add(n.roundTrip / 2)
	})
	relay(browser, server, func(sent time.Time, _ []byte) time.Time {
		arrival := sent.Add(n.roundTrip / 2)
		select {
		case at := <-asked:
			n.note(exchange{asked: at, answered: arrival, trips: 1}, connected)
		default: // It is more of the same answer.
		}
		return arrival
	})
}

func (n *slowNetwork) note(e exchange, connected time.Time) {
	if e.asked.Before(connected) {
		e.trips++
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.exchanges = append(n.exchanges, e)
}

// relay copies until its source ends, and writes each piece when it is due to arrive.
func relay(to, from net.Conn, arrival func(sent time.Time, data []byte) time.Time) {
	defer to.Close()
	type piece struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan piece, 1024)
	go func() {
		defer close(underWay)
		for buffer := make([]byte, 64<<10); ; {
			size, err := from.Read(buffer)
			if err != nil {
				return
			}
			underWay <- piece{slices.Clone(buffer[:size]), arrival(time.Now(), buffer[:size])}
		}
	}()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // If that end has gone, the other direction ends this one.
	}
}

// tripsBetween is the longest chain of round trips, each begun after the one before it was answered.
func (n *slowNetwork) tripsBetween(start, end time.Time) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	chains := slices.DeleteFunc(slices.Clone(n.exchanges), func(e exchange) bool { return e.asked.Before(start) || e.answered.After(end) })
	longest := 0
	for i := range chains {
		before := 0
		for _, earlier := range chains[:i] {
			if earlier.answered.Before(chains[i].asked) {
				before = max(before, earlier.trips)
			}
		}
		chains[i].trips += before
		longest = max(longest, chains[i].trips)
	}
	return longest
}
