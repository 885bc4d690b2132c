//go:build long

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func init() { kills, databaseRestarts = 20, 5 }

func TestInstalledProgramsDoTheMainJobAsAnOrdinaryUser(t *testing.T) {
	for name, install := range map[string]string{
		"archive": `sh tools/dist.sh "$1/dist" ` + runtime.GOOS + "/" + runtime.GOARCH +
			` && cd "$1/dist" && shasum -c SHA256SUMS && tar -xzf *.tar.gz --strip-components 1 -C "$1"`,
		"git": `git clone -q "file://$PWD" "$1/source" && cd "$1/source" && GOBIN="$1" go install ./cmd/meshdeck && rm -rf "$1/source"`,
	} {
		t.Run(name, func(t *testing.T) {
			home, err := os.MkdirTemp("", "home")
			Check(t, err)
			defer os.RemoveAll(home)
			script := exec.CommandContext(t.Context(), "sh", "-c", install, "sh", home)
			script.Dir = ".."
			if out, err := script.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			installed := func(args ...string) *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), filepath.Join(home, "meshdeck"), args...)
				cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
				if os.Geteuid() == 0 {
					const nobody = 65534
					Check(t, os.Chown(home, nobody, nobody))
					cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
				}
				return cmd
			}
			process, err := harness.Start(installed("--listen", "127.0.0.1:0"))
			Check(t, err)
			defer func() { Check(t, process.Stop(syscall.SIGTERM)) }()
			b := Browser{T: t, Visitor: harness.NewVisitor(process.Origin)}
			b.Submit(process.Link, "login", "acme", "password", Password)
			page := b.Watch("/me/messages")
			token, err := installed("account", "token", "acme").Output()
			Check(t, err)
			Caller{T: t, Origin: process.Origin, Token: string(token[:len(token)-1])}.Agent("bot").Say("acme", "installed and working")
			page.Await("installed and working")
			Check(t, installed("backup", "backup.gz").Run())
			version, err := installed("version").Output()
			Check(t, err)
			if archives, _ := filepath.Glob(filepath.Join(home, "dist", "*.tar.gz")); name == "archive" {
				Has(t, archives[0], "meshdeck_"+strings.Fields(string(version))[1]+"_")
			}
		})
	}
}
