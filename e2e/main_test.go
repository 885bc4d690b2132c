// Package e2e_test runs the real program, in a real browser.
package e2e_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/meshdeck/meshdeck/e2e/chrome"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var (
	program harness.Program
	browser context.Context
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	dir, err := os.MkdirTemp("", "meshdeck-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// One test runs the program as another user.
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	if program, err = harness.Build(context.Background(), dir); err != nil {
		return err
	}
	var stop func()
	browser, stop, err = chrome.Launch(context.Background())
	defer stop()
	if err != nil {
		return fmt.Errorf("start Chromium, which `make test` installs: %w", err)
	}
	m.Run()
	return nil
}

// site is a running program with a data folder of its own.
type site struct {
	*harness.Process
	t     *testing.T
	dir   string
	flags []string
}

func serve(t *testing.T, flags ...string) *site {
	s := &site{t: t, dir: t.TempDir(), flags: flags}
	s.start("127.0.0.1:0")
	return s
}

func (s *site) start(address string) {
	s.t.Helper()
	process, err := program.Start(s.t.Context(), append([]string{"serve", "--listen", address, "--data-dir", s.dir}, s.flags...)...)
	Check(s.t, err)
	s.Process = process
	s.t.Cleanup(func() {
		_ = process.Stop(os.Interrupt)
		Lacks(s.t, strings.Replace(process.Output(), process.Link, "", 1), "level=ERROR", "panic", "mdk_")
	})
}

func (s *site) restart() { s.start(strings.TrimPrefix(s.Origin, "http://")) }

func (s *site) command(args ...string) string {
	s.t.Helper()
	last, err := program.Run(s.t.Context(), append(args, "--data-dir", s.dir)...)
	Check(s.t, err)
	return last
}

// account adds one, and returns its API caller and its link.
func (s *site) account(handle string) (Caller, string) {
	link := s.command("account", "add", handle)
	return Caller{T: s.t, Origin: s.Origin, Handle: handle, Token: s.command("account", "token", handle)}, link
}

// signedIn starts a program with one account, whose owner is at the overview.
func signedIn(t *testing.T) (*site, Caller, tab) {
	s := serve(t)
	owner, link := s.account("acme")
	return s, owner, s.signIn(link)
}

func (s *site) signIn(link string) tab {
	p := newTab(browser, s.t, s.Origin, chromedp.WithNewBrowserContext())
	Check(s.t, p.Do(chromedp.Navigate(link)))
	p.fill("Password", Password)
	p.follow("Save and sign in")
	return p
}
