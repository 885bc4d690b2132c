// Package aitool knows each AI tool's own extension points: how a plugin is installed in it, and how its hooks speak.
package aitool

import (
	"context"
	"errors"
	"io"
)

// Tool is one AI tool.
type Tool interface {
	// ID is the name of its program, and Name what people call it.
	ID() string
	Name() string

	// Plan says, a line each, what Install will change, and NextSteps what the user must then do in the tool itself.
	Plan(Setup) []string
	NextSteps() []string
	// Install can be run again, and so can Uninstall.
	Install(context.Context, Setup) error
	Uninstall(context.Context, Setup) error
	// Check names what is wrong with the installed plugin, and how to mend it.
	Check(context.Context, Setup) []string

	// Hook reads a hook's input, tells the daemon through ask, and returns what the hook answers.
	// With listen, it is a hook that waits: for a message, or for the answer to a permission prompt.
	Hook(input []byte, listen bool, ask func(Event) Answer) Output
	// Wake nudges an idle session whose last event had WakesByCommand.
	Wake(ctx context.Context, setup Setup, session, text string) error
}

// Setup is where one tool and its plugin are.
type Setup struct {
	// Program is the tool's, and Env the variables that it needs to find itself and its settings.
	Program string
	Env     []string
	// Meshdeck is the program that the plugin runs, with the arguments `plugin hook ID`, `plugin listen ID` or `plugin mcp ID`.
	Meshdeck string
	// Dir is a folder of the plugin's own.
	Dir string
	// Terminal, if there is one, is where the tool may ask the user its own questions.
	Terminal *Terminal `json:"-"`
}

// Terminal is the user's.
type Terminal struct {
	In  io.Reader
	Out io.Writer
}

// Output is how a hook's process ends.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// All lists the tools.
var All = []Tool{claude{}, codex{commandLine: readCommandLine}, gemini{}, opencode{}}

// SettingVariables are those that go into a Setup's Env.
var SettingVariables = []string{"HOME", "PATH", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"}

// noWakeCommand is part of a tool whose events never have WakesByCommand.
type noWakeCommand struct{}

func (noWakeCommand) Wake(context.Context, Setup, string, string) error {
	return errors.New("this tool has no command that wakes a session")
}
