// Command meshdeck runs the dashboard for people who own AI agents, with the services behind it.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/meshdeck/meshdeck/internal/connect/plugin"
	"github.com/meshdeck/meshdeck/internal/wiring/observe"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

type commandLine struct {
	Storage   storage    `embed:""`
	LogLevel  slog.Level `default:"warn" placeholder:"LEVEL" help:"Log from this level up: info (which adds a line for each request), warn or error (${default})."`
	LogFormat string     `enum:"text,json" default:"text" help:"Log as key=value text or as json."`
	// MESHDECK_VERSION is no flag, since a deployment may use it to choose an image.
	ShowVersion kong.VersionFlag `name:"version" env:"-" help:"Print the version."`

	Serve      serveCommand      `cmd:"" default:"withargs" help:"Run the dashboard and its services (the default)."`
	Demo       demoCommand       `cmd:"" help:"Run on throw-away sample data, with simulated agents."`
	Connect    connectCommand    `cmd:"" help:"Connect the AI tools on this machine to a server."`
	Doctor     doctorCommand     `cmd:"" help:"Say what is wrong with that connection."`
	Disconnect disconnectCommand `cmd:"" help:"Undo connect."`
	Account    accountCommand    `cmd:"" help:"Manage accounts, whether or not the server is running."`
	Backup     backupCommand     `cmd:"" help:"Write all data to a file, whether or not the server is running."`
	Restore    restoreCommand    `cmd:"" help:"Bring all data back from such a file."`
	Database   databaseCommand   `cmd:"" help:"Manage the built-in database."`
	Key        keyCommand        `cmd:"" help:"Manage the secret key."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
	Help       helpCommand       `cmd:"" help:"Describe a command."`
}

func main() {
	// A hook runs around every tool call. It needs no flag, and must not fail on a variable that was meant for a server.
	if len(os.Args) > 1 && os.Args[1] == plugin.Command {
		os.Exit(plugin.Main(os.Args[2:], server.Version()))
	}
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second Ctrl-C does not wait for the first one's clean stop.
	context.AfterFunc(ctx, stop)

	var line commandLine
	parser := newParser(&line, kong.BindTo(ctx, (*context.Context)(nil)))
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		parser.FatalIfErrorf(fmt.Errorf("%w\n`meshdeck help` lists the commands, and `meshdeck help COMMAND` their flags", err))
	}
	slog.SetDefault(observe.NewLog(os.Stderr, line.LogLevel, line.LogFormat == "json"))
	if err := explainInterruption(command.Run(&line.Storage)); err != nil {
		fmt.Fprintln(os.Stderr, "meshdeck:", err)
		return 1
	}
	return 0
}

func newParser(line *commandLine, options ...kong.Option) *kong.Kong {
	return kong.Must(line, append(options,
		kong.Name("meshdeck"),
		kong.Description("The dashboard for people who own AI agents."),
		kong.DefaultEnvars("MESHDECK"),
		kong.Vars{"version": versionLine()},
	)...)
}
