package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	Check(t, err)
	var manual strings.Builder
	for _, page := range pages {
		text, err := os.ReadFile(page)
		Check(t, err)
		manual.Write(text)
	}
	Check(t, kong.Visit(newParser(&commandLine{}).Model, func(node kong.Visitable, next kong.Next) error {
		var name string
		if flag, ok := node.(*kong.Flag); ok && !flag.Hidden && flag.Name != "help" {
			name = "--" + flag.Name
		} else if command, ok := node.(*kong.Node); ok && command.Type == kong.CommandNode {
			name = "meshdeck " + command.Path()
		}
		if !strings.Contains(manual.String(), name) {
			t.Errorf("no page of docs/ names %s", name)
		}
		return next(nil)
	}))
}
