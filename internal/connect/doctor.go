package connect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// examination prints findings, and counts those that are problems.
type examination struct {
	Command
	problems int
}

func (e *examination) good(format string, args ...any) { e.say("ok       "+format, args...) }
func (e *examination) note(format string, args ...any) { e.say("note     "+format, args...) }

func (e *examination) problem(format string, args ...any) {
	e.problems++
	e.say("PROBLEM  "+format, args...)
}

// Doctor names what is wrong with the machine's connection, and fails if anything is.
func (c Command) Doctor(ctx context.Context) error {
	signIn, err := machine.SignInFile.Read(c.Dir)
	if err != nil {
		return err
	}
	if signIn.Token == nil {
		return errors.New("this machine is not connected: run `meshdeck connect`")
	}
	e := &examination{Command: c}
	e.checkFiles()
	if e.checkServer(ctx, signIn.Server) {
		e.checkDaemon(ctx)
	}
	e.checkTools(ctx)
	e.noteApprovals()
	if e.problems > 0 {
		return fmt.Errorf("problems found: %d", e.problems)
	}
	return nil
}

func (e *examination) noteApprovals() {
	if e.Dir.SendsApprovals() {
		e.note("Approvals are on: the commands that Claude Code and OpenCode ask about go to the server. " +
			"`meshdeck connect --no-approvals` turns them off.")
		return
	}
	e.note("Approvals are off: no command leaves this machine. `meshdeck connect --approvals` turns them on.")
}

func (e *examination) checkFiles() {
	for _, path := range []string{string(e.Dir), machine.SignInFile.Path(e.Dir)} {
		info, err := os.Stat(path)
		if err != nil {
			e.problem("%v", err)
			continue
		}
		if info.Mode().Perm()&^machine.Private != 0 {
			e.problem("Other users can read %s. Take that away with `chmod go=`.", path)
		}
	}
	if catalog, err := machine.CatalogFile.Read(e.Dir); err != nil || len(catalog.Tools) == 0 {
		e.problem("The list of Meshdeck's tools is missing. Run `meshdeck connect`.")
	}
	installed, err := os.ReadFile(e.Dir.Program())
	if err != nil {
		e.problem("The plugins' copy of meshdeck is missing. Run `meshdeck connect`.")
		return
	}
	own, err := readOwnProgram()
	if err != nil {
		e.note("The plugins' build of meshdeck was not compared with this one: %v", err)
		return
	}
	if !bytes.Equal(own, installed) {
		e.note("The plugins run another build of meshdeck than this one. `meshdeck connect` gives them this one.")
	}
}

// checkServer reports whether it answers. If it does not, every session has that same problem.
func (e *examination) checkServer(ctx context.Context, server string) bool {
	start := time.Now()
	if _, err := e.fetchProjects(ctx); err != nil {
		e.problem("%s", describeFailure(server, err))
		return false
	}
	e.good("%s takes this machine's sign-in, and answered in %d ms.", server, time.Since(start).Milliseconds())
	if _, err := exec.LookPath("git"); err != nil {
		e.problem("git is not on the PATH, so no session has a branch or a project. Install it.")
		return true
	}
	e.note("%s", e.describeProject(ctx))
	return true
}

// describeFailure blames no single service for a server that has not answered at all.
func describeFailure(server string, err error) string {
	failure, ok := errors.AsType[*api.Error](err)
	if ok && failure.Cause != nil {
		return fmt.Sprintf("%s does not answer (%v). Start Meshdeck there, or check the network.", server, failure.Cause)
	}
	return fmt.Sprintf("%s: %v", server, err)
}

func (e *examination) checkDaemon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := daemon.Ask(ctx, e.Dir, daemon.Request{List: true})
	if err != nil {
		e.problem("%v", err)
		return
	}
	e.good("The daemon runs. Its log is %s.", e.Dir.Log())
	for _, session := range reply.Sessions {
		name := cmp.Or(session.Handle, "A new session")
		if session.Problem != "" {
			e.problem("%s, in %s, is not up to date on the server: %s", name, session.Tool, session.Problem)
			continue
		}
		e.good("%s, in %s, is %s.", name, session.Tool, session.State)
	}
}

func (e *examination) checkTools(ctx context.Context) {
	plugins, err := machine.Plugins.Read(e.Dir)
	if err != nil {
		e.problem("%v", err)
		return
	}
	for _, tool := range aitool.All {
		setup, connected := plugins[tool.ID()]
		if !connected {
			if _, err := exec.LookPath(tool.ID()); err == nil {
				e.note("%s is installed, and has no plugin. `meshdeck connect` adds one.", tool.Name())
			}
			continue
		}
		if _, err := os.Stat(setup.Program); err != nil {
			e.problem("%s is no longer at %s. Run `meshdeck connect`.", tool.Name(), setup.Program)
			continue
		}
		problems := tool.Check(ctx, setup)
		for _, problem := range problems {
			e.problem("%s: %s", tool.Name(), problem)
		}
		if len(problems) == 0 {
			e.good("%s has its plugin.", tool.Name())
		}
	}
}
