package aitool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
)

const commandTimeout = time.Minute

func (s Setup) variable(name string) string {
	for _, entry := range s.Env {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// folder is the one that a variable names, or else one in the user's home.
func (s Setup) folder(variable, inHome string) string {
	return cmp.Or(s.variable(variable), filepath.Join(s.variable("HOME"), inHome))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// command runs the tool in the plugin's folder, so that no project's settings count and the tool asks to trust none.
func (s Setup) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.Program, args...)
	if exists(s.Dir) {
		cmd.Dir = s.Dir
	}
	others := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(SettingVariables, name)
	})
	cmd.Env = slices.Concat(others, s.Env)
	// A server that the tool starts may keep its output open.
	cmd.WaitDelay = time.Second
	return cmd
}

// run returns what a command of the tool's prints. It can ask the user nothing.
func (s Setup) run(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := s.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		said := strings.TrimSpace(stderr.String() + stdout.String())
		return nil, fmt.Errorf("`%s %s` failed (%w): %.500s", filepath.Base(s.Program), strings.Join(args, " "), err, said)
	}
	return stdout.Bytes(), nil
}

func (s Setup) runJSON(ctx context.Context, answer any, args ...string) error {
	output, err := s.run(ctx, args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(output, answer); err != nil {
		return fmt.Errorf("read the answer of `%s %s`: %w", filepath.Base(s.Program), strings.Join(args, " "), err)
	}
	return nil
}

// tryToRun is for a command that fails if the tool or the plugin has already gone. What it leaves is then removed without it.
func (s Setup) tryToRun(ctx context.Context, args ...string) { _, _ = s.run(ctx, args...) }

// quote makes text one word in any shell. Gemini CLI and Claude Code fill in variables even inside quotes, so none is left whole.
func quote(text string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `$`, `$''`).Replace(text) + "'"
}
