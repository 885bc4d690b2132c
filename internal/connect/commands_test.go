package connect_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/connect"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// screen is what a command has printed.
type screen struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// home is a throw-away HOME and an empty environment. Its PATH has git, and a stand-in for OpenCode, whose plugin is only a file.
type home struct {
	t    *testing.T
	path string
	dir  machine.Dir
}

func newHome(t *testing.T) home {
	gitProgram, err := exec.LookPath("git")
	Check(t, err)
	path, programs := shortTempDir(t), t.TempDir()
	Check(t, os.Symlink(gitProgram, filepath.Join(programs, "git")))
	Check(t, os.WriteFile(filepath.Join(programs, "opencode"), []byte("#!/bin/sh\n"), 0o700))
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
	}
	t.Setenv("HOME", path)
	t.Setenv("PATH", programs)
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	dir, err := machine.DefaultDir()
	Check(t, err)
	return home{t: t, path: path, dir: dir}
}

func (h home) command() (connect.Command, *screen) {
	out := &screen{}
	return connect.Command{Dir: h.dir, Out: out}, out
}

func (h home) files() (files []string) {
	Check(h.t, filepath.WalkDir(h.path, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

var devicePage = regexp.MustCompile(`http\S+/device\S+\n`)

// connect answers the sign-in page as the person.
func (h home) connect(browser Browser, server, decision string) (string, error) {
	command, out := h.command()
	done := Later(func() error {
		return command.Connect(h.t.Context(), connect.Options{Server: server, Yes: true, NoBrowser: true})
	})
	Eventually(h.t, "it prints where to sign in", func() bool { return devicePage.MatchString(out.String()) || len(done) > 0 })
	if page := strings.TrimSpace(devicePage.FindString(out.String())); page != "" {
		browser.Fill(browser.Open(pathOf(h.t, page)), "decision", decision)
	}
	err := Receive(h.t, done)
	return out.String(), err
}

func (h home) plugin(folder string, args ...string) *exec.Cmd {
	command := exec.CommandContext(h.t.Context(), h.dir.Program(), append([]string{"plugin"}, args...)...)
	command.Dir = folder
	return command
}

type hookEnd struct {
	stdout   gjson.Result
	stderr   string
	exitCode int
}

// hook runs a hook of Claude Code's.
func (h home) hook(mode string, input J) hookEnd {
	data, _ := json.Marshal(input)
	var stdout, stderr bytes.Buffer
	command := h.plugin(h.path, mode, "claude")
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(data), &stdout, &stderr
	_ = command.Run()
	return hookEnd{stdout: gjson.Parse(stdout.String()), stderr: stderr.String(), exitCode: command.ProcessState.ExitCode()}
}

func (h home) stdio(folder string) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "0"}, nil)
	session, err := client.Connect(h.t.Context(), &mcp.CommandTransport{Command: h.plugin(folder, "mcp", "claude")}, nil)
	Check(h.t, err)
	h.t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestConnectChangesNothingUnlessThePersonAgreesAndSignsIn(t *testing.T) {
	o := newOffice(t)
	browser := o.SignIn(o.owner)
	h := newHome(t)
	command, out := h.command()
	for name, attempt := range map[string]struct {
		options connect.Options
		typed   string
		says    string
	}{
		"no terminal":      {options: connect.Options{Server: o.Origin}, says: "--yes"},
		"a no":             {options: connect.Options{Server: o.Origin}, typed: "n\n", says: "nothing was changed"},
		"plain HTTP":       {options: connect.Options{Server: "http://meshdeck.example"}, says: "https://"},
		"no address":       {options: connect.Options{Server: "two words"}, says: "not a server's address"},
		"an unknown tool":  {options: connect.Options{Tools: []string{"vim"}}, says: "claude, codex, gemini, opencode"},
		"a tool not there": {options: connect.Options{Tools: []string{"codex"}}, says: "Codex is not installed"},
	} {
		t.Run(name, func(t *testing.T) {
			command.Terminal = nil
			if attempt.typed != "" {
				command.Terminal = &aitool.Terminal{In: strings.NewReader(attempt.typed), Out: out}
			}
			Has(t, command.Connect(t.Context(), attempt.options).Error(), attempt.says)
		})
	}
	Has(t, out.String(), "OpenCode:", string(h.dir))
	said, err := h.connect(browser, o.Origin, "deny")
	// No phone reaches a loopback address.
	Has(t, said, "in a browser on this machine")
	Has(t, err.Error(), "denied")
	Has(t, command.Doctor(t.Context()).Error(), "not connected")
	Check(t, command.Disconnect(t.Context()))
	Equal(t, h.files(), nil)
}

func TestAMachineFromConnectToDisconnect(t *testing.T) {
	o := newOffice(t)
	browser, folder := o.SignIn(o.owner), clone(t, shopRemote)
	h := newHome(t)
	t.Cleanup(func() { _ = os.Remove(machine.SignInFile.Path(h.dir)) })
	apps := func() int { return len(o.owner.OK("POST /api/identity/grants", nil).Get("apps").Array()) }

	pasted := " " + strings.TrimPrefix(o.Origin, "http://") + "/me/connect "
	for _, server := range []string{pasted, ""} {
		out, err := h.connect(browser, server, "allow")
		Check(t, err)
		Has(t, out, "OpenCode is connected")
		Equal(t, apps(), 1)
	}
	for path, want := range map[string]os.FileMode{string(h.dir): 0o700, machine.SignInFile.Path(h.dir): 0o600} {
		info, err := os.Stat(path)
		Check(t, err)
		Equal(t, info.Mode().Perm(), want)
	}

	tools := h.stdio(folder)
	call := func(session, tool string, arguments J) string {
		t.Helper()
		arguments[aitool.SessionArgument] = session
		result, err := tools.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		Check(t, err)
		if result.IsError {
			t.Fatalf("%s: %s", tool, textOf(result))
		}
		return textOf(result)
	}
	event := func(session, name string) J {
		return J{"session_id": session, "cwd": folder, "hook_event_name": name, "prompt": "A private prompt."}
	}

	// Few tools are listed, and the rest are within reach.
	listed, err := tools.ListTools(t.Context(), nil)
	Check(t, err)
	Equal(t, len(listed.Tools) <= 12, true)
	Equal(t, slices.ContainsFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool.Name == "mesh_board" }), false)
	Has(t, call("holder", aitool.MoreTool, J{"tool": "mesh_board"}), "sprintId")
	Has(t, call("holder", aitool.MoreTool, J{"tool": "mesh_board", "arguments": J{"limit": "5"}}), "SHOP-2")
	Has(t, call("holder", aitool.MoreTool, J{"tool": "mesh_board", "arguments": "{}"}), "SHOP-2")

	// A hook refuses an edit, and another wakes the holder.
	call("holder", "mesh_ticket_begin", J{"ticketId": "SHOP-1", "files": []string{"cart.go"}, "acknowledgeCriteria": true})
	edit := event("asker", "PreToolUse")
	edit["tool_name"], edit["tool_input"] = "Edit", J{"file_path": filepath.Join(folder, "cart.go"), "new_string": "Private code."}
	Eventually(t, "the edit is refused", func() bool {
		return h.hook("hook", edit).stdout.Get("hookSpecificOutput.permissionDecision").Str == "deny"
	})
	h.hook("hook", event("holder", "UserPromptSubmit"))
	h.hook("hook", event("holder", "Stop"))
	listening := Later(func() hookEnd { return h.hook("listen", event("holder", "Stop")) })
	o.awaitSession("shop-main", "idle", true)

	// The hook and the tools find the next daemon by themselves, which must first refresh the token.
	daemon.Stop(t.Context(), h.dir)
	o.SQL(`UPDATE identity.tokens SET expires_at = now() WHERE hash = sha256($1)`, []byte(h.signIn().Token.AccessToken))
	call("asker", "tzmesh_send", J{"to": "acme/shop-main", "text": "Hand it over."})
	woken := Receive(t, listening)
	Equal(t, woken.exitCode, 2)
	Equal(t, strings.TrimSpace(woken.stderr), aitool.NudgeText)
	Has(t, call("holder", "tzmesh_read", J{}), "Hand it over.", "acme/shop-main-2")
	Lacks(t, o.network.allSent(), "A private prompt.", "Private code.")

	// Doctor names what is wrong.
	t.Chdir(folder)
	command, out := h.command()
	Check(t, command.Doctor(t.Context()))
	Has(t, out.String(), "acme/shop-main-2", "(SHOP)", "OpenCode has its plugin")

	o.network.setDown(true)
	Check(t, os.Chmod(string(h.dir), 0o755))
	Has(t, command.Doctor(t.Context()).Error(), "problems found")
	Has(t, out.String(), "PROBLEM  Other users can read", "PROBLEM  "+o.Origin+" does not answer")
	Equal(t, h.hook("hook", event("asker", "PostToolUse")).exitCode, 0)
	o.network.setDown(false)

	log, err := os.ReadFile(h.dir.Log())
	Check(t, err)
	Lacks(t, string(log), "DATA RACE", "panic", "mdk_")
	for range 2 {
		command, _ := h.command()
		Check(t, command.Disconnect(t.Context()))
		Equal(t, h.files(), nil)
	}
	Equal(t, apps(), 0)
	Equal(t, o.record("shop-main").Exists(), false)
}

func (h home) signIn() machine.SignIn {
	signIn, err := machine.SignInFile.Read(h.dir)
	Check(h.t, err)
	return signIn
}
