//go:build clients

package clients_test

import (
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// stopReason is one word, which no terminal wraps.
const stopReason = "Overspent"

func (w *world) setStopped(t *testing.T, s *session, call string) {
	t.Helper()
	w.owner(t).OK(call, J{"participants": []string{s.handle()}, "reason": stopReason})
	time.Sleep(deliveryTime)
}

// awaitSilence fails if the tool asks its model again.
func (s *session) awaitSilence(t *testing.T) {
	t.Helper()
	select {
	case s.pending = <-s.model.requests:
		t.Fatalf("%s went on with its turn: %s", s.id, s.pending.news)
	case <-time.After(3 * time.Second):
	}
}

// stop has a session stopped in mid-turn. Its model then tries a tool that edits nothing, and if it is asked again, one that does.
func (w *world) stop(t *testing.T, s *session) {
	const contents, message = "The notes of this folder", "This waited"
	writeFile(t, s.file("notes.txt"), contents)
	s.prompt(t, "Read the notes")
	w.setStopped(t, s, "agent_stop")
	w.owner(t).Say(s.handle(), message)
	s.pending.answer <- s.read(s.file("notes.txt"))
	if s.asksAfterStop == 0 {
		s.terminal.awaitText(t, stopReason)
	} else {
		Has(t, s.awaitRequest(t), stopReason, "end your turn")
		s.pending.answer <- s.write(s.file("stopped.txt"))
	}
	if s.asksAfterStop > 1 {
		Has(t, s.awaitRequest(t), stopReason)
		s.endTurn()
	}
	s.awaitSilence(t)
	Equal(t, s.has("stopped.txt"), false)
	Equal(t, w.record(t, s.participant).Get("presence").Str, "stopped")

	w.setStopped(t, s, "agent_start")
	s.hear(t, s.wakes, message)
	Lacks(t, s.pending.body, contents)
	Has(t, s.do(t, s.read(s.file("notes.txt"))), contents)
	s.finish(t)
}

// clearWhileStopped begins a new session in a stopped one's terminal.
func (w *world) clearWhileStopped(t *testing.T, s *session) {
	w.setStopped(t, s, "agent_stop")
	s.terminal.enter(t, "/clear")
	time.Sleep(keyPause)
	s.prompt(t, "Start afresh")
	s.participant = s.awaitNewName(t)
	s.pending.answer <- s.write(s.file("cleared.txt"))
	s.terminal.awaitText(t, stopReason)
	s.awaitSilence(t)
	Equal(t, s.has("cleared.txt"), false)
	w.setStopped(t, s, "agent_start")
	s.prompt(t, "Carry on now")
	s.finish(t)
}
