package aitool

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// opencode is OpenCode. It has no hooks that are commands, so its plugin is a script that runs them.
type opencode struct{ noWakeCommand }

//go:embed opencode.js
var opencodeScript string

const opencodeFile = "plugins/" + pluginName + ".js"

func (opencode) ID() string   { return "opencode" }
func (opencode) Name() string { return "OpenCode" }

func (o opencode) Plan(setup Setup) []string {
	return []string{"Write the plugin " + filepath.Join(o.home(setup), opencodeFile) + ": hooks and an MCP server"}
}

func (opencode) NextSteps() []string { return nil }

func (opencode) home(setup Setup) string {
	return filepath.Join(setup.folder("XDG_CONFIG_HOME", ".config"), "opencode")
}

func (opencode) files(setup Setup) files {
	program := strings.TrimSpace(string(encode(setup.Meshdeck)))
	script := strings.Replace(opencodeScript, `"PROGRAM"`, program, 1)
	return files{opencodeFile: []byte(script)}
}

func (o opencode) Install(_ context.Context, setup Setup) error {
	return o.files(setup).write(o.home(setup))
}

func (o opencode) Uninstall(_ context.Context, setup Setup) error {
	return errors.Join(os.RemoveAll(filepath.Join(o.home(setup), opencodeFile)), os.RemoveAll(setup.Dir))
}

func (o opencode) Check(_ context.Context, setup Setup) []string {
	var problems []string
	if !o.files(setup).areIn(o.home(setup)) {
		problems = append(problems, notCurrent)
	}
	for _, file := range []string{"opencode.json", "opencode.jsonc"} {
		path := filepath.Join(o.home(setup), file)
		for _, name := range readSettings[struct{ MCP serverEntries }](path).MCP.plain() {
			problems = append(problems, doubledTools(name, "Take it out of "+path+"."))
		}
	}
	return problems
}
