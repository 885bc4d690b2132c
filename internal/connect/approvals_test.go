package connect_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/connect"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// askingSession is at work on a machine that has approvals on.
func (o *office) askingSession() terminal {
	laptop := o.laptop(o.owner)
	Check(o.T, machine.SettingsFile.Write(laptop.dir, machine.Settings{ApprovalsAt: o.Origin}))
	session := laptop.open("claude", "one", o.T.TempDir())
	session.event(aitool.Working)
	Eventually(o.T, "it is connected", func() bool { return o.owner.OK("activity", nil).Get("session_states.working").Int() == 1 })
	return session
}

// decide is a hook that waits for the answer about a command, until ctx ends.
func (s terminal) decide(ctx context.Context, command string) <-chan aitool.Answer {
	event := s.base
	event.Kind, event.Call = aitool.Deciding, command
	event.Request = &messaging.ToolCall{Tool: "Bash", Text: command, Folder: event.Folder}
	return Later(func() aitool.Answer {
		reply, _ := daemon.Ask(ctx, s.dir, daemon.Request{Event: &event})
		return reply.Answer
	})
}

// awaitApproval returns the id of the pending approval for a command.
func (o *office) awaitApproval(command string) (id string) {
	o.T.Helper()
	Eventually(o.T, "the inbox asks about "+command, func() bool {
		const pending = `SELECT coalesce(max(id), '') FROM approvals WHERE text = $1`
		Check(o.T, o.DB.Messaging.QueryRow(o.T.Context(), pending, command).Scan(&id))
		return id != ""
	})
	return id
}

func (o *office) awaitInbox(kinds string) {
	o.T.Helper()
	Eventually(o.T, "the inbox holds "+kinds, func() bool { return o.owner.OK("inbox", nil).Get("items.#.kind").Raw == kinds })
}

func TestEachAnswerGoesToItsOwnPrompt(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	session, browser := o.askingSession(), o.InBrowser(o.owner)
	for _, commands := range [][]string{{"make", "dropdb shop"}, {"dropdb shop", "make"}} {
		answers, ids := map[string]<-chan aitool.Answer{}, map[string]string{}
		for _, command := range commands {
			answers[command] = session.decide(t.Context(), command)
			ids[command] = o.awaitApproval(command)
		}
		// Another call's end answers neither.
		session.event(aitool.Working)

		browser.OK("approval_answer", J{"approval": ids["make"], "decision": "allow"})
		Equal(t, Receive(t, answers["make"]), aitool.Answer{Decision: messaging.Allow})
		o.awaitInbox(`["approval"]`)
		Equal(t, len(answers["dropdb shop"]), 0)
		browser.OK("approval_answer", J{"approval": ids["dropdb shop"], "decision": "deny", "reason": "No."})
		Equal(t, Receive(t, answers["dropdb shop"]), aitool.Answer{Decision: messaging.Deny, Reason: "No."})
		Eventually(t, "both have ended", func() bool { return o.Count(`SELECT count(*) FROM messaging.approvals WHERE open`) == 0 })
		o.awaitInbox(`[]`)
	}
}

func TestASessionWorksAgainAfterOnePromptIsAnsweredInEachPlace(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	session := o.askingSession()
	older := session.decide(t.Context(), "make")
	olderID := o.awaitApproval("make")
	newer := session.decide(t.Context(), "make test")
	o.awaitApproval("make test")

	ended := session.base
	ended.Kind, ended.Call = aitool.Working, "make test"
	session.ask(ended)
	Equal(t, Receive(t, newer), aitool.Answer{})
	o.InBrowser(o.owner).OK("approval_answer", J{"approval": olderID, "decision": "allow"})
	Equal(t, Receive(t, older), aitool.Answer{Decision: messaging.Allow})
	Eventually(t, "it works", func() bool { return o.owner.OK("activity", nil).Get("session_states.working").Int() == 1 })
	o.awaitInbox(`[]`)
}

func TestAPromptThatEndsOnTheMachineLeavesTheInbox(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	session, browser := o.askingSession(), o.InBrowser(o.owner)
	transcript := filepath.Join(t.TempDir(), "transcript")
	for _, c := range []struct {
		name string
		end  func(event aitool.Event, endHook func())
	}{
		{"the tool ends the hook", func(_ aitool.Event, endHook func()) { endHook() }},
		{"the call ends", func(event aitool.Event, _ func()) { event.Kind = aitool.Working; session.ask(event) }},
		{"the transcript tells", func(event aitool.Event, _ func()) {
			event.Kind, event.Transcript = aitool.Asking, transcript
			session.ask(event)
			message := J{"content": []J{{"text": "[Request interrupted by user]"}}}
			row, err := json.Marshal(J{"type": "user", "timestamp": time.Now(), "message": message})
			Check(t, err)
			Check(t, os.WriteFile(transcript, append(row, '\n'), 0o600))
		}},
		{"the turn ends", func(aitool.Event, func()) { session.event(aitool.Idle) }},
		{"the session ends", func(aitool.Event, func()) { session.event(aitool.Closed) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := &office{World: o.For(t), owner: o.owner.For(t)}
			hook, endHook := context.WithCancel(t.Context())
			defer endHook()
			answer, event := session.decide(hook, c.name), session.base
			id := o.awaitApproval(c.name)
			event.Call = c.name
			c.end(event, endHook)
			Equal(t, Receive(t, answer), aitool.Answer{})
			o.awaitInbox(`[]`)
			browser.For(t).Refused("too_late", "approval_answer", J{"approval": id, "decision": "allow"})
		})
	}
}

func TestAnOutageOrARestartAllowsNothing(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	session, browser := o.askingSession(), o.InBrowser(o.owner)
	answer := session.decide(t.Context(), "make")
	lost := o.awaitApproval("make")
	o.network.setDown(true)
	o.SQL(`DELETE FROM messaging.waits`)
	o.network.setDown(false)
	again := o.awaitApproval("make")
	browser.Refused("too_late", "approval_answer", J{"approval": lost, "decision": "allow"})
	Equal(t, len(answer), 0)

	session.stop()
	Equal(t, Receive(t, answer), aitool.Answer{})
	browser.Refused("too_late", "approval_answer", J{"approval": again, "decision": "allow"})
	session.start()
	o.awaitInbox(`["waiting"]`)
}

func TestAMalformedAnswerAllowsNothing(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{
		"no JSON":             `allow`,
		"another approval's":  `{"id": "ap_other", "decision": "allow"}`,
		"an unknown decision": `{"id": "ap_1", "decision": "always"}`,
		"one that has ended":  `{"id": "ap_1", "decision": "allow", "ended": true}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var waits atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				answer := map[string]string{"session_report": `{"id": "p_1", "handle": "acme/one"}`, "approval_ask": `{"id": "ap_1"}`}
				if r.URL.Path == messaging.AwaitApproval.Path {
					waits.Add(1)
					answer["approval_wait"] = body
				}
				_, _ = io.WriteString(w, answer[filepath.Base(r.URL.Path)])
			}))
			t.Cleanup(server.Close)
			l := &laptop{t: t, dir: machine.Dir(shortTempDir(t))}
			Check(t, l.dir.Replace(machine.SignIn{Server: server.URL, Token: &oauth2.Token{AccessToken: "made-up"}}))
			Check(t, machine.SettingsFile.Write(l.dir, machine.Settings{ApprovalsAt: server.URL}))
			l.start()
			answer := l.open("claude", "one", t.TempDir()).decide(t.Context(), "make")
			Eventually(t, "it asks again", func() bool { return waits.Load() > 1 })
			Equal(t, len(answer), 0)
		})
	}
}

func TestNoCommandLeavesTheMachineUntilApprovalsAreOn(t *testing.T) {
	o := newOffice(t)
	browser, folder := o.SignIn(o.owner), clone(t, shopRemote)
	h := newHome(t)
	t.Cleanup(func() {
		_ = os.Remove(machine.SignInFile.Path(h.dir))
		daemon.Stop(context.Background(), h.dir)
	})
	request := func(command string) J {
		return J{
			"session_id": "one", "cwd": folder, "hook_event_name": "PermissionRequest",
			"tool_name": "Bash", "tool_input": J{"command": command},
		}
	}
	said, err := h.connect(browser, o.Origin, "allow")
	Check(t, err)
	Has(t, said, "It gets no prompt, transcript, command or file.")
	connectAgain := func(approvals *bool) string {
		command, out := h.command()
		Check(t, command.Connect(t.Context(), connect.Options{Yes: true, Approvals: approvals}))
		Check(t, command.Doctor(t.Context()))
		return out.String()
	}
	checkOff := func() {
		Eventually(t, "the session waits", func() bool {
			h.hook("hook", request("private command"))
			return o.owner.OK("inbox", nil).Get("items.#.kind").Raw == `["waiting"]`
		})
		Equal(t, h.hook("listen", request("private command")).stdout.Raw, "")
		// Nor does the daemon pass on one from a hook that has not looked at the setting.
		session := terminal{laptop: &laptop{t: t, dir: h.dir}, base: aitool.Event{Tool: "claude", Session: "one", Folder: folder}}
		Equal(t, Receive(t, session.decide(t.Context(), "private command")), aitool.Answer{})
		Lacks(t, o.network.allSent(), "private command", "approval_ask", folder)
	}
	checkOff()

	Has(t, connectAgain(new(true)), "whole command or input", "Approvals are on: ")
	Has(t, connectAgain(nil), "Approvals are on: ")
	Has(t, connectAgain(new(false)), "Approvals are off: ")
	checkOff()

	Check(t, machine.SettingsFile.Write(h.dir, machine.Settings{ApprovalsAt: "https://former.example"}))
	checkOff()
	Check(t, machine.SettingsFile.Write(h.dir, machine.Settings{ApprovalsAt: o.Origin}))
	hook := Later(func() hookEnd { return h.hook("listen", request("make release")) })
	id := o.awaitApproval("make release")
	page := browser.Open("/me/agents/" + o.record("shop-main").Get("id").Str)
	Equal(t, Href(page, "Allow or deny"), "/me/inbox/approval-"+id)
	o.InBrowser(o.owner).OK("approval_answer", J{"approval": id, "decision": "allow"})
	Equal(t, Receive(t, hook).stdout.Get("hookSpecificOutput.decision").Raw, `{"behavior":"allow"}`)
}
