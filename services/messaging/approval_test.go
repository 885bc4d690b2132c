package messaging_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const dropTable = "psql -c 'DROP TABLE invoices'\n\t&& echo gone "

// prompt is a connected session that waits for its person.
type prompt struct {
	*World
	owner, browser, machine Caller
	session                 gjson.Result
	socket                  *websocket.Conn
}

func newPrompt(t *testing.T) *prompt {
	w := Start(t)
	owner := w.Account("acme")
	p := &prompt{World: w, owner: owner, browser: w.InBrowser(owner), machine: w.Machine(owner)}
	p.session = p.machine.Report("a", "waiting")
	p.socket = w.Listen(p.session)
	return p
}

func (p *prompt) kinds() []string { return textsOf(p.owner.OK("inbox", nil).Get("items.#.kind")) }
func (p *prompt) ask() string     { return p.machine.AskApproval(p.session, dropTable) }

// outcome is what the machine learns of an approval.
func (p *prompt) outcome(id string) string {
	return p.machine.OK("approval_wait", J{"approval": id}).Get("[decision,reason,ended]").Raw
}

func allow(id string) J { return J{"approval": id, "decision": "allow"} }

func TestASessionAtAPromptIsInTheInboxWhileItIsConnected(t *testing.T) {
	p := newPrompt(t)
	item := p.owner.OK("inbox", nil).Get("items.0")
	Equal(t, item.Get("[kind,urgent,from,place,title]").Raw, `["waiting",true,"acme/shop-main","shop · main","Claude Code"]`)
	Equal(t, item.Get("participant").Str, p.session.Get("id").Str)
	Equal(t, p.Count(`SELECT count(*) FROM common.inbox_items WHERE alert_due > at + interval '25 seconds'`), 1)

	// A read has the machine open another socket, which is no news.
	p.owner.OK("inbox_set", J{"items": []string{item.Get("id").Str}, "state": "done"})
	second := p.Listen(p.session)
	p.machine.Report("a", "waiting", J{"branch": "fix"})
	Equal(t, p.kinds(), nil)
	p.machine.Report("a", "working")
	p.machine.Report("a", "waiting")
	Equal(t, p.kinds(), []string{"waiting"})

	Check(t, second.CloseNow())
	Check(t, p.socket.CloseNow())
	Eventually(t, "both close", func() bool { return p.Count(`SELECT count(*) FROM messaging.waits WHERE NOT closed`) == 0 })
	p.SQL(`DELETE FROM messaging.waits`)
	Equal(t, p.kinds(), nil)
	p.Listen(p.session)
	Equal(t, p.kinds(), []string{"waiting"})
	p.machine.Report("a", "ended")
	Equal(t, p.owner.OK("summary", nil).Get("inbox").Int(), 0)
}

func TestAnApprovalShowsItsWholeCommandAndIsAnsweredOnce(t *testing.T) {
	p := newPrompt(t)
	id := p.ask()
	listed := p.owner.OK("inbox", nil)
	Equal(t, p.kinds(), []string{"approval"})
	Lacks(t, listed.Raw, "psql", "/home/dev")
	item := p.owner.OK("inbox", J{"item": listed.Get("items.0.id").Str}).Get("items.0")
	Equal(t, item.Get("text").Str, dropTable)
	Equal(t, item.Get("[urgent,from,title,folder]").Raw, `[true,"acme/shop-main","Bash","/home/dev/shop"]`)
	Equal(t, recordOf(p.owner, p.session).Get("approval").Str, id)

	other := p.machine.AskApproval(p.session, "ls")
	elsewhere := p.machine
	elsewhere.Origin = p.Replica().Address
	waiting := Later(func() Reply { return elsewhere.Do("approval_wait", J{"approval": id, "wait": 20}) })
	Equal(t, p.browser.OK("approval_answer", allow(id)).Get("[session,tool,unchanged]").Raw, `["acme/shop-main","Bash"]`)
	Equal(t, Receive(t, waiting).Get("decision").Str, "allow")
	Equal(t, p.outcome(other), `[]`)
	Equal(t, p.browser.OK("approval_answer", allow(id)).Get("unchanged").Bool(), true)
	Has(t, p.browser.Refused("too_late", "approval_answer", J{"approval": id, "decision": "deny"}), "allowed it already")

	p.browser.OK("approval_answer", J{"approval": other, "decision": " Deny", "reason": "Not\ntoday"})
	Equal(t, p.outcome(other), `["deny","Not today"]`)
	Equal(t, p.kinds(), nil)
	log := p.owner.OK("audit", J{"query": "tool call"}).Get("entries.#.[action,object]").Raw
	Equal(t, log, `[["Denied a tool call","acme/shop-main: Bash"],["Allowed a tool call","acme/shop-main: Bash"]]`)
	p.machine.OK("approval_end", J{"approval": other})
	Lacks(t, p.Dump(), "invoices", "/home/dev", "Not today")
}

func TestOnlyItsPersonsBrowserAnswersAnApprovalAndOnlyItsMachineLearnsIt(t *testing.T) {
	p := newPrompt(t)
	id, stranger := p.ask(), p.Account("globex")
	for name, caller := range map[string]Caller{"a personal token": p.owner, "its machine": p.machine, "a key": p.owner.Agent("bot")} {
		t.Run(name, func(t *testing.T) { caller.For(t).Refused("forbidden", "approval_answer", allow(id)) })
	}
	p.InBrowser(stranger).Refused("too_late", "approval_answer", allow(id))
	Equal(t, stranger.OK("inbox", J{"item": "approval-" + id}).Get("items").Raw, "[]")
	request := J{"session": p.session.Get("id").Str, "client_id": "1", "tool": "Bash", "text": "ls", "folder": "/"}
	p.Machine(stranger).Refused("participant_not_found", "approval_ask", request)
	for _, answer := range []J{{}, {"decision": "always"}, {"decision": "allow", "reason": "but only on staging"}} {
		answer["approval"] = id
		p.browser.Refused("invalid_request", "approval_answer", answer)
	}

	another := p.Machine(p.owner)
	Equal(t, another.OK("approval_end", J{"approval": id}).Get("unchanged").Bool(), true)
	Equal(t, p.outcome(id), `[]`)
	p.browser.OK("approval_answer", allow(id))
	Equal(t, another.OK("approval_wait", J{"approval": id}).Get("[decision,ended]").Raw, `[true]`)
}

func TestAnAnswerToAnApprovalThatIsOverIsTooLate(t *testing.T) {
	p := newPrompt(t)
	for _, c := range []struct {
		name string
		end  func(p *prompt, id string)
		left []string
	}{
		{"its machine ends it", func(p *prompt, id string) { p.machine.OK("approval_end", J{"approval": id}) }, []string{"waiting"}},
		{"it lapses", func(p *prompt, _ string) { p.SQL(`UPDATE messaging.approvals SET expires_at = now()`) }, []string{"waiting"}},
		{"its session goes offline", func(p *prompt, _ string) { p.SQL(`DELETE FROM messaging.waits`) }, nil},
		{"the database crashes", func(p *prompt, _ string) { p.SQL(`TRUNCATE messaging.approvals, messaging.waits`) }, nil},
		{"its session ends", func(p *prompt, _ string) { p.machine.Report("a", "ended") }, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := &prompt{World: p.For(t), owner: p.owner.For(t), browser: p.browser.For(t), machine: p.machine.For(t), session: p.session}
			id := p.ask()
			c.end(p, id)
			Has(t, p.browser.Refused("too_late", "approval_answer", allow(id)), "too late")
			Equal(t, p.outcome(id), `[true]`)
			Check(t, p.Messaging.Approvals.Tidy(t.Context()))
			Equal(t, p.kinds(), c.left)
			Equal(t, p.owner.OK("summary", nil).Get("inbox").Int(), int64(len(c.left)))
			Equal(t, p.Count(`SELECT count(*) FROM messaging.approvals WHERE text IS NOT NULL`), 0)
		})
	}
}

func TestAWaitThatBreaksOffLetsItsApprovalLapseSoon(t *testing.T) {
	p := newPrompt(t)
	request := wire.AwaitApprovalRequest{Approval: p.ask(), Wait: 20}
	lasts := func(length time.Duration) bool {
		return p.Count(`SELECT count(*) FROM messaging.approvals WHERE expires_at > now() + $1::interval`, length) == 1
	}
	ctx, hangUp := context.WithCancel(t.Context())
	Later(func() error { _, err := wire.AwaitApproval.Do(ctx, p.machine.Client(), request); return err })
	Eventually(t, "the wait renews it", func() bool { return lasts(20 * time.Second) })
	hangUp()
	Eventually(t, "its lease is cut", func() bool { return !lasts(2 * time.Second) })
}

func TestAnApprovalIsRefusedUnlessItCanBeShownExactly(t *testing.T) {
	p := newPrompt(t)
	longest := strings.Repeat("x", wire.MaxApprovalText)
	valid := J{"session": p.session.Get("id").Str, "client_id": "1", "tool": "Bash", "text": longest, "folder": "/home/שלום"}
	for name, c := range map[string]struct{ field, value string }{
		"too long":           {"text", longest + "x"},
		"blank":              {"text", " \n"},
		"reordered":          {"text", "echo \u202eok"},
		"a carriage return":  {"text", "rm -r ~\rls"},
		"an escape":          {"text", "\x1b[2K"},
		"an odd space":       {"text", "rm a\u00a0b"},
		"a lost byte":        {"text", "rm \ufffd"},
		"a folder of lines":  {"folder", "/tmp\n/etc"},
		"a hidden character": {"tool", "Ba\u3164sh"},
	} {
		t.Run(name, func(t *testing.T) {
			request := maps.Clone(valid)
			request[c.field] = c.value
			Equal(t, p.machine.For(t).Do("approval_ask", request).Get("field").Str, c.field)
		})
	}
	id := p.machine.OK("approval_ask", valid).Get("id").Str
	Equal(t, p.machine.OK("approval_ask", valid).Get("id").Str, id)
	item := api.InboxItem{Kind: api.InboxApproval, InboxDetails: api.InboxDetails{Subject: id}}
	for length, want := range map[int]string{wire.MaxApprovalText: longest, wire.MaxApprovalText - 1: ""} {
		described, err := p.Messaging.Inbox.Describe(t.Context(), p.owner.ID, []api.InboxItem{item}, length)
		Check(t, err)
		Equal(t, described[0].Text, want)
	}
	valid["text"] = "another command"
	Has(t, p.machine.Refused("invalid_request", "approval_ask", valid), "another tool call")
}

func TestPromptsThatChangeAtOnceLeaveTheRightItems(t *testing.T) {
	p := newPrompt(t)
	random := rand.New(rand.NewPCG(3, 4))
	for range 25 {
		id, state := p.ask(), []string{"working", "waiting"}[random.IntN(2)]
		answer := func(decision string) <-chan Reply {
			return Later(func() Reply { return p.browser.Do("approval_answer", J{"approval": id, "decision": decision}) })
		}
		allowed, denied := answer("allow"), answer("deny")
		reported := Later(func() gjson.Result { return p.machine.Report("a", state) })
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
		p.machine.OK("approval_end", J{"approval": id})
		Receive(t, reported)
		refusals := Receive(t, allowed).Get("error").Str + Receive(t, denied).Get("error").Str
		Has(t, refusals, "too_late")
		Equal(t, strings.ReplaceAll(refusals, "too_late", ""), "")
		Equal(t, p.kinds(), map[string][]string{"waiting": {"waiting"}}[state])
	}
}

func TestAnAnswerIsNeverTakenForAnotherCommandUnderTheSameClientID(t *testing.T) {
	p := newPrompt(t)
	request := J{"session": p.session.Get("id").Str, "client_id": "one", "tool": "Bash", "text": "ls", "folder": "/home/dev/shop"}
	id := p.machine.OK("approval_ask", request).Get("id").Str
	p.browser.OK("approval_answer", allow(id))
	Equal(t, p.machine.OK("approval_ask", request).Get("id").Str, id)
	request["text"] = dropTable
	Has(t, p.machine.Refused("invalid_request", "approval_ask", request), "another tool call")
	p.machine.OK("approval_end", J{"approval": id})
	Equal(t, p.Count(`SELECT count(call_hash) FROM messaging.approvals`), 0)
}
