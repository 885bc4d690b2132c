package aitool

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

func (c claude) Check(ctx context.Context, setup Setup) []string {
	problems := c.checkPlugin(ctx, setup)
	settings := filepath.Join(c.home(setup), "settings.json")
	if readSettings[struct{ DisableAllHooks bool }](settings).DisableAllHooks {
		problems = append(problems, "Its hooks are turned off. Take disableAllHooks out of "+settings+".")
	}
	state := readSettings[struct {
		MCPServers serverEntries
		Projects   map[string]struct{ MCPServers serverEntries }
	}](filepath.Join(setup.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"))
	for _, name := range state.MCPServers.plain() {
		problems = append(problems, doubledTools(name, fmt.Sprintf("Run `claude mcp remove --scope user %s`.", name)))
	}
	for _, folder := range slices.Sorted(maps.Keys(state.Projects)) {
		for _, name := range state.Projects[folder].MCPServers.plain() {
			problems = append(problems, doubledTools(name, fmt.Sprintf("Run `claude mcp remove --scope local %s` in %s.", name, folder)))
		}
	}
	return problems
}

func (c claude) checkPlugin(ctx context.Context, setup Setup) []string {
	if !c.files(setup).areIn(setup.Dir) {
		return []string{notCurrent}
	}
	var plugins []struct {
		ID      string
		Enabled bool
	}
	if err := setup.runJSON(ctx, &plugins, "plugin", "list", "--json"); err != nil {
		return []string{err.Error()}
	}
	for _, plugin := range plugins {
		switch {
		case plugin.ID == pluginID && plugin.Enabled:
			return nil
		case plugin.ID == pluginID:
			return []string{"Its plugin is disabled. Run `claude plugin enable " + pluginID + "`."}
		}
	}
	return []string{notInstalled}
}
