package connect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
)

// foundTool is a tool that is installed on this machine.
type foundTool struct {
	aitool.Tool
	setup aitool.Setup
}

// findTools finds those with the wanted IDs, or with none all that are installed.
func (c Command) findTools(wanted []string) ([]foundTool, error) {
	if len(wanted) == 0 {
		return c.installedTools()
	}
	for _, id := range wanted {
		if aitool.Find(id) == nil {
			return nil, fmt.Errorf("--tools takes some of %s, and not %q", toolIDs(), id)
		}
	}
	var found []foundTool
	for _, tool := range aitool.All {
		if !slices.Contains(wanted, tool.ID()) {
			continue
		}
		setup, err := c.setupOf(tool)
		if err != nil {
			return nil, fmt.Errorf("%s is not installed: %w", tool.Name(), err)
		}
		found = append(found, foundTool{Tool: tool, setup: setup})
	}
	return found, nil
}

func (c Command) installedTools() ([]foundTool, error) {
	var found []foundTool
	for _, tool := range aitool.All {
		setup, err := c.setupOf(tool)
		if err != nil {
			continue
		}
		found = append(found, foundTool{Tool: tool, setup: setup})
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("none of %s is on your PATH: other tools connect at the server's /mcp", toolIDs())
	}
	return found, nil
}

func toolIDs() string {
	var ids []string
	for _, tool := range aitool.All {
		ids = append(ids, tool.ID())
	}
	return strings.Join(ids, ", ")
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
