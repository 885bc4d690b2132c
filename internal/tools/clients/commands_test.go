//go:build clients

package clients_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var devicePage = regexp.MustCompile(`/device\S+`)

func (w *world) connect(t *testing.T) {
	for _, s := range w.sessions {
		t.Logf("%s: %s", s.name, strings.TrimSpace(w.run(t, w.path("bin/"+s.id), "--version")))
	}
	term := w.openTerminal(t, "connect", w.sessions[0].folder, string(w.program), "connect", "--yes", "--device", w.server.Origin)
	term.awaitText(t, "/device")
	browser := Browser{T: t, Visitor: w.browser}
	browser.Fill(browser.Open(devicePage.FindString(term.screen(t))), "decision", "allow")
	// Gemini CLI asks these itself.
	term.answer(t, dialog{"trust this folder and continue", []string{"y", "Enter"}})
	term.answer(t, dialog{"Do you want to continue?", []string{"y", "Enter"}})
	term.awaitSuccess(t)
	for _, s := range w.sessions {
		Has(t, term.screen(t), s.name+" is connected.")
	}

	output, err := w.command(t.Context(), string(w.program), "doctor").Output()
	Equal(t, err != nil, true)
	Equal(t, strings.Count(string(output), "PROBLEM"), 1)
	Has(t, string(output), "Codex: The plugin's hooks need your review", "Approvals are off")
}

// connectAgain has no terminal, so it passes only if no tool has anything to ask.
func (w *world) connectAgain(t *testing.T) {
	// This stands for an older version's plugin, which is replaced under the open session.
	writeFile(t, w.machineDir().Path("plugins/claude/plugin/hooks/hooks.json"), "{}")
	w.run(t, string(w.program), "connect", "--yes", "--device", "--approvals")
	findings := w.run(t, string(w.program), "doctor")
	Has(t, findings, "Approvals are on")
	for _, s := range w.sessions {
		Has(t, findings, s.name+" has its plugin.", s.handle())
		s.awaitState(t, "idle")
	}
}

// settingsFiles are where the tools keep what is installed. Their transcripts, logs and statistics are theirs to keep.
var settingsFiles = []string{
	".claude/settings.json", ".claude/plugins", ".codex/config.toml", ".codex/plugins",
	".gemini/settings.json", ".gemini/trustedFolders.json", ".gemini/extensions", ".config/opencode/plugins",
}

func (w *world) disconnect(t *testing.T) {
	w.run(t, string(w.program), "disconnect")
	_, err := os.Stat(string(w.machineDir()))
	Equal(t, errors.Is(err, fs.ErrNotExist), true)
	for _, name := range settingsFiles {
		Check(t, filepath.WalkDir(filepath.Join(w.home, name), func(path string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			if err != nil {
				return err
			}
			Lacks(t, path, "meshdeck")
			if entry.IsDir() {
				return nil
			}
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			Lacks(t, string(text), "meshdeck")
			return nil
		}))
	}
	// Codex must still be able to read the settings that were edited.
	Lacks(t, w.run(t, w.path("bin/codex"), "mcp", "list", "--json"), `"meshdeck"`)
	await(t, patience, "no process of the plugins is left", func() (string, bool) {
		lines, err := filepath.Glob("/proc/[0-9]*/cmdline")
		Check(t, err)
		for _, path := range lines {
			if line, err := os.ReadFile(path); err == nil && strings.HasPrefix(string(line), w.machineDir().Program()) {
				return string(line), false
			}
		}
		return "", true
	})
}
