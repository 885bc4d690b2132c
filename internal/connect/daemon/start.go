package daemon

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// startTimeout is how long a new daemon gets to open its socket.
const startTimeout = 5 * time.Second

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
		if !sleep(ctx, 5*time.Millisecond) {
			return nil, fmt.Errorf("no daemon of Meshdeck's answers (%w): see %s", err, dir.Log())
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
