package aitool

import (
	"context"
	"fmt"
	"io"
	"slices"

	json "github.com/go-json-experiment/json/v1"
)

func (c codex) Check(ctx context.Context, setup Setup) []string {
	if problem := c.checkPlugin(ctx, setup); problem != "" {
		return []string{problem}
	}
	problems := c.checkServers(ctx, setup)
	if problem := c.checkHooks(ctx, setup); problem != "" {
		problems = append(problems, problem)
	}
	return problems
}

func (c codex) checkPlugin(ctx context.Context, setup Setup) string {
	if !c.files(setup).areIn(setup.Dir) {
		return notCurrent
	}
	var plugins struct {
		Installed []struct {
			PluginID string
			Enabled  bool
		}
	}
	if err := setup.runJSON(ctx, &plugins, "plugin", "list", "--json"); err != nil {
		return err.Error()
	}
	for _, plugin := range plugins.Installed {
		switch {
		case plugin.PluginID == pluginID && plugin.Enabled:
			return ""
		case plugin.PluginID == pluginID:
			return "Its plugin is disabled. Enable it with /plugins in Codex."
		}
	}
	return notInstalled
}

func (codex) checkServers(ctx context.Context, setup Setup) []string {
	var servers []struct {
		Name      string
		Enabled   bool
		Transport struct{ Command string }
	}
	if err := setup.runJSON(ctx, &servers, "mcp", "list", "--json"); err != nil {
		return []string{err.Error()}
	}
	var problems []string
	others := serverEntries{}
	for _, server := range servers {
		switch {
		case server.Transport.Command != setup.Meshdeck:
			others[server.Name] = struct{}{}
		case !server.Enabled:
			problems = append(problems, "The plugin's MCP server is disabled. Enable it in Codex's config.toml.")
		}
	}
	for _, name := range others.plain() {
		problems = append(problems, doubledTools(name, fmt.Sprintf("Run `codex mcp remove %s`.", name)))
	}
	return problems
}

type codexHook struct {
	PluginID, TrustStatus string
	Enabled               bool
}

func (c codex) checkHooks(ctx context.Context, setup Setup) string {
	hooks, err := c.listHooks(ctx, setup)
	if err != nil {
		return fmt.Sprintf("It did not say whether the plugin's hooks are trusted (%v). Look at /hooks in Codex.", err)
	}
	hooks = slices.DeleteFunc(hooks, func(hook codexHook) bool { return hook.PluginID != pluginID })
	switch {
	case len(hooks) == 0:
		return "It loads none of the plugin's hooks. Run `codex features enable hooks`."
	case slices.ContainsFunc(hooks, func(hook codexHook) bool { return hook.TrustStatus != "trusted" && hook.TrustStatus != "managed" }):
		return "The plugin's hooks need your review. Start Codex and trust them, or use /hooks."
	case slices.ContainsFunc(hooks, func(hook codexHook) bool { return !hook.Enabled }):
		return "Some of the plugin's hooks are turned off. Turn them on with /hooks in Codex."
	}
	return ""
}

// listHooks asks a server of Codex's own, since only Codex knows whether a trust record fits a hook. No command prints that.
func (codex) listHooks(ctx context.Context, setup Setup) ([]codexHook, error) {
	const listID = 2
	const requests = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"meshdeck","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{}}
`
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := setup.command(ctx, "app-server")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start its server: %w", err)
	}
	// The server stops when its input ends.
	context.AfterFunc(ctx, func() { _ = stdin.Close() })
	defer func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	}()
	if _, err := io.WriteString(stdin, requests); err != nil {
		return nil, fmt.Errorf("ask its server: %w", err)
	}
	for answers := json.NewDecoder(stdout); ; {
		var answer struct {
			ID     int
			Error  *struct{ Message string }
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		if err := answers.Decode(&answer); err != nil {
			return nil, fmt.Errorf("read its server's answer: %w", err)
		}
		if answer.Error != nil {
			return nil, fmt.Errorf("its server refused: %s", answer.Error.Message)
		}
		if answer.ID == listID {
			var hooks []codexHook
			for _, folder := range answer.Result.Data {
				hooks = append(hooks, folder.Hooks...)
			}
			return hooks, nil
		}
	}
}
