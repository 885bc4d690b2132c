package localdb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// folder holds the cluster, its socket and its log.
type folder struct {
	dir *os.File
	// path reaches the folder from this process, and childPath from PostgreSQL.
	path, childPath string
	// owner is who PostgreSQL runs as when Meshdeck is root, which PostgreSQL refuses to be.
	owner *syscall.Credential
}

func openFolder(path string) (*folder, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w", err)
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w", err)
	}
	f := &folder{}
	if os.Geteuid() == 0 {
		f.owner, err = unprivilegedOwner(path)
		if err != nil {
			return nil, err
		}
	}
	f.dir, err = os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w", err)
	}
	f.path, f.childPath = pathsTo(f.dir)
	return f, nil
}

// unprivilegedOwner returns a folder's owner. If that is root, it first gives the folder to another user.
func unprivilegedOwner(path string) (*syscall.Credential, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return nil, fmt.Errorf("find the owner of %s: %w", path, err)
	}
	if stat.Uid != 0 {
		return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		owner, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, _ := strconv.Atoi(owner.Uid)
		gid, _ := strconv.Atoi(owner.Gid)
		if err := os.Chown(path, uid, gid); err != nil {
			return nil, fmt.Errorf("give the data folder to the user %s: %w", name, err)
		}
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
	}
	return nil, errors.New("PostgreSQL will not run as root, and there is no user named postgres or nobody: " +
		"add one, or run Meshdeck as another user")
}

// major is the PostgreSQL version that created the cluster, or 0 before there is one.
func (f *folder) major() int {
	version, _ := os.ReadFile(filepath.Join(f.path, "data", "PG_VERSION"))
	major, _ := strconv.Atoi(strings.TrimSpace(string(version)))
	return major
}

// url spells everything out, so that PG* variables meant for another database have no say.
func (f *folder) url() string {
	return "postgres:///postgres?" + url.Values{"host": {f.path}, "port": {port}, "user": {superuser}, "sslmode": {"disable"}}.Encode()
}

// initialise creates the cluster under a temporary name, so that an interrupted first run leaves no half-created one.
func (f *folder) initialise(ctx context.Context, bin string) error {
	if f.major() != 0 {
		return nil
	}
	fresh := filepath.Join(f.path, "data.new")
	if err := os.RemoveAll(fresh); err != nil {
		return fmt.Errorf("remove a half-created database: %w", err)
	}
	cmd := f.command(ctx, filepath.Join(bin, "initdb"), "--pgdata", filepath.Join(f.childPath, "data.new"),
		"--username", superuser, "--auth", "trust", "--encoding", "UTF8", "--locale", "C")
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := run(cmd, func() {}); err != nil {
		return fmt.Errorf("cannot create the database in %s: %w: %s", f.dir.Name(), err, failureLine(out.Bytes()))
	}
	if err := os.Rename(fresh, filepath.Join(f.path, "data")); err != nil {
		return fmt.Errorf("move the new database into place: %w", err)
	}
	return nil
}

func (f *folder) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	// A bare environment keeps the operator's secrets and PG* settings out of it.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	cmd.ExtraFiles = []*os.File{f.dir}
	// Its own process group keeps Ctrl-C from stopping it before requests have drained.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: f.owner, Setpgid: true}
	stopWithParent(cmd.SysProcAttr)
	return cmd
}

// failureLine picks the line of PostgreSQL's output that says what went wrong.
func failureLine(out []byte) string {
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	for i := len(lines) - 1; i >= 0; i-- {
		if strings.Contains(lines[i], "FATAL") || strings.Contains(lines[i], "error") {
			return lines[i]
		}
	}
	return lines[len(lines)-1]
}
