//go:build clients

package clients_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/connect/machine"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	repository = "https://git.example/acme/shop"
	// serverAddress is free, since the network is the test's own.
	serverAddress = "127.0.0.1:8080"
)

// world is a server, one person with a project, and that person's machine with a session of each tool.
type world struct {
	root, home, modules string
	// env is all that the machine's programs get.
	env     []string
	program harness.Program
	server  *harness.Process
	person  Caller
	// recipient is an agent that sessions write to, which shows who they are.
	recipient Caller
	browser   *harness.Visitor
	sessions  []*session
}

func newWorld(t *testing.T) *world {
	modules, err := filepath.Abs("../../../tools/clients/node_modules")
	Check(t, err)
	// The home's name needs quoting in every hook.
	w := &world{root: os.TempDir(), home: filepath.Join(os.TempDir(), "o'brien home"), modules: modules}
	for _, folder := range []string{w.home, w.path("bin"), w.path("tmp")} {
		Check(t, os.Mkdir(folder, 0o755))
	}
	w.program, err = harness.Build(t.Context(), w.path("bin"))
	Check(t, err)
	node, err := exec.LookPath("node")
	Check(t, err)
	w.link(t, "node", node)
	w.env = []string{
		"HOME=" + w.home, "TMPDIR=" + w.path("tmp"), "PATH=" + w.path("bin") + ":/usr/bin:/bin",
		"SHELL=/bin/sh", "LANG=C.UTF-8", "TERM=xterm-256color",
	}
	writeFile(t, w.path("tmux.conf"), "set -g remain-on-exit on\nset -s exit-empty off\nset -s escape-time 0\n")
	w.startServer(t)
	w.createProject(t)
	for _, tool := range tools {
		w.sessions = append(w.sessions, w.newSession(t, tool))
	}
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) machineDir() machine.Dir {
	return machine.Dir(filepath.Join(w.home, ".config", "meshdeck-connect"))
}

// link puts a program first on the PATH. It must exist, or a copy of the machine's own would be run.
func (w *world) link(t *testing.T, name, program string) {
	_, err := os.Stat(program)
	Check(t, err)
	Check(t, os.Symlink(program, w.path("bin/"+name)))
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(t, os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) startServer(t *testing.T) {
	server, err := w.program.Start(t.Context(), "serve", "--listen", serverAddress, "--data-dir", w.path("data"))
	Check(t, err)
	w.server = server
	t.Cleanup(func() {
		Check(t, server.Stop(os.Interrupt))
		Lacks(t, server.Output(), "level=ERROR", "panic")
	})
}

func (w *world) stopServer(t *testing.T) { Check(t, w.server.Stop(os.Interrupt)) }

func (w *world) createProject(t *testing.T) {
	link, err := w.program.Run(t.Context(), "account", "add", "acme", "--data-dir", w.path("data"))
	Check(t, err)
	w.browser = harness.NewVisitor(w.server.Origin)
	Check(t, w.browser.UseLink(t.Context(), link, Password))
	token, err := w.program.Run(t.Context(), "account", "token", "acme", "--data-dir", w.path("data"))
	Check(t, err)
	owner := Caller{T: t, Origin: w.server.Origin, Token: token}
	w.recipient = owner.Agent("recipient")
	w.person = owner.In(owner.OK("POST /api/mesh/project", J{"name": "Shop", "key": "SHOP"}).Get("data.id").Str)
	w.person.OK("PATCH /api/mesh/project/settings", J{"repository": repository})
	w.person.OK("PATCH /api/mesh/brief", J{"scope": "A sample project."})
}

func (w *world) owner(t *testing.T) Caller {
	caller := w.person
	caller.T = t
	return caller
}

// command prepares a program with the machine's environment and no other.
func (w *world) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.home, w.env, time.Second
	return cmd
}

// run returns all that a program prints. It must succeed.
func (w *world) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := w.command(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", filepath.Base(program), args, err, output)
	}
	return string(output)
}

// record is a session as its owner sees it. Of those that have had the name, it is the live one or else the latest.
func (w *world) record(t *testing.T, name string) gjson.Result {
	return w.owner(t).OK("participants", J{"state": "any", "order": "state"}).Get(`participants.#(name=="` + name + `")`)
}

func (w *world) awaitState(t *testing.T, name, state string, wakeable bool) {
	t.Helper()
	// Codex ends a session a minute after its terminal.
	await(t, patience+30*time.Second, fmt.Sprintf("%s is %s, and wakeable is %t", name, state, wakeable), func() (string, bool) {
		record := w.record(t, name)
		return record.Raw, record.Get("state").Str == state && record.Get("wakeable").Bool() == wakeable
	})
}

func (w *world) logState(t *testing.T) {
	for _, s := range w.sessions {
		if s.terminal.name != "" {
			t.Logf("%s shows:\n%s", s.id, s.terminal.screen(t))
		}
	}
	if log, err := os.ReadFile(w.machineDir().Log()); err == nil {
		t.Logf("The daemon's log:\n%s", strings.TrimSpace(string(log)))
	}
}
