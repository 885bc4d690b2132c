// Package plugin is the program as the AI tools run it: their hooks, their stdio MCP server, and the daemon behind both.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// Command is the first argument of each of them.
const Command = "plugin"

var errUsage = errors.New("`meshdeck plugin` is run by the plugins that `meshdeck connect` installs, as hook, listen or mcp with a tool")

// Main runs one of them with the arguments after Command, and returns its exit code.
func Main(args []string, version string) int {
	code, err := run(args, version)
	if err != nil {
		fmt.Fprintln(os.Stderr, "meshdeck:", err)
		return 1
	}
	return code
}

func run(args []string, version string) (exitCode int, err error) {
	dir, err := machine.OwnDir()
	if err != nil {
		return 0, err
	}
	if len(args) == 1 && args[0] == "daemon" {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return 0, daemon.Run(ctx, dir)
	}
	if len(args) != 2 || aitool.Find(args[1]) == nil {
		return 0, errUsage
	}
	tool := aitool.Find(args[1])
	switch args[0] {
	case "hook":
		return runHook(dir, tool, false), nil
	case "listen":
		return runHook(dir, tool, true), nil
	case "mcp":
		return 0, serveMCP(context.Background(), dir, tool, version)
	}
	return 0, errUsage
}

// reconnectPause keeps a daemon that cannot start from being started without end.
const reconnectPause = 500 * time.Millisecond

// askUntilAnswered sends a request that waits, and sends it again to each new daemon. It gives up once the machine is disconnected.
func askUntilAnswered(ctx context.Context, dir machine.Dir, request daemon.Request) daemon.Reply {
	for ctx.Err() == nil && dir.SignedIn() {
		reply, err := daemon.Ask(ctx, dir, request)
		if err == nil {
			return reply
		}
		time.Sleep(reconnectPause)
	}
	return daemon.Reply{}
}
