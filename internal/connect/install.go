package connect

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/google/renameio/v2"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// installProgram puts in place what every plugin needs, and has open sessions start a daemon of this version.
func (c Command) installProgram(ctx context.Context) error {
	client, err := c.Dir.Client()
	if err != nil {
		return err
	}
	if err := c.Dir.UpdateCatalog(ctx, client); err != nil {
		return fmt.Errorf("fetch the server's tools: %w", err)
	}
	program, err := readOwnProgram()
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(c.Dir.Program(), program, machine.Private, renameio.WithTempDir(string(c.Dir))); err != nil {
		return fmt.Errorf("copy this program: %w", err)
	}
	daemon.Stop(ctx, c.Dir)
	return nil
}

func readOwnProgram() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program: %w", err)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read this program: %w", err)
	}
	return program, nil
}

// installPlugins goes on past a tool that fails.
func (c Command) installPlugins(ctx context.Context, tools []foundTool) error {
	plugins, err := machine.Plugins.Read(c.Dir)
	if err != nil {
		return err
	}
	if plugins == nil {
		plugins = map[string]aitool.Setup{}
	}
	for _, tool := range tools {
		plugins[tool.ID()] = tool.setup
	}
	// They are recorded first, so that disconnect also undoes an install that was cut short.
	if err := machine.Plugins.Write(c.Dir, plugins); err != nil {
		return err
	}
	var failures []error
	for _, tool := range tools {
		if err := tool.Install(ctx, tool.setup); err != nil {
			failures = append(failures, fmt.Errorf("%s is not connected: %w", tool.Name(), err))
			continue
		}
		c.say("%s is connected.", tool.Name())
		for _, step := range tool.NextSteps() {
			c.say("  %s", step)
		}
	}
	return errors.Join(failures...)
}
