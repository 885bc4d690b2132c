package connect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// Disconnect removes the plugins, ends the sign-in and deletes the folder. If a plugin cannot be removed, it can be run again.
func (c Command) Disconnect(ctx context.Context) error {
	if _, err := os.Stat(string(c.Dir)); errors.Is(err, fs.ErrNotExist) {
		c.say("This machine is not connected.")
		return nil
	}
	plugins, err := machine.Plugins.Read(c.Dir)
	if err != nil {
		return err
	}
	signIn, err := machine.SignInFile.Read(c.Dir)
	if err != nil {
		return err
	}
	if signIn.Token != nil {
		c.signOut(ctx, signIn)
	}
	if err := c.uninstallPlugins(ctx, plugins); err != nil {
		return err
	}
	if err := os.RemoveAll(string(c.Dir)); err != nil {
		return fmt.Errorf("delete the plugins' folder: %w", err)
	}
	c.say("This machine is disconnected. Open sessions lose Meshdeck's tools, and may report a missing plugin until you restart them.")
	return nil
}

// signOut ends the machine's sessions, its sign-in and its daemon. A server that is down does not keep the machine connected.
func (c Command) signOut(ctx context.Context, signIn machine.SignIn) {
	closing, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// If this fails, the sessions show as offline until the server ends them.
	_, _ = daemon.Ask(closing, c.Dir, daemon.Request{CloseSessions: true})
	if err := revoke(ctx, signIn); err != nil {
		c.say("%s could not be told (%v). Disconnect this machine there too, in Settings.", signIn.Server, err)
	} else {
		c.say("Signed out of %s.", signIn.Server)
	}
	// With no sign-in, no hook starts another daemon.
	_ = os.Remove(machine.SignInFile.Path(c.Dir))
	daemon.Stop(ctx, c.Dir)
}

func (c Command) uninstallPlugins(ctx context.Context, plugins map[string]aitool.Setup) error {
	var failures []error
	for _, tool := range aitool.All {
		setup, installed := plugins[tool.ID()]
		if !installed {
			continue
		}
		setup.Terminal = c.Terminal
		if err := tool.Uninstall(ctx, setup); err != nil {
			failures = append(failures, fmt.Errorf("%s still has its plugin: %w", tool.Name(), err))
			continue
		}
		c.say("Removed the plugin from %s.", tool.Name())
	}
	return errors.Join(failures...)
}
