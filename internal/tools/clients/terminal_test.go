//go:build clients

package clients_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// keyPause is what the tools need between a screen and a key, or between two keys, not to drop them or take them for a paste.
const keyPause = 500 * time.Millisecond

// terminal is a program in a window of the test's own tmux server.
type terminal struct {
	world *world
	name  string
	// statusFile gets the program's exit status.
	statusFile string
}

func (w *world) tmux(t *testing.T, args ...string) string {
	t.Helper()
	return w.run(t, "tmux", append([]string{"-S", w.path("tmux.sock"), "-f", w.path("tmux.conf")}, args...)...)
}

func (w *world) openTerminal(t *testing.T, name, folder string, command ...string) terminal {
	t.Helper()
	term := terminal{world: w, name: "=" + name + ":", statusFile: w.path(name + ".status")}
	window := []string{"new-session", "-d", "-s", name, "-x", "160", "-y", "80", "-c", folder}
	// A shell waits for the program, as it would for a person, so that its end does not depend on tmux noticing.
	shell := []string{"sh", "-c", `"$@"; echo $? > "$0"`, term.statusFile}
	w.tmux(t, slices.Concat(window, shell, command)...)
	return term
}

// screen has no empty lines and no frames.
func (term terminal) screen(t *testing.T) string {
	t.Helper()
	var lines []string
	for line := range strings.Lines(term.world.tmux(t, "capture-pane", "-p", "-J", "-t", term.name)) {
		if line = strings.Trim(line, " \n─▀▄│┃╭╮╰╯"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (term terminal) awaitText(t *testing.T, text string) {
	t.Helper()
	await(t, patience, "the terminal shows "+text, func() (string, bool) {
		screen := term.screen(t)
		return screen, strings.Contains(screen, text)
	})
}

// press takes tmux's names of keys.
func (term terminal) press(t *testing.T, keys ...string) {
	t.Helper()
	for _, key := range keys {
		time.Sleep(keyPause)
		term.world.tmux(t, "send-keys", "-t", term.name, key)
	}
}

// dialog is a question of a tool's, and the keys with which its person answers.
type dialog struct {
	text string
	keys []string
}

func (term terminal) answer(t *testing.T, question dialog) {
	t.Helper()
	term.awaitText(t, question.text)
	term.press(t, question.keys...)
}

func (term terminal) enter(t *testing.T, line string) {
	t.Helper()
	term.world.tmux(t, "send-keys", "-t", term.name, "-l", line)
	term.awaitText(t, line)
	term.press(t, "Enter")
}

// status is "" until the program has exited.
func (term terminal) status() string {
	text, _ := os.ReadFile(term.statusFile)
	return strings.TrimSpace(string(text))
}

// awaitSuccess waits for the program to exit.
func (term terminal) awaitSuccess(t *testing.T) {
	t.Helper()
	await(t, patience, "the program exits", func() (string, bool) { return term.screen(t), term.status() != "" })
	if status := term.status(); status != "0" {
		t.Fatalf("the program ended with %s:\n%s", status, term.screen(t))
	}
}
