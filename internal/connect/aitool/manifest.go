package aitool

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	json "github.com/go-json-experiment/json/v1"
)

const (
	// pluginName is also that of its MCP server, and of the marketplace that holds only it.
	pluginName = "meshdeck"
	pluginID   = pluginName + "@" + pluginName
	// pluginVersion does not follow the program's, since a new one has Codex ask for review again.
	pluginVersion = "1.0.0"

	// hookTimeout is in seconds. A hook gives up far sooner by itself.
	hookTimeout = 10
)

type manifest struct {
	Name        string               `json:"name,omitempty"`
	Version     string               `json:"version,omitempty"`
	Description string               `json:"description,omitempty"`
	Servers     map[string]mcpServer `json:"mcpServers,omitempty"`
}

func pluginManifest() manifest {
	return manifest{Name: pluginName, Version: pluginVersion, Description: "Messages, tickets and file claims between your sessions"}
}

type mcpServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Only Codex reads these two.
	Approval string                  `json:"default_tools_approval_mode,omitempty"`
	Tools    map[string]toolApproval `json:"tools,omitempty"`
}

type toolApproval struct {
	Approval string `json:"approval_mode"`
}

func serverArguments(tool Tool) []string { return []string{"plugin", "mcp", tool.ID()} }

func stdioServer(tool Tool, setup Setup) mcpServer {
	return mcpServer{Command: setup.Meshdeck, Args: serverArguments(tool)}
}

// hooksFile is hooks/hooks.json, which three of the tools read.
type hooksFile struct {
	Hooks map[string][]hookGroup `json:"hooks"`
}

type hookGroup struct {
	Hooks []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Name    string `json:"name,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
	// Only Claude Code reads the rest.
	Wakes       bool   `json:"asyncRewake,omitempty"`
	WakePrefix  string `json:"rewakeMessage,omitempty"`
	WakeSummary string `json:"rewakeSummary,omitempty"`
}

func (f *hooksFile) add(hook hookCommand, events ...string) {
	if f.Hooks == nil {
		f.Hooks = map[string][]hookGroup{}
	}
	for _, event := range events {
		f.Hooks[event] = append(f.Hooks[event], hookGroup{Hooks: []hookCommand{hook}})
	}
}

// newHook does nothing once the program has gone: open sessions keep their hooks, and Gemini CLI takes a failure for a refusal.
func newHook(tool Tool, setup Setup, mode string, timeout int) hookCommand {
	command := fmt.Sprintf("[ -x %[1]s ] || exit 0; exec %[1]s plugin %s %s", quote(setup.Meshdeck), mode, tool.ID())
	return hookCommand{Type: "command", Command: command, Timeout: timeout}
}

// files holds a plugin's files by their relative paths.
type files map[string][]byte

// encode is for this package's own types, which always encode.
func encode(value any) []byte {
	text, _ := json.MarshalIndent(value, "", "  ")
	return append(text, '\n')
}

func (f files) write(folder string) error {
	if f.areIn(folder) {
		return nil
	}
	for name, content := range f {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return fmt.Errorf("create the plugin's folder: %w", err)
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return fmt.Errorf("write the plugin: %w", err)
		}
	}
	return nil
}

func (f files) areIn(folder string) bool {
	for name, content := range f {
		found, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil || !bytes.Equal(found, content) {
			return false
		}
	}
	return true
}
