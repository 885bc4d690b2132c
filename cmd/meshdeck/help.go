package main

import (
	"fmt"
	"runtime"

	"github.com/alecthomas/kong"

	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

type helpCommand struct {
	Command []string `arg:"" optional:"" help:"The command, such as connect or account add."`
}

func (c helpCommand) Run(parsed *kong.Context) error {
	_, err := parsed.Parse(append(c.Command, "--help"))
	return err
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println(versionLine())
	return err
}

func versionLine() string {
	return fmt.Sprintf("meshdeck %s (%s, %s/%s)", server.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
