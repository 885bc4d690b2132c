package localdb

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// home is the folder that holds the cluster, its socket and its log.
type home struct {
	dir *os.File
	// path reaches the folder from this process, and childPath from PostgreSQL.
	path, childPath string
	// owner is who PostgreSQL runs as when Meshdeck is root, which PostgreSQL refuses to be.
	owner *syscall.Credential
}

func openHome(path string) (*home, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w", err)
	}
	h := &home{}
	if os.Geteuid() == 0 {
		if h.owner, err = handOver(path); err != nil {
			return nil, err
		}
	}
	if h.dir, err = os.Open(path); err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w", err)
	}
	h.path, h.childPath = reach(h.dir)
	return h, nil
}

// handOver gives a folder of root's to an unprivileged user, and returns the folder's owner.
func handOver(path string) (*syscall.Credential, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return nil, err
	}
	if stat.Uid != 0 {
		return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(u.Uid)
			gid, _ := strconv.Atoi(u.Gid)
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(path, uid, gid)
		}
	}
	return nil, fmt.Errorf("PostgreSQL will not run as root, and there is no user named postgres or nobody: add one, or run Meshdeck as another user")
}

// majorVersion is the PostgreSQL version that made the cluster, or "" before there is one.
func (h *home) majorVersion() string {
	version, _ := os.ReadFile(filepath.Join(h.path, "data", "PG_VERSION"))
	return strings.TrimSpace(string(version))
}

// initialise creates the cluster under a temporary name, so that an interrupted first run leaves no half-made one.
func (h *home) initialise(ctx context.Context, bin string) error {
	if h.majorVersion() != "" {
		return nil
	}
	fresh := filepath.Join(h.path, "data.new")
	if err := os.RemoveAll(fresh); err != nil {
		return err
	}
	out, err := h.command(ctx, filepath.Join(bin, "initdb"), "--pgdata", filepath.Join(h.childPath, "data.new"),
		"--username", superuser, "--auth", "trust", "--encoding", "UTF8", "--locale", "C").CombinedOutput()
	if err != nil {
		return fmt.Errorf("cannot create the database in %s: %w: %s", h.dir.Name(), err, lastLine(out))
	}
	return os.Rename(fresh, filepath.Join(h.path, "data"))
}

func (h *home) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	// A bare environment keeps the operator's secrets and PG* settings out of it.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	cmd.ExtraFiles = []*os.File{h.dir}
	// Its own process group keeps Ctrl-C from stopping it before requests have drained.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.owner, Setpgid: true}
	stopWithParent(cmd.SysProcAttr)
	return cmd
}

// lastLine picks the line of PostgreSQL's output that says what went wrong.
func lastLine(out []byte) string {
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	for i := len(lines) - 1; i >= 0; i-- {
		if strings.Contains(lines[i], "FATAL") || strings.Contains(lines[i], "error") {
			return lines[i]
		}
	}
	return lines[len(lines)-1]
}
