package connect_test

import (
	"bytes"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// network stands between a machine and its server, and can be slow or down. It keeps all that the machine sends.
type network struct {
	origin string

	mu      sync.Mutex
	server  string
	delay   time.Duration
	down    bool
	sent    bytes.Buffer
	sockets []net.Conn
}

func newNetwork(t *testing.T) *network {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	n := &network{origin: "http://" + listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		n.setDown(true)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			n.carry(client)
		}
	}()
	return n
}

func (n *network) carry(client net.Conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.down {
		_ = client.Close()
		return
	}
	server, err := net.Dial("tcp", n.server)
	if err != nil {
		_ = client.Close()
		return
	}
	n.sockets = append(n.sockets, client, server)
	pipe := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pipe(server, io.TeeReader(client, n))
	go pipe(client, server)
}

// Write sees each piece on its way to the server.
func (n *network) Write(data []byte) (int, error) {
	n.mu.Lock()
	n.sent.Write(data)
	delay := n.delay
	n.mu.Unlock()
	time.Sleep(delay)
	return len(data), nil
}

func (n *network) change(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

func (n *network) setDown(down bool) {
	n.change(func() {
		n.down = down
		for _, socket := range n.sockets {
			_ = socket.Close()
		}
		n.sockets = nil
	})
}

func (n *network) allSent() (text string) {
	n.change(func() { text = n.sent.String() })
	return text
}
