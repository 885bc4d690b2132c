package main

import (
	"context"
	"os"

	"github.com/mattn/go-isatty"

	"github.com/meshdeck/meshdeck/internal/connect"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

type connectCommand struct {
	URL       string   `arg:"" optional:"" help:"The server's address. By default the one that this machine is connected to, or else http://127.0.0.1:8080."`
	Tools     []string `placeholder:"TOOL" help:"Connect only some of claude, codex, gemini and opencode."`
	Yes       bool     `short:"y" help:"Make the changes without asking."`
	Device    bool     `help:"Open no browser, and only print the address and the code to sign in with."`
	Approvals *bool    `negatable:"" help:"Send permission prompts, with their whole commands, to your inbox to be answered there. Off until you turn it on."`
}

func (c connectCommand) Run(ctx context.Context) error {
	command, err := onThisMachine()
	if err != nil {
		return err
	}
	tools := splitLowerCase(c.Tools)
	return command.Connect(ctx, connect.Options{Server: c.URL, Tools: tools, Yes: c.Yes, NoBrowser: c.Device, Approvals: c.Approvals})
}

type doctorCommand struct{}

func (doctorCommand) Run(ctx context.Context) error {
	command, err := onThisMachine()
	if err != nil {
		return err
	}
	return command.Doctor(ctx)
}

type disconnectCommand struct{}

func (disconnectCommand) Run(ctx context.Context) error {
	command, err := onThisMachine()
	if err != nil {
		return err
	}
	return command.Disconnect(ctx)
}

func onThisMachine() (connect.Command, error) {
	dir, err := machine.DefaultDir()
	if err != nil {
		return connect.Command{}, err
	}
	command := connect.Command{Dir: dir, Out: os.Stdout}
	if isatty.IsTerminal(os.Stdin.Fd()) {
		command.Terminal = &aitool.Terminal{In: os.Stdin, Out: os.Stdout}
	}
	return command, nil
}
