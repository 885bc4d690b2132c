// Package connect wires the AI tools on a machine to a server. It holds the commands connect, doctor and disconnect:
//
//	plugin     the hooks and the stdio MCP server, which the tools run
//	  ↓
//	daemon     one process for the machine, which alone talks to the server
//	  ↓
//	machine    the private folder, the sign-in, and calls under it
//	checkout   a folder's repository, branch and project
//	aitool     each tool's way of installing a plugin, and of speaking to a hook
package connect

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// Command is what all three commands work with.
type Command struct {
	Dir machine.Dir
	Out io.Writer
	// Terminal is nil if nobody is there to answer a question.
	Terminal *aitool.Terminal
}

// Options are those of Connect.
type Options struct {
	// Server is as it was typed. Empty is the one that the machine is signed in to, or else one on this machine.
	Server string
	// Tools are IDs. None stands for all that are installed.
	Tools []string
	// Yes agrees to the changes beforehand, and NoBrowser only prints where to sign in.
	Yes, NoBrowser bool
	// Approvals turns them on or off. Nil leaves them as they were for this server, and off for another.
	Approvals *bool
}

// foundTool is a tool that is installed on this machine.
type foundTool struct {
	aitool.Tool
	setup aitool.Setup
}

func (c Command) say(format string, args ...any) { _, _ = fmt.Fprintf(c.Out, format+"\n", args...) }

// Connect signs the machine in, and installs a plugin in each tool. Running it again repairs and upgrades them.
func (c Command) Connect(ctx context.Context, options Options) error {
	tools, err := c.findTools(options.Tools)
	if err != nil {
		return err
	}
	current, err := machine.SignInFile.Read(c.Dir)
	if err != nil {
		return err
	}
	server, err := discover(ctx, options.Server, current.Server)
	if err != nil {
		return err
	}
	approvals := current.Server == server.origin && c.Dir.SendsApprovals()
	if options.Approvals != nil {
		approvals = *options.Approvals
	}
	c.sayPlan(server.origin, current.Server, tools)
	c.sayWhatIsSent(approvals)
	if !options.Yes {
		if err := c.confirm(ctx); err != nil {
			return err
		}
	}
	if err := c.ensureSignedIn(ctx, server, current, options.NoBrowser); err != nil {
		return err
	}
	if err := c.saveSettings(server.origin, approvals); err != nil {
		return err
	}
	if err := c.installProgram(ctx); err != nil {
		return err
	}
	err = c.installPlugins(ctx, tools)
	c.say("")
	c.say("%s", c.describeProject(ctx))
	c.say("Sessions that you start from now on appear at %s/me. `meshdeck doctor` checks all this.", server.origin)
	return err
}

func (c Command) findTools(wanted []string) ([]foundTool, error) {
	var ids []string
	var found []foundTool
	for _, tool := range aitool.All {
		ids = append(ids, tool.ID())
		if len(wanted) > 0 && !slices.Contains(wanted, tool.ID()) {
			continue
		}
		setup, err := c.setupOf(tool)
		if err != nil && len(wanted) > 0 {
			return nil, fmt.Errorf("%s is not installed: %w", tool.Name(), err)
		}
		if err != nil {
			continue
		}
		found = append(found, foundTool{Tool: tool, setup: setup})
	}
	for _, id := range wanted {
		if !slices.Contains(ids, id) {
			return nil, fmt.Errorf("--tools takes some of %s, and not %q", strings.Join(ids, ", "), id)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("none of %s is on your PATH: other tools connect at the server's /mcp", strings.Join(ids, ", "))
	}
	return found, nil
}

// setupOf fails if the tool is not on the PATH.
func (c Command) setupOf(tool aitool.Tool) (aitool.Setup, error) {
	program, err := exec.LookPath(tool.ID())
	if err != nil {
		return aitool.Setup{}, err
	}
	setup := aitool.Setup{
		Program: program, Meshdeck: c.Dir.Program(), Dir: filepath.Join(c.Dir.Path("plugins"), tool.ID()), Terminal: c.Terminal,
	}
	for _, name := range aitool.SettingVariables {
		if value := os.Getenv(name); value != "" {
			setup.Env = append(setup.Env, name+"="+value)
		}
	}
	return setup, nil
}

func (c Command) sayPlan(server, formerServer string, tools []foundTool) {
	c.say("This connects your AI tools to %s.\n\nOn this machine:", server)
	if formerServer != "" && formerServer != server {
		c.say("  - Sign out of %s", formerServer)
	}
	c.say("  - Keep one sign-in and a copy of this program in %s, which only you can read", c.Dir)
	for _, tool := range tools {
		c.say("%s:", tool.Name())
		for _, change := range tool.Plan(tool.setup) {
			c.say("  - %s", change)
		}
	}
}

func (c Command) sayWhatIsSent(approvals bool) {
	c.say("\nThe server learns each session's tool, repository, branch and state, and what it sends with Meshdeck's tools.")
	if approvals {
		c.say("Approvals are on. When Claude Code or OpenCode asks your permission, the server also gets the working folder and the")
		c.say("whole command or input, with any secret or file's text in it, and keeps them until the prompt is over.")
		c.say("Whoever is signed in to your account in a browser, or runs the server, can then allow that call on this machine.")
		c.say("`meshdeck connect --no-approvals` turns them off.")
	} else {
		c.say("It gets no prompt, transcript, command or file. With --approvals, you can answer permission prompts from your inbox.")
	}
	c.say("`meshdeck disconnect` undoes all of this.\n")
}

func (c Command) saveSettings(server string, approvals bool) error {
	var settings machine.Settings
	if approvals {
		settings.ApprovalsAt = server
	}
	return machine.SettingsFile.Write(c.Dir, settings)
}

func (c Command) confirm(ctx context.Context) error {
	if c.Terminal == nil {
		return errors.New("nothing was changed: run this in a terminal, or agree with --yes")
	}
	_, _ = fmt.Fprint(c.Out, "Go ahead? [Y/n] ")
	agreed := make(chan bool, 1)
	go func() {
		answer, err := bufio.NewReader(c.Terminal.In).ReadString('\n')
		agreed <- err == nil && slices.Contains([]string{"", "y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case yes := <-agreed:
		if !yes {
			return errors.New("nothing was changed")
		}
		return nil
	}
}

// installProgram puts in place what every plugin needs, and has open sessions start a daemon of this version.
func (c Command) installProgram(ctx context.Context) error {
	client, err := c.Dir.Client()
	if err != nil {
		return err
	}
	if err := c.Dir.UpdateCatalog(ctx, client); err != nil {
		return err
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
	return os.ReadFile(path)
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
