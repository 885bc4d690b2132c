package aitool

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"
)

// What Check says of more than one tool.
const (
	notInstalled = "Its plugin is missing. Run `meshdeck connect`."
	notCurrent   = "Its plugin is missing, changed or from another version. Run `meshdeck connect`."
)

// readSettings reads one of a tool's JSON files, which may hold comments. One that the tool could not read either sets nothing.
func readSettings[T any](path string) T {
	var settings T
	text, err := os.ReadFile(path)
	if err != nil {
		return settings
	}
	text, err = hujson.Standardize(text)
	if err != nil {
		return settings
	}
	_ = json.Unmarshal(text, &settings)
	return settings
}

// serverEntries are the MCP servers in a tool's settings, by name.
type serverEntries map[string]struct{}

// plain lists those that are named as the manual and the dashboard name a plain address.
func (entries serverEntries) plain() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool {
		return name != pluginName && !strings.HasPrefix(name, pluginName+"-")
	})
}

func doubledTools(entry, remedy string) string {
	return fmt.Sprintf("The MCP server %q doubles or hides the plugin's tools. %s", entry, remedy)
}

// editSettings rewrites a file that exists, if edit changes it. A running tool never sees half of it, and a link to it stays a link.
func editSettings(path string, edit func([]byte) ([]byte, error)) error {
	before, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !bytes.Contains(before, []byte(pluginName)) {
		return nil
	}
	after, err := edit(before)
	if err != nil {
		return fmt.Errorf("edit %s: %w", path, err)
	}
	if bytes.Equal(before, after) {
		return nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return renameio.WriteFile(target, after, 0o600, renameio.WithTempDir(filepath.Dir(target)))
}

// removeSetting takes a member out of a JSON file, and keeps the order, layout and comments of the rest.
func removeSetting(path string, keys ...string) error {
	var pointer string
	for _, key := range keys {
		pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
	}
	return editSettings(path, func(text []byte) ([]byte, error) {
		value, err := hujson.Parse(text)
		if err != nil {
			return nil, err
		}
		if value.Find(pointer) == nil {
			return text, nil
		}
		if err := value.Patch(encode([]map[string]string{{"op": "remove", "path": pointer}})); err != nil {
			return nil, err
		}
		return value.Pack(), nil
	})
}

// removeTables takes out of a TOML file the tables whose headers begin in one of the given ways. Comments stay.
func removeTables(path string, headers ...string) error {
	return editSettings(path, func(text []byte) ([]byte, error) {
		var kept []byte
		removing := false
		for line := range strings.Lines(string(text)) {
			trimmed := strings.TrimSpace(line)
			if strings.HasPrefix(trimmed, "[") {
				removing = slices.ContainsFunc(headers, func(header string) bool { return strings.HasPrefix(trimmed, header) })
			}
			if !removing || strings.HasPrefix(trimmed, "#") {
				kept = append(kept, line...)
			}
		}
		return kept, nil
	})
}
