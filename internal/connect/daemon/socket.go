package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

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

// startTimeout is how long a new daemon gets to open its socket.
const startTimeout = 5 * time.Second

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

func startAndDial(ctx context.Context, dir machine.Dir) (net.Conn, error) {
	if !dir.SignedIn() {
		return nil, machine.ErrSignedOut
	}
	if err := start(dir); err != nil {
		return nil, fmt.Errorf("start Meshdeck's daemon: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := net.Dial("unix", dir.Socket())
		if err == nil {
			return conn, nil
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf("no daemon of Meshdeck's answers: see %s", dir.Log()), err)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// inherited are the variables that git and the network need. The rest are one session's, and may hold its keys.
var inherited = []string{
	"HOME", "PATH", "XDG_CONFIG_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy",
}

// start runs the daemon apart from the tool: it holds none of the tool's pipes, and gets none of its terminal's signals.
func start(dir machine.Dir) error {
	log, err := os.OpenFile(dir.Log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command(dir.Program(), "plugin", "daemon")
	command.Dir, command.Stderr = "/", log
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(inherited, name)
	})
	if err := command.Start(); err != nil {
		return err
	}
	go command.Wait() //nolint:errcheck // It is waited for only so that it leaves no zombie.
	return nil
}
