package aitool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// codex is OpenAI's Codex. It names the session in each MCP call itself, so its hooks stamp none.
type codex struct {
	// commandLine is that of a process, with a NUL after each argument.
	commandLine func(process int) ([]byte, error)
}

// codexLastHookTimeout is the most, in seconds, that Codex allows a hook at an interrupt or at a session's end.
const codexLastHookTimeout = 3

func (codex) ID() string   { return "codex" }
func (codex) Name() string { return "Codex" }

func (codex) Plan(Setup) []string {
	return []string{
		"Install the plugin " + pluginID + " with `codex plugin`: hooks and an MCP server",
		"Let Meshdeck's everyday tools run without asking",
	}
}

func (codex) NextSteps() []string {
	return []string{"If Codex says that hooks need review when it starts, trust Meshdeck's. They do not run until then."}
}

func (c codex) files(setup Setup) files {
	var hooks hooksFile
	hook := newHook(c, setup, "hook", hookTimeout)
	hooks.add(hook, "SessionStart", "UserPromptSubmit", "PermissionRequest", "PreToolUse", "PostToolUse", "Stop")
	hooks.add(newHook(c, setup, "hook", codexLastHookTimeout), "Interrupt", "SessionEnd")
	server := stdioServer(c, setup)
	server.Approval, server.Tools = "approve", map[string]toolApproval{MoreTool: {Approval: "auto"}}

	type source struct {
		Kind string `json:"source"`
		Path string `json:"path"`
	}
	type entry struct {
		Name   string `json:"name"`
		Source source `json:"source"`
	}
	marketplace := struct {
		Name    string  `json:"name"`
		Plugins []entry `json:"plugins"`
	}{pluginName, []entry{{pluginName, source{"local", "./plugin"}}}}

	return files{
		".agents/plugins/marketplace.json": encode(marketplace),
		"plugin/.codex-plugin/plugin.json": encode(pluginManifest()),
		"plugin/.mcp.json":                 encode(manifest{Servers: map[string]mcpServer{pluginName: server}}),
		"plugin/hooks/hooks.json":          encode(hooks),
	}
}

func (codex) home(setup Setup) string { return setup.folder("CODEX_HOME", ".codex") }

func (c codex) Install(ctx context.Context, setup Setup) error {
	if err := c.files(setup).write(setup.Dir); err != nil {
		return err
	}
	if _, err := setup.run(ctx, "plugin", "marketplace", "add", setup.Dir); err != nil {
		return err
	}
	_, err := setup.run(ctx, "plugin", "add", pluginID)
	return err
}

func (c codex) Uninstall(ctx context.Context, setup Setup) error {
	setup.tryToRun(ctx, "plugin", "remove", pluginID)
	setup.tryToRun(ctx, "plugin", "marketplace", "remove", pluginName)
	return errors.Join(
		removeTables(filepath.Join(c.home(setup), "config.toml"),
			"[marketplaces."+pluginName+"]", `[plugins."`+pluginID+`"`, `[hooks.state."`+pluginID+":"),
		os.RemoveAll(filepath.Join(c.home(setup), "plugins", "cache", pluginName)),
		os.RemoveAll(filepath.Join(c.home(setup), "plugins", "data", pluginName+"-"+pluginName)),
		os.RemoveAll(setup.Dir),
	)
}

func (codex) Wake(ctx context.Context, setup Setup, session, text string) error {
	_, err := setup.run(ctx, "queue", "--thread="+session, "--message="+text)
	return err
}
