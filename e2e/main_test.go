// Package e2e_test runs the real program, in a real browser.
package e2e_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
	// blankData is a data folder with no account. Copying it is much quicker than a first run.
	blankData string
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
	blankData = filepath.Join(dir, "blank")
	first, err := program.Start(context.Background(), "serve", "--listen", "127.0.0.1:0", "--data-dir", blankData)
	if err != nil {
		return err
	}
	if err := first.Stop(os.Interrupt); err != nil {
		return err
	}
	var stop func()
	browser, stop, err = chrome.LaunchShell(context.Background())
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
	// faulty says that the test causes errors on purpose.
	faulty bool
}

func serve(t *testing.T, flags ...string) *site {
	s := &site{t: t, dir: t.TempDir(), flags: flags}
	// PostgreSQL's files must keep their owner and mode.
	Check(t, exec.CommandContext(t.Context(), "cp", "-Rp", blankData+"/.", s.dir).Run())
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
		output := strings.Replace(process.Output(), process.Link, "", 1)
		Lacks(s.t, output, "panic", "mdk_")
		if !s.faulty {
			Lacks(s.t, output, "level=ERROR")
		}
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

// wholeBrowser starts one for a test that needs windows or notifications.
func wholeBrowser(t *testing.T) context.Context {
	whole, stop, err := chrome.Launch(context.Background())
	t.Cleanup(stop)
	Check(t, err)
	return whole
}

func (s *site) signIn(link string) tab { return s.signInWith(browser, link) }

func (s *site) signInWith(browser context.Context, link string) tab {
	p := newTab(browser, s.t, s.Origin, chromedp.WithNewBrowserContext())
	Check(s.t, p.Do(chromedp.Navigate(link)))
	p.fill("Password", Password)
	p.follow("Save and sign in")
	return p
}
