//go:build clients

package clients_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// deliveryTime is ample for a message to reach the daemon, which nothing shows from outside.
const deliveryTime = 500 * time.Millisecond

// askForMore has the model call the one tool that is not approved, and waits for the question about it.
func (s *session) askForMore(t *testing.T) {
	t.Helper()
	s.pending.answer <- s.call(aitool.MoreTool, J{"tool": "mesh_sprint_create"})
	s.terminal.awaitText(t, s.permission.text)
	s.awaitState(t, "waiting")
	s.awaitItem(t, "waiting")
}

func (w *world) showStates(t *testing.T, s *session) {
	s.start(t)
	Lacks(t, s.prompt(t, "Look around"), aitool.NudgeText)
	s.participant = s.awaitNewName(t)
	s.awaitState(t, "working")
	record := w.record(t, s.participant)
	Equal(t, record.Get("repository").Str, "shop")
	Equal(t, record.Get("branch").Str, s.id)
	Has(t, record.Raw, s.name)

	s.askForMore(t)
	s.terminal.press(t, s.permission.keys...)
	Has(t, s.awaitRequest(t), "capacityPoints")
	// What the model says of its session counts for nothing.
	text := "Hello from " + s.id
	s.use(t, "tzmesh_send", J{"to": w.recipient.Handle, "text": text, aitool.SessionArgument: "another"})
	Has(t, w.received(t, text), strconv.Quote(s.handle()))
	s.finish(t)
	Has(t, Browser{T: t, Visitor: w.browser}.Open("/me").Body, s.participant)
}

// received is the JSON of a message that the recipient has been sent.
func (w *world) received(t *testing.T, text string) string {
	t.Helper()
	recipient := w.recipient
	recipient.T = t
	return recipient.OK("read", nil).Get(`messages.#(text=="` + text + `")`).Raw
}

// beginTicket has a session begin a new ticket on a file, in a turn that is under way.
func (w *world) beginTicket(t *testing.T, s *session, file string) (key string) {
	t.Helper()
	key = w.owner(t).OK("POST /api/mesh/ticket", Ticket(J{"title": "Change " + file})).Get("data.key").Str
	s.use(t, "mesh_ticket_begin", J{"ticketId": key, "files": []string{file}, "acknowledgeCriteria": true}, key)
	return key
}

// hear has an idle session learn of a message by the nudge alone, and read it.
func (s *session) hear(t *testing.T, wakes bool, message string) {
	t.Helper()
	if !wakes {
		time.Sleep(deliveryTime)
		s.terminal.enter(t, "Look again")
	}
	s.readAfterNudge(t, s.awaitRequest(t), message)
}

func (s *session) readAfterNudge(t *testing.T, news, message string) {
	t.Helper()
	Has(t, news, aitool.NudgeText)
	Lacks(t, s.pending.body, message)
	Has(t, s.pending.body, s.systemPrompt)
	s.use(t, "tzmesh_read", J{}, message)
}

func (w *world) contend(t *testing.T, holder, asker *session) {
	file := "cart_" + holder.id + ".go"
	holder.prompt(t, "Begin a ticket")
	ticket := w.beginTicket(t, holder, file)
	holder.do(t, holder.write(holder.file(file)))
	Equal(t, holder.has(file), true)
	holder.finish(t)

	asker.prompt(t, "Change "+file)
	Has(t, asker.do(t, asker.write(asker.file(file))), file+" is claimed by "+holder.handle(), ticket, "tzmesh_send")
	Has(t, asker.do(t, asker.shell("echo new > "+file)), file+" is claimed by "+holder.handle())
	Equal(t, asker.has(file), false)
	question, answer := "May I have "+file+" now", "You may have "+file+" now"
	asker.use(t, "tzmesh_send", J{"to": holder.handle(), "text": question})
	asker.finish(t)

	holder.hear(t, holder.wakes, question)
	holder.use(t, "mesh_ledger_add", J{"type": "TESTED", "content": "go test ./...", "result": "passed"})
	holder.use(t, "mesh_handoff", J{"moduleName": "cart", "summary": "The cart retries."})
	holder.use(t, "tzmesh_send", J{"to": asker.handle(), "text": answer})
	holder.finish(t)

	asker.hear(t, asker.wakes, answer)
	Lacks(t, asker.do(t, asker.write(asker.file(file))), "is claimed")
	Equal(t, asker.has(file), true)
	asker.finish(t)
}

func (w *world) tellBusy(t *testing.T, s *session) {
	const message = "Mind the rounding"
	Lacks(t, s.prompt(t, "Keep busy"), aitool.NudgeText)
	w.owner(t).Say(s.handle(), message)
	time.Sleep(deliveryTime)
	s.readAfterNudge(t, s.do(t, s.write(s.file("busy.txt"))), message)
	s.finish(t)
}

func (w *world) tellAtTurnsEnd(t *testing.T, s *session) {
	const message = "One more thing"
	s.prompt(t, "Sum up")
	w.owner(t).Say(s.handle(), message)
	time.Sleep(deliveryTime)
	s.endTurn()
	s.readAfterNudge(t, s.awaitRequest(t), message)
	s.finish(t)
}

// delegate answers the requests of a parent and its sub-agent, which some tools run side by side, until both are done.
func (w *world) delegate(t *testing.T, s *session) {
	const prompt, task = "Get some help", "Say hello"
	s.prompt(t, prompt)
	s.pending.answer <- s.delegation(task)
	text := "Hello from a sub-agent of " + s.id
	for sent, answered := false, false; !answered; {
		s.awaitRequest(t)
		switch {
		case strings.Contains(s.pending.body, prompt):
			s.endTurn()
		case !sent:
			s.pending.answer <- s.call("tzmesh_send", J{"to": w.recipient.Handle, "text": text})
			sent = true
		default:
			answered = true
			s.endTurn()
		}
	}
	Has(t, w.received(t, text), strconv.Quote(s.handle()))
	await(t, patience, "both have ended their turns", func() (string, bool) {
		select {
		case s.pending = <-s.model.requests:
			s.endTurn()
			return s.pending.news, false
		case <-time.After(3 * time.Second):
			record := w.record(t, s.participant)
			return record.Raw, record.Get("state").Str == "idle"
		}
	})
}

// interrupt presses Esc in mid-turn, at which some tools fire no hook.
func (w *world) interrupt(t *testing.T, s *session) {
	const message = "Are you still there"
	s.prompt(t, "Take your time")
	s.do(t, s.write(s.file("slow.txt")))
	s.terminal.press(t, s.interruptKeys...)
	time.Sleep(keyPause)
	await(t, patience, "wakeable is as the tool is", func() (string, bool) {
		record := w.record(t, s.participant)
		return record.Raw, record.Get("wakeable").Bool() == s.wakesAfterEsc
	})
	w.owner(t).Say(s.handle(), message)
	s.hear(t, s.wakesAfterEsc, message)
	s.finish(t)
}

func (s *session) ownFile() string { return "own_" + s.id + ".go" }

func (w *world) claimOwnFile(t *testing.T, s *session) {
	s.prompt(t, "Begin another ticket")
	s.ticket = w.beginTicket(t, s, s.ownFile())
	Has(t, w.owner(t).OK("GET /api/mesh/claim", nil).Raw, s.ownFile())
	s.finish(t)
}

var noteID = regexp.MustCompile(`(?s)fromPeople.*?"id\\?":\s*(\d+)`)

func (w *world) hearLead(t *testing.T, s *session) {
	const comment = "Stop work on the cart"
	w.owner(t).OK("POST /api/mesh/comment", J{"ticketId": s.ticket, "text": comment})
	if !s.wakes {
		time.Sleep(deliveryTime)
		s.terminal.enter(t, "Look once more")
	}
	Has(t, s.awaitRequest(t), aitool.NotesNudgeText)
	Lacks(t, s.pending.body, comment)
	s.use(t, "mesh_status", J{}, comment, "fromPeople")
	id, err := strconv.Atoi(noteID.FindStringSubmatch(s.pending.news)[1])
	Check(t, err)
	s.use(t, "mesh_status", J{"seen": []int{id}})
	Lacks(t, s.pending.news, "fromPeople")
	s.finish(t)
}

func (w *world) runHeadless(t *testing.T, s *session) {
	run := s.open(t, s.id+"-headless", slices.Concat(s.headless, []string{"Work alone"})...)
	s.awaitRequest(t)
	name := s.awaitNewName(t)
	w.awaitState(t, name, "working", false)
	Has(t, s.do(t, s.write(s.file(s.ownFile()))), "is claimed by "+s.handle())
	if s.takesApprovals {
		// With nobody to ask, a tool refuses the call. Some then end the turn themselves.
		s.pending.answer <- s.guardedShell("sh -c 'echo > headless.txt'")
		await(t, patience, "the run goes on or ends", func() (string, bool) {
			select {
			case s.pending = <-s.model.requests:
				s.endTurn()
				return "", true
			default:
				return run.screen(t), run.status() != ""
			}
		})
	} else {
		s.endTurn()
	}
	run.awaitSuccess(t)
	Equal(t, s.has("headless.txt"), false)
	w.awaitState(t, name, "ended", false)
}

func (w *world) workOffline(t *testing.T, s *session) {
	others := slices.DeleteFunc(slices.Clone(w.sessions), func(other *session) bool { return other == s })
	claimed := others[0].ownFile()
	s.prompt(t, "Carry on")
	Lacks(t, s.do(t, s.write(s.file(claimed))), "is claimed")
	Equal(t, s.has(claimed), true)
	Has(t, s.do(t, s.call("mesh_status", J{})), "Carry on with your work")
	s.endTurn()
}

func (w *world) comeBack(t *testing.T, s *session) {
	const message = "The server is back"
	s.awaitState(t, "idle")
	w.owner(t).Say(s.handle(), message)
	s.hear(t, s.wakes, message)
	s.finish(t)
}

// clear begins a new session in the same process, with the same MCP server.
func (w *world) clear(t *testing.T, s *session) {
	const text = "Hello after clearing"
	former := w.record(t, s.participant).Get("id").Str
	s.terminal.enter(t, "/clear")
	await(t, patience, "the former session ends", func() (string, bool) {
		ended := w.owner(t).OK("participants", J{"state": "ended"}).Raw
		return ended, strings.Contains(ended, former)
	})
	s.prompt(t, "Start afresh")
	s.use(t, "tzmesh_send", J{"to": w.recipient.Handle, "text": text})
	s.participant = s.awaitNewName(t)
	Has(t, w.received(t, text), w.record(t, s.participant).Get("id").Str)
	Lacks(t, w.received(t, text), former)
	s.endTurn()
	s.awaitState(t, "idle")
}

func (w *world) end(t *testing.T, s *session) {
	s.awaitState(t, "ended")
	Lacks(t, w.owner(t).OK("GET /api/mesh/claim", nil).Raw, s.ownFile())
}
