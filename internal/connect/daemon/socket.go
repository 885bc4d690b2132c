package daemon

import (
	"context"
	"fmt"
	"net"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// Request is one connection's JSON, with one field set. Closing the connection cancels it.
type Request struct {
	Event *aitool.Event `json:",omitempty"`
	Call  *Call         `json:",omitempty"`
	// Stay is never answered. It keeps the daemon running, and tells its sender when that has gone.
	Stay bool `json:",omitempty"`
	// List asks for the sessions.
	List bool `json:",omitempty"`
	// CloseSessions ends them all, and is answered once the server knows.
	CloseSessions bool `json:",omitempty"`
	// Stop is answered by the daemon's exit.
	Stop bool `json:",omitempty"`
}

// Call is a session's call of a tool.
type Call struct {
	// From stands in for the session's first event, if no hook has sent one.
	From      aitool.Event
	Name      string
	Arguments machine.Arguments
}

// Reply answers a Request.
type Reply struct {
	Answer   aitool.Answer       `json:",omitzero"`
	Result   *mcp.CallToolResult `json:",omitempty"`
	Sessions []SessionStatus     `json:",omitempty"`
}

// SessionStatus is a session as `meshdeck doctor` shows it.
type SessionStatus struct {
	Tool, Handle, State string
	// Problem is why the server does not know that state.
	Problem string
}

// Ask sends a request to the daemon, which it starts if none is running.
func Ask(ctx context.Context, dir machine.Dir, request Request) (Reply, error) {
	conn, err := net.Dial("unix", dir.Socket())
	if err != nil {
		conn, err = startAndDial(ctx, dir)
	}
	if err != nil {
		return Reply{}, err
	}
	return exchange(ctx, conn, request)
}

// Stop stops the daemon, if one is running. Open sessions start another, which reads the folder afresh.
func Stop(ctx context.Context, dir machine.Dir) {
	conn, err := net.Dial("unix", dir.Socket())
	if err != nil {
		return
	}
	_, _ = exchange(ctx, conn, Request{Stop: true})
}

func exchange(ctx context.Context, conn net.Conn, request Request) (Reply, error) {
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return Reply{}, fmt.Errorf("write to Meshdeck's daemon: %w", err)
	}
	var reply Reply
	if err := json.NewDecoder(conn).Decode(&reply); err != nil {
		return Reply{}, fmt.Errorf("read from Meshdeck's daemon: %w", err)
	}
	return reply, nil
}
