package aitool

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// newSetup has a script stand in for the tool. It notes its arguments in the file calls, and then runs the body.
func newSetup(t *testing.T, body string) (setup Setup, home string) {
	home = t.TempDir()
	setup = Setup{
		Program: filepath.Join(home, "tool"), Env: []string{"HOME=" + home, "PATH=/usr/bin:/bin"},
		Meshdeck: filepath.Join(home, "it's $HOME", "meshdeck"), Dir: filepath.Join(home, "plugin"),
	}
	writeScript(t, setup.Program, `echo "$*" >> "$HOME/calls"`+"\n"+body)
	return setup, home
}

func writeScript(t *testing.T, path, body string) {
	testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	testkit.Check(t, err)
	return string(text)
}

func put(t *testing.T, home, name, text string) {
	testkit.Check(t, files{name: []byte(text)}.write(home))
}

func problems(t *testing.T, tool Tool, setup Setup) string {
	return strings.Join(tool.Check(t.Context(), setup), "\n")
}

func TestAHooksCommandRunsTheProgramOrNothing(t *testing.T) {
	setup, _ := newSetup(t, "")
	run := func() string {
		output, err := exec.CommandContext(t.Context(), "sh", "-c", newHook(gemini{}, setup, "hook", 1).Command).CombinedOutput()
		testkit.Check(t, err)
		return string(output)
	}
	testkit.Equal(t, run(), "")
	writeScript(t, setup.Meshdeck, `echo "$*"`)
	testkit.Equal(t, run(), "plugin hook gemini\n")
}

func TestAQuotedPathIsThatPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := "/" + rapid.StringOfN(rapid.RuneFrom([]rune("a '\"\\$`*{}()~;&>#\né")), 1, 12, -1).Draw(t, "name")
		if edits := shellEdits("/repo", "rm "+quote(path)); len(edits) != 1 || edits[0] != path {
			t.Fatalf("%s is read as %q", quote(path), edits)
		}
	})
}

func TestClaudeCodesPlugin(t *testing.T) {
	setup, home := newSetup(t, `[ "$2" != list ] || cat "$HOME/list"`)
	testkit.Check(t, claude{}.Install(t.Context(), setup))
	testkit.Equal(t, read(t, home, "calls"), "plugin marketplace add "+setup.Dir+"\nplugin install meshdeck@meshdeck\n")
	testkit.Check(t, claude{}.Install(t.Context(), setup))
	testkit.Lacks(t, read(t, home, "calls"), "uninstall")
	put(t, setup.Dir, "plugin/hooks/hooks.json", "older hooks")
	testkit.Check(t, claude{}.Install(t.Context(), setup))
	testkit.Has(t, read(t, home, "calls"), "plugin uninstall meshdeck@meshdeck\nplugin marketplace add")

	put(t, home, "list", `[{"id": "other@elsewhere", "enabled": true}]`)
	testkit.Has(t, problems(t, claude{}, setup), "is missing")
	put(t, home, "list", `[{"id": "meshdeck@meshdeck", "enabled": false}]`)
	testkit.Has(t, problems(t, claude{}, setup), "claude plugin enable")
	put(t, home, "list", `[{"id": "meshdeck@meshdeck", "enabled": true}]`)
	testkit.Equal(t, problems(t, claude{}, setup), "")
	put(t, home, ".claude.json", `{"mcpServers": {"meshdeck": {"url": "x"}}, "projects": {"/repo": {"mcpServers": {"meshdeck-shop": {}}}}}`)
	put(t, home, ".claude/settings.json", `{"disableAllHooks": true}`)
	testkit.Has(t, problems(t, claude{}, setup), "--scope user meshdeck`", "meshdeck-shop` in /repo", "disableAllHooks")

	put(t, home, ".claude/settings.json", `{"theme": "dark", "enabledPlugins": {"b@c": true, "meshdeck@meshdeck": true}, "a": 1}`)
	testkit.Check(t, os.Remove(setup.Program))
	testkit.Check(t, claude{}.Uninstall(t.Context(), setup))
	testkit.Equal(t, read(t, home, ".claude/settings.json"), `{"theme": "dark", "enabledPlugins": {"b@c": true}, "a": 1}`)
	testkit.Has(t, problems(t, claude{}, setup), notCurrent)
}

func TestAFailedInstallSaysWhatTheToolSaid(t *testing.T) {
	setup, _ := newSetup(t, "echo Marketplaces are blocked >&2; exit 1")
	testkit.Has(t, claude{}.Install(t.Context(), setup).Error(), "plugin marketplace add", "Marketplaces are blocked")
}

func TestCodexsPlugin(t *testing.T) {
	setup, home := newSetup(t, `case "$*" in
		"plugin list --json") echo '{"installed": [{"pluginId": "meshdeck@meshdeck", "enabled": true}]}' ;;
		"mcp list --json") cat "$HOME/servers" ;;
		app-server) echo '{"id": 1, "result": {}}'; cat "$HOME/hooks"; cat > /dev/null ;;
	esac`)
	tool := Find("codex")
	testkit.Check(t, tool.Install(t.Context(), setup))
	testkit.Equal(t, read(t, home, "calls"), "plugin marketplace add "+setup.Dir+"\nplugin add meshdeck@meshdeck\n")
	testkit.Check(t, tool.Wake(t.Context(), setup, "-s1", NudgeText))
	testkit.Has(t, read(t, home, "calls"), "queue --thread=-s1 --message="+NudgeText+"\n")

	check := func(servers, hook string) string {
		put(t, home, "servers", servers)
		put(t, home, "hooks", `{"id": 2, "result": {"data": [{"hooks": [{"pluginId": null, "trustStatus": "untrusted"}`+hook+`]}]}}`)
		return problems(t, tool, setup)
	}
	const ours = `, {"pluginId": "meshdeck@meshdeck", `
	testkit.Equal(t, check("[]", ours+`"trustStatus": "trusted", "enabled": true}`), "")
	testkit.Has(t, check("[]", ours+`"trustStatus": "modified", "enabled": true}`), "need your review")
	testkit.Has(t, check("[]", ours+`"trustStatus": "trusted", "enabled": false}`), "turned off")
	testkit.Has(t, check(`[{"name": "meshdeck", "transport": {"url": "x"}}]`, ""), "codex mcp remove meshdeck", "loads none")

	const before, after = "model = \"a\"\n\n", "# Mine\n[plugins.\"meshdeck@other\"]\nenabled = true\n"
	put(t, home, ".codex/config.toml", before+"[marketplaces.meshdeck]\nsource = \"x\"\n\n"+
		"[plugins.\"meshdeck@meshdeck\"]\nenabled = true\n"+
		after+"[hooks.state.\"meshdeck@meshdeck:hooks/hooks.json:stop:0:0\"]\ntrusted_hash = \"x\"\n")
	link, target := filepath.Join(home, ".codex/config.toml"), filepath.Join(home, "dotfile")
	testkit.Check(t, os.Rename(link, target))
	testkit.Check(t, os.Symlink(target, link))
	testkit.Check(t, os.Remove(setup.Program))
	testkit.Check(t, tool.Uninstall(t.Context(), setup))
	testkit.Equal(t, read(t, target), before+after)
}

func TestGeminiCLIsExtension(t *testing.T) {
	setup, home := newSetup(t, `[ "$2" = install ] || exit 0
		echo Continue?; read answer
		if [ "$answer" = y ]; then mkdir -p "$HOME/.gemini/extensions"; cp -R "$3" "$HOME/.gemini/extensions/meshdeck"; fi`)
	testkit.Has(t, gemini{}.Install(t.Context(), setup).Error(), "gemini extensions install '"+setup.Dir+"'")
	var screen strings.Builder
	setup.Terminal = &Terminal{In: strings.NewReader("n\n"), Out: &screen}
	testkit.Has(t, gemini{}.Install(t.Context(), setup).Error(), "did not install")
	setup.Terminal.In = strings.NewReader("y\n")
	for range 2 {
		testkit.Check(t, gemini{}.Install(t.Context(), setup))
	}
	testkit.Equal(t, screen.String(), "Continue?\nContinue?\n")
	testkit.Equal(t, read(t, home, "calls"), strings.Repeat("extensions install "+setup.Dir+"\n", 2))
	testkit.Equal(t, problems(t, gemini{}, setup), "")

	put(t, home, ".gemini/settings.json", "{\n// Mine\n"+`"mcpServers": {"meshdeck": {}}, "hooksConfig": {"enabled": false}}`)
	put(t, home, ".gemini/extensions/extension-enablement.json", `{"meshdeck": {"overrides": ["!/home/dev/*"]}}`)
	put(t, home, ".gemini/mcp-server-enablement.json", `{"meshdeck": {"enabled": false}}`)
	testkit.Has(t, problems(t, gemini{}, setup), "gemini mcp remove", "hooksConfig", "extensions enable", "gemini mcp enable")

	testkit.Check(t, os.Remove(setup.Program))
	testkit.Check(t, gemini{}.Uninstall(t.Context(), setup))
	testkit.Equal(t, read(t, home, ".gemini/extensions/extension-enablement.json"), "{}")
	testkit.Has(t, problems(t, gemini{}, setup), notCurrent)
}

func TestOpenCodesPlugin(t *testing.T) {
	setup, home := newSetup(t, "")
	setup.Env = append(setup.Env, "XDG_CONFIG_HOME="+filepath.Join(home, "settings"))
	testkit.Check(t, opencode{}.Install(t.Context(), setup))
	testkit.Has(t, read(t, home, "settings/opencode/plugins/meshdeck.js"), `const program = "`+setup.Meshdeck+`";`)
	testkit.Equal(t, problems(t, opencode{}, setup), "")
	put(t, home, "settings/opencode/opencode.jsonc", `{"mcp": {"meshdeck": {"type": "remote"}, "docs": {},},}`)
	testkit.Equal(t, len(opencode{}.Check(t.Context(), setup)), 1)
	for range 2 {
		testkit.Check(t, opencode{}.Uninstall(t.Context(), setup))
	}
	testkit.Has(t, problems(t, opencode{}, setup), notCurrent)
}
