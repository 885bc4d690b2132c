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
	"context"
	"fmt"
	"io"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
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

func (c Command) saveSettings(server string, approvals bool) error {
	var settings machine.Settings
	if approvals {
		settings.ApprovalsAt = server
	}
	return machine.SettingsFile.Write(c.Dir, settings)
}
