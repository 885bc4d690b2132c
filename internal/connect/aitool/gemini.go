package aitool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gemini is Gemini CLI.
type gemini struct{ noWakeCommand }

func (gemini) ID() string   { return "gemini" }
func (gemini) Name() string { return "Gemini CLI" }

func (gemini) Plan(Setup) []string {
	return []string{"Install the extension " + pluginName + " with `gemini extensions`, which asks you itself: hooks and an MCP server"}
}

func (gemini) NextSteps() []string {
	return []string{"Gemini CLI asks before it calls Meshdeck's tools, until you allow them there."}
}

func (g gemini) files(setup Setup) files {
	const milliseconds = 1000
	hook := newHook(g, setup, "hook", hookTimeout*milliseconds)
	hook.Name = pluginName
	var hooks hooksFile
	hooks.add(hook, "SessionStart", "BeforeAgent", "Notification", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd")
	extension := pluginManifest()
	extension.Servers = map[string]mcpServer{pluginName: stdioServer(g, setup)}
	return files{"gemini-extension.json": encode(extension), "hooks/hooks.json": encode(hooks)}
}

func (gemini) path(setup Setup, name string) string {
	return filepath.Join(setup.folder("GEMINI_CLI_HOME", ""), ".gemini", name)
}

// installedCopy is the folder from which Gemini CLI loads the extension.
func (g gemini) installedCopy(setup Setup) string { return g.path(setup, "extensions/"+pluginName) }

func (g gemini) Install(ctx context.Context, setup Setup) error {
	extension := g.files(setup)
	if err := extension.write(setup.Dir); err != nil {
		return err
	}
	if extension.areIn(g.installedCopy(setup)) {
		return nil
	}
	outdated := exists(g.installedCopy(setup))
	if setup.Terminal == nil {
		command := "gemini extensions install " + quote(setup.Dir)
		if outdated {
			command = "gemini extensions uninstall " + pluginName + "; " + command
		}
		return fmt.Errorf("it must ask you itself, so run this in a terminal: %s", command)
	}
	if outdated {
		setup.tryToRun(ctx, "extensions", "uninstall", pluginName)
	}
	cmd := setup.command(ctx, "extensions", "install", setup.Dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = setup.Terminal.In, setup.Terminal.Out, setup.Terminal.Out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("`gemini extensions install` failed: %w", err)
	}
	if !extension.areIn(g.installedCopy(setup)) {
		return errors.New("`gemini extensions install` did not install the extension")
	}
	return nil
}

func (g gemini) Uninstall(ctx context.Context, setup Setup) error {
	setup.tryToRun(ctx, "extensions", "uninstall", pluginName)
	return errors.Join(
		os.RemoveAll(g.installedCopy(setup)),
		removeSetting(g.path(setup, "extensions/extension-enablement.json"), pluginName),
		removeSetting(g.path(setup, "trustedFolders.json"), setup.Dir),
		os.RemoveAll(setup.Dir),
	)
}

func (g gemini) Check(_ context.Context, setup Setup) []string {
	var problems []string
	if !g.files(setup).areIn(g.installedCopy(setup)) {
		problems = append(problems, notCurrent)
	}
	// The last rule for a folder counts, and one that begins with ! disables.
	rules := readSettings[map[string]struct{ Overrides []string }](g.path(setup, "extensions/extension-enablement.json"))
	for _, rule := range rules[pluginName].Overrides {
		if folder, disabled := strings.CutPrefix(rule, "!"); disabled {
			problems = append(problems, "Its extension is disabled in "+folder+". Run `gemini extensions enable "+pluginName+"`.")
		}
	}
	servers := readSettings[map[string]struct{ Enabled bool }](g.path(setup, "mcp-server-enablement.json"))
	if server, listed := servers[pluginName]; listed && !server.Enabled {
		problems = append(problems, "The extension's MCP server is disabled. Run `gemini mcp enable "+pluginName+"`.")
	}
	path := g.path(setup, "settings.json")
	settings := readSettings[struct {
		MCPServers  serverEntries
		HooksConfig struct {
			Enabled  *bool
			Disabled []string
		}
	}](path)
	if hooks := settings.HooksConfig; (hooks.Enabled != nil && !*hooks.Enabled) || slices.Contains(hooks.Disabled, pluginName) {
		problems = append(problems, "The extension's hooks are turned off. Turn them on under hooksConfig in "+path+".")
	}
	for _, name := range settings.MCPServers.plain() {
		problems = append(problems, doubledTools(name, fmt.Sprintf("Run `gemini mcp remove --scope user %s`.", name)))
	}
	return problems
}
