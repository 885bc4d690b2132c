//go:build clients

package clients_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// session is a tool in a terminal, in a clone of its own whose branch is named for it. The test plays both its person and its model.
type session struct {
	tool
	world    *world
	model    *model
	folder   string
	terminal terminal
	// pending is the request that the model has yet to answer.
	pending request
	// participant is its name at the server, and ticket the key of the one that holds its own file.
	participant, ticket string
}

func (w *world) newSession(t *testing.T, tool tool) *session {
	s := &session{tool: tool, world: w, model: newModel(t, tool.api), folder: filepath.Join(w.home, "shop-"+tool.id)}
	w.link(t, tool.id, filepath.Join(w.modules, tool.program))
	for path, text := range tool.settings {
		writeFile(t, filepath.Join(w.home, path), strings.ReplaceAll(text, "MODEL/", s.model.url+"/"))
	}
	for _, variable := range tool.env {
		w.env = append(w.env, strings.ReplaceAll(variable, "=MODEL", "="+s.model.url))
	}
	w.run(t, "git", "init", "--initial-branch", tool.id, s.folder)
	w.run(t, "git", "-C", s.folder, "remote", "add", "origin", repository)
	return s
}

func (s *session) handle() string { return "acme/" + s.participant }

// awaitNewName finds another session at work on its branch. Ended ones keep their names for a while, such as the one that
// Gemini CLI opens before it restarts in a folder that it has just been told to trust.
func (s *session) awaitNewName(t *testing.T) (name string) {
	t.Helper()
	await(t, patience, "a new session works on the branch "+s.id, func() (string, bool) {
		working := s.world.owner(t).OK("participants", J{"state": "working"}).Get("participants")
		name = working.Get(`#(branch=="` + s.id + `")#|#(name!="` + s.participant + `").name`).Str
		return working.Raw, name != ""
	})
	Has(t, name, "shop-"+s.id)
	return name
}

func (s *session) open(t *testing.T, name string, args ...string) terminal {
	return s.world.openTerminal(t, name, s.folder, slices.Concat([]string{s.world.path("bin/" + s.id)}, args)...)
}

func (s *session) start(t *testing.T) {
	s.terminal = s.open(t, s.id, s.interactive...)
	for _, question := range s.firstStart {
		s.terminal.answer(t, question)
	}
	s.terminal.awaitText(t, s.ready)
	time.Sleep(keyPause)
}

func (s *session) quit(t *testing.T) {
	s.terminal.enter(t, s.quitCommand)
	s.terminal.awaitSuccess(t)
}

func (s *session) awaitState(t *testing.T, state string) {
	t.Helper()
	s.world.awaitState(t, s.participant, state, s.wakes && state != "ended")
}

// awaitRequest returns what the tool has added for the model to read.
func (s *session) awaitRequest(t *testing.T) string {
	t.Helper()
	select {
	case s.pending = <-s.model.requests:
	case <-time.After(patience):
		t.Fatalf("%s asked its model nothing", s.id)
	}
	return s.pending.news
}

func (s *session) prompt(t *testing.T, text string) string {
	t.Helper()
	s.terminal.enter(t, text)
	return s.awaitRequest(t)
}

// do has the model call a tool, and returns what comes back.
func (s *session) do(t *testing.T, call move) string {
	t.Helper()
	s.pending.answer <- call
	return s.awaitRequest(t)
}

// use calls one of Meshdeck's tools, whose answer must be no refusal and hold every part.
func (s *session) use(t *testing.T, name string, arguments J, parts ...string) {
	t.Helper()
	result := s.do(t, s.call(name, arguments))
	Has(t, result, parts...)
	Lacks(t, result, `"error"`)
	if t.Failed() {
		t.FailNow()
	}
}

func (s *session) endTurn() { s.pending.answer <- move{} }

// finish ends the turn, and waits until the server knows.
func (s *session) finish(t *testing.T) {
	t.Helper()
	s.awaitState(t, "working")
	s.endTurn()
	s.awaitState(t, "idle")
}

func (s *session) file(name string) string { return filepath.Join(s.folder, name) }

func (s *session) has(name string) bool {
	_, err := os.Stat(s.file(name))
	return err == nil
}
