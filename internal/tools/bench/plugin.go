package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prometheus/procfs"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	processFloor = "floor: a process that does nothing, as a plugin's hook"
	hookAfter    = "plugin: the hook after a tool call"
	hookBefore   = "plugin: the hook before an edit"
	pluginWake   = "plugin: a send until an idle session's hook has exited"
	pluginRuns   = 100
)

// pluginMachine is a connected machine with one repository, whose sessions are run as Claude Code runs them.
type pluginMachine struct {
	dir        machine.Dir
	repository string
	sessions   []*pluginSession
}

type pluginSession struct {
	*pluginMachine
	id    string
	tools *mcp.ClientSession
	// woken takes the exit code of the hook that listens.
	woken chan int
}

// measurePlugin times one of fifteen sessions, and judges what their helpers cost.
func (f *fixture) measurePlugin(ctx context.Context) error {
	ctx, stopListening := context.WithCancel(ctx)
	s := &script{ctx: ctx}
	m := &pluginMachine{}
	defer func() {
		stopListening()
		m.close()
	}()
	client := f.newMachine(s)
	s.try(func() error { return m.connect(ctx, f, client) })
	for i := range sideBySide {
		s.try(func() error { return m.open(ctx, fmt.Sprint("session-", i)) })
	}
	s.try(func() error { return f.awaitWakeable(ctx, sideBySide) })
	if s.err != nil {
		return s.err
	}
	memory, err := m.memory()
	if err != nil {
		return err
	}
	targets := f.pluginTargets(s, m)
	s.try(func() error { return f.measureAll(ctx, targets) })
	if f.size == sizes[0] {
		f.judgePlugin(memory / sideBySide / mebibyte)
	}
	return s.err
}

// connect fills the folder as `meshdeck connect` would, with no AI tool to install in.
func (m *pluginMachine) connect(ctx context.Context, f *fixture, client api.Client) error {
	m.dir, m.repository = machine.Dir(f.dataDir+"-machine"), f.dataDir+"-shop"
	token, err := client.Credential.Bearer(ctx, "")
	if err != nil {
		return err
	}
	if err := os.Mkdir(string(m.dir), machine.Private); err != nil {
		return err
	}
	client.Timeout = time.Minute
	return errors.Join(
		os.Link(string(f.program), m.dir.Program()),
		m.dir.Replace(machine.SignIn{Server: client.URL, Token: &oauth2.Token{AccessToken: token}}),
		m.dir.UpdateCatalog(ctx, client),
		exec.CommandContext(ctx, "git", "init", m.repository).Run(),
		exec.CommandContext(ctx, "git", "-C", m.repository, "config", "meshdeck.project", f.ids["project"]).Run(),
	)
}

func (m *pluginMachine) close() {
	for _, session := range m.sessions {
		_ = session.tools.Close()
	}
	_ = os.Remove(machine.SignInFile.Path(m.dir))
	daemon.Stop(context.Background(), m.dir)
}

func (m *pluginMachine) command(ctx context.Context, mode string) *exec.Cmd {
	command := exec.CommandContext(ctx, m.dir.Program(), "plugin", mode, "claude")
	command.Dir = m.repository
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "CLAUDE_CODE_SESSION_ATTENDED=1", "CLAUDE_CODE_ENTRYPOINT=cli"}
	return command
}

func (m *pluginMachine) open(ctx context.Context, id string) error {
	client := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil)
	tools, err := client.Connect(ctx, &mcp.CommandTransport{Command: m.command(context.WithoutCancel(ctx), "mcp")}, nil)
	if err != nil {
		return err
	}
	session := &pluginSession{pluginMachine: m, id: id, tools: tools, woken: make(chan int, 1)}
	m.sessions = append(m.sessions, session)
	return session.listen(ctx)
}

// memory adds up the PSS of every process that runs the machine's program: the sessions' helpers, and the daemon.
func (m *pluginMachine) memory() (float64, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return 0, err
	}
	var total float64
	for _, process := range all {
		if line, _ := process.CmdLine(); len(line) > 0 && line[0] == m.dir.Program() {
			total += usageOf(process).pss
		}
	}
	return total, nil
}

type hookInput struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Folder  string `json:"cwd"`
	Tool    string `json:"tool_name,omitempty"`
	Input   struct {
		File string `json:"file_path"`
	} `json:"tool_input"`
}

func (p *pluginSession) hook(ctx context.Context, mode, event, tool, file string) *exec.Cmd {
	in := hookInput{Event: event, Session: p.id, Folder: p.repository, Tool: tool}
	in.Input.File = filepath.Join(p.repository, file)
	data, _ := json.Marshal(in) // It holds only text.
	command := p.command(ctx, mode)
	command.Stdin = bytes.NewReader(data)
	return command
}

// listen ends a turn, and starts the hook that waits.
func (p *pluginSession) listen(ctx context.Context) error {
	if err := p.hook(ctx, "hook", "Stop", "", "").Run(); err != nil {
		return err
	}
	listener := p.hook(ctx, "listen", "Stop", "", "")
	if err := listener.Start(); err != nil {
		return err
	}
	go func() {
		_ = listener.Wait() // Its exit code says more.
		p.woken <- listener.ProcessState.ExitCode()
	}()
	return nil
}

// mustPass runs a hook of an edit that nothing stands in the way of.
func (p *pluginSession) mustPass(ctx context.Context, event string) error {
	output, err := p.hook(ctx, "hook", event, "Edit", "free.go").Output()
	if err != nil {
		return err
	}
	if len(output) > 0 {
		return fmt.Errorf("%s answered %s", event, output)
	}
	return nil
}

func (p *pluginSession) call(ctx context.Context, tool, arguments string) error {
	var stamped machine.Arguments
	if err := json.Unmarshal([]byte(arguments), &stamped); err != nil {
		return err
	}
	stamped[aitool.SessionArgument], _ = json.Marshal(p.id) // It is text.
	result, err := p.tools.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: stamped})
	if err != nil {
		return err
	}
	if result.IsError {
		return fmt.Errorf("%s answered %v", tool, result.Content[0])
	}
	return nil
}

// awaitWakeable returns once the owner would see that so many of the machine's sessions can be woken.
func (f *fixture) awaitWakeable(ctx context.Context, sessions int) error {
	return f.await(ctx, time.Minute, `
		SELECT count(*) >= @sessions FROM reported_sessions r
		WHERE wakeable AND EXISTS (SELECT FROM waits w WHERE w.participant_id = r.participant_id AND NOT closed)`,
		postgres.Args{"sessions": sessions})
}

func (f *fixture) pluginTargets(s *script, m *pluginMachine) []target {
	busy, holder := m.sessions[0], m.sessions[1]
	ticket := do(s, projects.CreateTicket, f.lead, projects.CreateTicketRequest{NewTicket: newTicket}).Key
	s.try(func() error {
		return holder.call(s.ctx, "mesh_ticket_begin", `{"ticketId": "`+ticket+`", "files": ["held/"], "acknowledgeCriteria": true}`)
	})
	row := func(name string, call func(context.Context) error) target {
		return target{name: name, samples: pluginRuns, call: func(ctx context.Context, _ int) error { return call(ctx) }}
	}
	tool := func(name, arguments string) target {
		return row("plugin: "+name, func(ctx context.Context) error { return holder.call(ctx, name, arguments) })
	}
	return []target{
		row(processFloor, func(ctx context.Context) error { return exec.CommandContext(ctx, "true").Run() }),
		row(hookBefore, func(ctx context.Context) error { return busy.mustPass(ctx, "PreToolUse") }),
		row(hookAfter, func(ctx context.Context) error { return busy.mustPass(ctx, "PostToolUse") }),
		row("plugin: the hook that refuses an edit", func(ctx context.Context) error {
			output, err := busy.hook(ctx, "hook", "PreToolUse", "Edit", "held/cart.go").Output()
			if !bytes.Contains(output, []byte(`"deny"`)) {
				return errors.Join(errors.New("the edit was not refused"), err)
			}
			return nil
		}),
		f.sessionWakeTarget(s, m.sessions[2]),
		tool("mesh_status", `{}`),
		tool("mesh_ticket_get", `{"key": "`+ticket+`"}`),
		tool("mesh_ledger_add", `{"type": "PROGRESS", "content": "Moved the retry into the sender."}`),
		tool("tzmesh_participants", `{}`),
		tool("tzmesh_send", `{"to": "acme", "text": "The cart is done."}`),
		tool("tzmesh_read", `{}`),
	}
}

func (f *fixture) sessionWakeTarget(s *script, idle *pluginSession) target {
	var id string
	s.try(func() (err error) {
		id, err = postgres.Value[string](s.ctx, f.db.Messaging, "find a session", `
			SELECT id FROM participants WHERE host_session = @session`, postgres.Args{"session": idle.id})
		return err
	})
	listening := true
	return target{
		name: pluginWake, samples: writeSamples,
		prepare: func(ctx context.Context) error {
			if listening {
				return nil
			}
			if err := errors.Join(idle.call(ctx, "tzmesh_read", `{}`), idle.listen(ctx)); err != nil {
				return err
			}
			// The reports from before the read may still say that it can be woken.
			time.Sleep(100 * time.Millisecond)
			return f.awaitWakeable(ctx, sideBySide)
		},
		call: func(ctx context.Context, _ int) error {
			listening = false
			if _, err := messaging.Send.Do(ctx, f.owner, messaging.SendRequest{To: id, Text: "May I have cart.go?"}); err != nil {
				return err
			}
			select {
			case code := <-idle.woken:
				if code != 2 {
					return fmt.Errorf("the hook exited with %d", code)
				}
				return nil
			case <-time.After(time.Minute):
				return errors.New("the session was not woken")
			}
		},
	}
}

func (f *fixture) judgePlugin(mebibytesEach float64) {
	f.judge("Each session's helpers (PSS), of 15", "20 MiB", mebibytesEach < 20, "%.1f MiB", mebibytesEach)
	before, measured := f.result(hookBefore)
	if after, alsoMeasured := f.result(hookAfter); measured && alsoMeasured {
		f.judge("A hook: before an edit, and after any tool call", "15 ms", max(ms(before.median), ms(after.median)) < 15,
			"%.1f ms; %.1f ms", ms(before.median), ms(after.median))
	}
	if wake, measured := f.result(pluginWake); measured {
		f.judge("A send until an idle session's hook has exited", "50 ms", ms(wake.median) < 50, "%.1f ms", ms(wake.median))
	}
}
