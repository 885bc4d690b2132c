// Package harness drives the real program from outside, for the end-to-end tests, the benchmark and the screenshots.
package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

const startTimeout = time.Minute

var (
	originPattern = regexp.MustCompile(`running at (https?://[^\s,]+)`)
	linkPattern   = regexp.MustCompile(`https?://\S+/welcome/\S+`)
)

// Program is the path of a built meshdeck.
type Program string

// Build compiles the program into dir.
func Build(ctx context.Context, dir string) (Program, error) { return build(ctx, "", dir) }

// BuildCommit compiles a commit of this repository in dir, which it creates.
func BuildCommit(ctx context.Context, dir, commit string) (Program, error) {
	source := filepath.Join(dir, "source")
	for _, args := range [][]string{
		{"clone", "--quiet", "--shared", "--no-checkout", ".", source},
		{"-C", source, "checkout", "--quiet", "--detach", commit},
	} {
		if out, err := exec.CommandContext(ctx, "git", args...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("check out %s: %w: %s", commit, err, out)
		}
	}
	return build(ctx, source, dir)
}

func build(ctx context.Context, source, dir string) (Program, error) {
	path := filepath.Join(dir, "meshdeck")
	cmd := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/meshdeck/meshdeck/cmd/meshdeck")
	cmd.Dir = source
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build: %w: %s", err, out)
	}
	return Program(path), nil
}

// Run runs a command to its end, and returns the last line of all that it printed.
func (p Program) Run(ctx context.Context, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, string(p), args...).CombinedOutput()
	text := strings.TrimSpace(string(out))
	if err != nil {
		return text, fmt.Errorf("%w: %s", err, text)
	}
	return text[strings.LastIndex(text, "\n")+1:], nil
}

// Process is a running server.
type Process struct {
	// Origin is where it serves, and Link the one-time link that it printed, if any.
	Origin, Link string
	PID          int

	cmd    *exec.Cmd
	exited chan struct{}
	err    error
	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs a server and waits until it says that it is serving.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.PID = cmd.Process.Pid
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	deadline := time.After(startTimeout)
	for {
		output := p.Output()
		if match := originPattern.FindStringSubmatch(output); match != nil {
			p.Origin, p.Link = match[1], linkPattern.FindString(output)
			return p, nil
		}
		select {
		case <-p.exited:
			return nil, fmt.Errorf("it stopped (%w): %s", p.err, p.Output())
		case <-deadline:
			return nil, errors.Join(fmt.Errorf("it did not start: %s", output), p.Stop(os.Kill))
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Start runs the program as a server.
func (p Program) Start(ctx context.Context, args ...string) (*Process, error) {
	return Start(exec.CommandContext(context.WithoutCancel(ctx), string(p), args...))
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output is all that it has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Stop signals the process, unless it has ended, and returns how it ended.
func (p *Process) Stop(signal os.Signal) error {
	_ = p.cmd.Process.Signal(signal)
	<-p.exited
	return p.err
}
