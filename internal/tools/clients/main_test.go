//go:build clients

// Package clients_test runs the real AI tools in terminals, against a real server and a scripted model. `make clients` runs it.
package clients_test

import (
	"fmt"
	"net"
	"os"
	"testing"
	"time"
)

// patience is long because the tools are slow to start side by side.
const patience = time.Minute

func TestMain(m *testing.M) {
	if err := checkIsolation(); err != nil {
		fmt.Fprintln(os.Stderr, "Run this with `make clients`:", err)
		os.Exit(1)
	}
	m.Run()
}

// checkIsolation keeps the tools from running where they could reach anything, or outlive the test.
func checkIsolation() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the network %s is in reach", found.Name)
		}
	}
	if parent := os.Getppid(); parent != 1 {
		return fmt.Errorf("its parent is process %d, and not the first of a namespace", parent)
	}
	return nil
}

// TestClients is one story, since each step needs the sessions as the last has left them.
func TestClients(t *testing.T) {
	w := newWorld(t)
	step := func(name string, run func(*testing.T)) {
		if !t.Run(name, run) {
			w.logState(t)
			t.FailNow()
		}
	}
	forEachTool := func(name string, run func(*testing.T, *session)) {
		step(name, func(t *testing.T) {
			for _, s := range w.sessions {
				t.Run(s.id, func(t *testing.T) {
					t.Parallel()
					run(t, s)
				})
			}
		})
	}

	step("connect installs a plugin in each tool", w.connect)
	forEachTool("a session appears, works, waits for its person and is idle", w.showStates)
	for _, s := range w.sessions[:2] {
		step(s.id+" stops waiting at Esc", func(t *testing.T) { w.escapePrompt(t, s) })
	}
	step("doctor finds nothing wrong, even after connecting again with approvals", w.connectAgain)
	forEachTool("a prompt is allowed, denied, answered in the terminal first, and escaped", w.answerPrompts)
	for i, holder := range w.sessions {
		asker := w.sessions[(i+1)%len(w.sessions)]
		step(fmt.Sprintf("%s asks %s for a file", asker.id, holder.id), func(t *testing.T) { w.contend(t, holder, asker) })
	}
	forEachTool("a busy session hears after its tool call", w.tellBusy)
	forEachTool("a session hears of a message that came during its last words", w.tellAtTurnsEnd)
	forEachTool("a sub-agent is its parent's session", w.delegate)
	forEachTool("an interrupted session is wakeable only if it wakes", w.interrupt)
	forEachTool("a stopped session is refused any tool", w.stop)
	step("claude is still stopped after /clear", func(t *testing.T) { w.clearWhileStopped(t, w.sessions[0]) })
	forEachTool("a session claims a file", w.claimOwnFile)
	forEachTool("a lead's comment reaches an idle session", w.hearLead)
	forEachTool("a headless run is another session, and ends", w.runHeadless)
	step("the server stops", w.stopServer)
	forEachTool("a tool carries on without it", w.workOffline)
	step("the server starts", func(*testing.T) { w.startServer(t) })
	forEachTool("a session comes back", w.comeBack)
	step("claude is another session after /clear", func(t *testing.T) { w.clear(t, w.sessions[0]) })
	forEachTool("a tool quits", func(t *testing.T, s *session) { s.quit(t) })
	// These need no session, and fill the minute for which Codex keeps one.
	t.Run("the conformance suite passes", w.runConformance)
	t.Run("the inspector finds nothing", w.runInspector)
	t.Run("the plugin's tools take under 3000 tokens", w.countTokens)
	forEachTool("a session ends, and its claims go", w.end)
	step("disconnect leaves nothing", w.disconnect)
}

// await polls for a condition. It returns what the condition last saw, for the failure's message.
func await(t *testing.T, limit time.Duration, what string, holds func() (seen string, ok bool)) {
	t.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(100 * time.Millisecond) {
		seen, ok := holds()
		if ok {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s. Last seen:\n%s", what, seen)
		}
	}
}
