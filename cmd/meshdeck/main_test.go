package main

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// asProgram is the variable with which the tests' own binary is meshdeck.
const asProgram = "RUN_AS_MESHDECK"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	m.Run()
}

// meshdeck has a throw-away home and an empty environment. Its PATH has only a stand-in for OpenCode.
func meshdeck(t *testing.T, args ...string) *exec.Cmd {
	program, err := os.Executable()
	Check(t, err)
	home := t.TempDir()
	Check(t, os.WriteFile(filepath.Join(home, "opencode"), []byte("#!/bin/sh\n"), 0o700))
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = home
	command.Env = []string{asProgram + "=1", "HOME=" + home, "PATH=" + home, "TMPDIR=" + home, "MESHDECK_DATA_DIR=" + home}
	return command
}

func TestHelpAndTheVersionAreFoundAsPeopleAskForThem(t *testing.T) {
	for typed, want := range map[string]struct {
		says  string
		fails bool
	}{
		"help":             {says: "Usage: meshdeck <command>"},
		"--help":           {says: "Usage: meshdeck <command>"},
		"help connect":     {says: "--tools"},
		"help account add": {says: "Usage: meshdeck account add <handle>"},
		"version":          {says: versionLine()},
		"--version":        {says: versionLine()},
		"conect":           {says: "`meshdeck help`", fails: true},
		"help conect":      {says: "conect", fails: true},
	} {
		t.Run(typed, func(t *testing.T) {
			command := meshdeck(t, strings.Fields(typed)...)
			command.Env = append(command.Env, "MESHDECK_VERSION=1.2.3")
			output, err := command.CombinedOutput()
			Has(t, string(output), want.says)
			Equal(t, err != nil, want.fails)
		})
	}
}

func TestOnlyAServerEndsCleanlyAtCtrlC(t *testing.T) {
	const database = " --database-url postgres://meshdeck@SILENT/meshdeck"
	for typed, exitCode := range map[string]int{
		"serve --listen 127.0.0.1:0" + database: 0,
		"demo --listen 127.0.0.1:0" + database:  0,
		"account add acme" + database:           1,
		"account suspend acme" + database:       1,
		"key rotate" + database:                 1,
		"backup file" + database:                1,
		"connect --yes --device SILENT":         1,
	} {
		name, _, _ := strings.Cut(typed, " --")
		t.Run(name, func(t *testing.T) {
			silent, err := net.Listen("tcp", "127.0.0.1:0")
			Check(t, err)
			context.AfterFunc(t.Context(), func() { _ = silent.Close() })
			var said strings.Builder
			command := meshdeck(t, strings.Fields(strings.ReplaceAll(typed, "SILENT", silent.Addr().String()))...)
			command.Stderr = &said
			Check(t, command.Start())
			waiting := Receive(t, Later(func() net.Conn {
				conn, _ := silent.Accept()
				return conn
			}))
			defer waiting.Close()

			Check(t, command.Process.Signal(os.Interrupt))
			_ = command.Wait()
			Equal(t, command.ProcessState.ExitCode(), exitCode)
			Equal(t, strings.Contains(said.String(), "it was interrupted"), exitCode != 0)
		})
	}
}
