package connect_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
	"github.com/meshdeck/meshdeck/internal/connect/plugin"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestMain(m *testing.M) {
	// Connect copies the running program for the plugins, so here they run the tests' own.
	if len(os.Args) > 1 && os.Args[1] == plugin.Command {
		os.Exit(plugin.Main(os.Args[2:], "test"))
	}
	if err := harness.Isolate(); err != nil {
		fmt.Fprintln(os.Stderr, "The tests run outside a network namespace:", err)
	}
	Main(m)
}

// office is a server behind a network, with one person and their project for the repository acme/shop.
type office struct {
	*World
	network     *network
	owner, lead Caller
}

func newOffice(t *testing.T) *office {
	t.Cleanup(machine.HTTP.CloseIdleConnections)
	network := newNetwork(t)
	w := Start(t, func(config *server.Config) { config.PublicURL = network.origin })
	network.change(func() { network.server = strings.TrimPrefix(w.Address, "http://") })
	w.Address = network.origin
	o := &office{World: w, network: network, owner: w.Account("acme")}
	o.lead = o.project("Shop", "SHOP", "https://git.example/acme/shop")
	return o
}

// project has two tickets, and takes work as done when it is handed off.
func (o *office) project(name, key, repository string) Caller {
	lead := o.owner.In(o.owner.OK("POST /api/mesh/project", J{"name": name, "key": key}).Get("data.id").Str)
	lead.OK("PATCH /api/mesh/project/settings", J{"repository": repository})
	lead.OK("PATCH /api/mesh/brief", J{"scope": "A sample project."})
	lead.OK("POST /api/mesh/ticket", Ticket())
	lead.OK("POST /api/mesh/ticket", Ticket(J{"title": "Add a limit"}))
	return lead
}

// record is a live session as its owner sees it.
func (o *office) record(name string) gjson.Result {
	return o.owner.OK("participants", nil).Get(`participants.#(name=="` + name + `")`)
}

func (o *office) awaitSession(name, state string, wakeable bool) {
	o.T.Helper()
	Eventually(o.T, fmt.Sprintf("%s is %s, and wakeable is %t", name, state, wakeable), func() bool {
		record := o.record(name)
		return record.Get("state").Str == state && record.Get("wakeable").Bool() == wakeable
	})
}

func git(t *testing.T, folder string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "git", append([]string{"-C", folder}, args...)...)
	command.Env = []string{"HOME=" + folder, "GIT_AUTHOR_NAME=sample", "GIT_COMMITTER_NAME=sample", "EMAIL=sample@example.com"}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v: %s", args, err, output)
	}
}

func clone(t *testing.T, remote string) string {
	folder := t.TempDir()
	git(t, folder, "init", "--initial-branch=main")
	git(t, folder, "remote", "add", "origin", remote)
	return folder
}

const shopRemote = "git@git.example:acme/shop.git"

// shortTempDir leaves room for a socket's path, which a test's name may not.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "home ")
	Check(t, err)
	t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
	return dir
}

// laptop is a machine whose daemon runs in the test's process.
type laptop struct {
	t   *testing.T
	dir machine.Dir
	// stop returns once the daemon has stopped.
	stop func()
}

func (o *office) laptop(person Caller) *laptop {
	l := &laptop{t: o.T, dir: machine.Dir(shortTempDir(o.T))}
	token := &oauth2.Token{AccessToken: o.Machine(person).Token}
	Check(o.T, l.dir.Replace(machine.SignIn{Server: o.Origin, Token: token}))
	l.start()
	return l
}

func (l *laptop) start() {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := Later(func() error { return daemon.Run(ctx, l.dir) })
	l.stop = sync.OnceFunc(func() {
		cancel()
		Check(l.t, Receive(l.t, stopped))
	})
	l.t.Cleanup(l.stop)
	Eventually(l.t, "the daemon listens", func() bool {
		_, err := os.Stat(l.dir.Socket())
		return err == nil
	})
}

// terminal is one session of an AI tool, which sends what its hooks would.
type terminal struct {
	*laptop
	base aitool.Event
}

func (l *laptop) open(tool, id, folder string) terminal {
	session := terminal{laptop: l, base: aitool.Event{Tool: tool, Session: id, Folder: folder, Process: os.Getpid()}}
	session.event(aitool.Opened)
	return session
}

func (s terminal) ask(event aitool.Event) aitool.Answer {
	s.t.Helper()
	reply, err := daemon.Ask(s.t.Context(), s.dir, daemon.Request{Event: &event})
	Check(s.t, err)
	return reply.Answer
}

// event reports whether its hook would nudge the model.
func (s terminal) event(kind aitool.Kind) bool {
	s.t.Helper()
	event := s.base
	event.Kind, event.CanNudge = kind, kind == aitool.Working
	return s.ask(event).Nudge
}

// edit returns the refusal, if there is one.
func (s terminal) edit(file string) string {
	s.t.Helper()
	event := s.base
	if !filepath.IsAbs(file) {
		file = filepath.Join(event.Folder, file)
	}
	event.Kind, event.Edits = aitool.Working, []string{file}
	return s.ask(event).Refusal
}

func (s terminal) awaitRefusal(file string) (refusal string) {
	s.t.Helper()
	Eventually(s.t, "an edit of "+file+" is refused", func() bool {
		refusal = s.edit(file)
		return refusal != ""
	})
	return refusal
}

func (s terminal) awaitAllowed(file string) {
	s.t.Helper()
	Eventually(s.t, "an edit of "+file+" is allowed", func() bool { return s.edit(file) == "" })
}

// listen answers whether the session is to wake.
func (s terminal) listen() <-chan bool {
	event := s.base
	event.Kind = aitool.Listening
	return Later(func() bool {
		reply, _ := daemon.Ask(s.t.Context(), s.dir, daemon.Request{Event: &event})
		return reply.Answer.Nudge
	})
}

func (s terminal) call(tool string, arguments J) (text string, failed bool) {
	s.t.Helper()
	call := daemon.Call{From: s.base, Name: tool}
	data, err := json.Marshal(arguments)
	Check(s.t, err)
	Check(s.t, json.Unmarshal(data, &call.Arguments))
	reply, err := daemon.Ask(s.t.Context(), s.dir, daemon.Request{Call: &call})
	Check(s.t, err)
	return textOf(reply.Result), reply.Result.IsError
}

func (s terminal) ok(tool string, arguments J) string {
	s.t.Helper()
	text, failed := s.call(tool, arguments)
	if failed {
		s.t.Fatalf("%s %v: %s", tool, arguments, text)
	}
	return text
}

func (s terminal) begin(ticket string, files ...string) {
	s.t.Helper()
	s.ok("mesh_ticket_begin", J{"ticketId": ticket, "files": files, "acknowledgeCriteria": true})
}

func textOf(result *mcp.CallToolResult) string {
	text, _ := result.Content[0].(*mcp.TextContent)
	return text.Text
}

func pathOf(t *testing.T, address string) string {
	parsed, err := url.Parse(address)
	Check(t, err)
	return parsed.RequestURI()
}
