//go:build clients

package clients_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// awaitItem waits until a session's only item for a prompt is of a kind, or with "" until it has none.
func (s *session) awaitItem(t *testing.T, kind string) (item gjson.Result) {
	t.Helper()
	await(t, patience, s.id+" has an item of the kind "+kind, func() (string, bool) {
		all := s.world.owner(t).OK("inbox", J{"limit": 200}).Get("items")
		own := all.Get(`#(from=="` + s.handle() + `")#|#(kind=="waiting")#`).Array()
		own = append(own, all.Get(`#(from=="`+s.handle()+`")#|#(kind=="approval")#`).Array()...)
		if len(own) != 1 {
			return all.Raw, len(own) == 0 && kind == ""
		}
		item = own[0]
		return all.Raw, item.Get("kind").Str == kind
	})
	return item
}

// offer is an approval's page, as it was loaded.
type offer struct {
	browser     Browser
	allow, deny Form
}

// askToRun has the model run a command that needs permission. The terminal and the inbox must both ask.
func (s *session) askToRun(t *testing.T, script string) offer {
	t.Helper()
	command := "sh -c '" + script + "'"
	s.pending.answer <- s.guardedShell(command)
	s.terminal.awaitText(t, s.shellPermission.text)
	id := s.awaitItem(t, "approval").Get("id").Str
	item := s.world.owner(t).OK("inbox", J{"item": id}).Get("items.0")
	Equal(t, item.Get("text").Str, command)
	Equal(t, item.Get("folder").Str, s.folder)

	o := offer{browser: Browser{T: t, Visitor: s.world.browser}}
	page := o.browser.Open(Href(o.browser.Open("/me/agents/"+item.Get("participant").Str), "Allow or deny"))
	for _, form := range Forms(page) {
		switch {
		case strings.HasSuffix(form.Action, "what=allow"):
			o.allow = form
		case strings.HasSuffix(form.Action, "what=deny"):
			o.deny = form
		}
	}
	return o
}

// reasonField is the deny form's one control that takes text.
func (o offer) reasonField() string {
	for name, kind := range o.deny.Controls {
		if kind == "textarea" || kind == "text" {
			return name
		}
	}
	return ""
}

func (w *world) answerPrompts(t *testing.T, s *session) {
	s.prompt(t, "Run some commands")
	if !s.takesApprovals {
		s.pending.answer <- s.guardedShell("sh -c 'echo > terminal.txt'")
		s.terminal.awaitText(t, s.shellPermission.text)
		s.awaitItem(t, "waiting")
		s.terminal.press(t, s.shellPermission.keys...)
		s.awaitRequest(t)
		Equal(t, s.has("terminal.txt"), true)
		s.awaitItem(t, "")
		s.finish(t)
		return
	}

	allowed := s.askToRun(t, "echo > allowed.txt")
	Equal(t, s.has("allowed.txt"), false)
	allowed.browser.Press(allowed.allow)
	s.awaitRequest(t)
	Equal(t, s.has("allowed.txt"), true)

	denied := s.askToRun(t, "echo > denied.txt")
	denied.browser.Press(denied.deny.With(denied.reasonField(), "Use the staging copy"))
	Has(t, s.awaitRequest(t), "Use the staging copy")
	Equal(t, s.has("denied.txt"), false)

	// The item goes while the command still runs.
	late := s.askToRun(t, "until test -e go.txt; do sleep 0.1; done; echo > terminal.txt")
	s.terminal.press(t, s.shellPermission.keys...)
	s.awaitItem(t, "")
	Has(t, late.browser.Press(late.deny).Body, "too late")
	writeFile(t, s.file("go.txt"), "")
	s.awaitRequest(t)
	Equal(t, s.has("terminal.txt"), true)

	escaped := s.askToRun(t, "echo > escaped.txt")
	s.terminal.press(t, "Escape")
	s.awaitItem(t, "")
	Has(t, escaped.browser.Press(escaped.allow).Body, "too late")
	time.Sleep(deliveryTime)
	Equal(t, s.has("escaped.txt"), false)
	s.prompt(t, "Leave it there")
	s.finish(t)
}

// escapePrompt leaves a prompt with approvals off. Of that, only Claude Code's transcript tells.
func (w *world) escapePrompt(t *testing.T, s *session) {
	s.prompt(t, "Try a command")
	s.pending.answer <- s.guardedShell("sh -c 'echo > escaped.txt'")
	s.terminal.awaitText(t, s.shellPermission.text)
	s.awaitItem(t, "waiting")
	s.terminal.press(t, "Escape")
	s.awaitItem(t, "")
	s.prompt(t, "Never mind")
	s.finish(t)
}
