package localdb

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// The testkit is built on this package, so these tests do without it.
func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *DB {
	t.Helper()
	db, err := Open(t.Context(), Options{Dir: dir, Progress: io.Discard, Settings: []string{"fsync=off"}})
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

// plant writes a file as the database's user would have.
func plant(t *testing.T, path, content string, owner *syscall.Credential) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(content), 0o600))
	if owner != nil {
		check(t, os.Chown(path, int(owner.Uid), int(owner.Gid)))
	}
}

func TestLocksFromBeforeAPowerCutStopNothingAndTheProcessesThatTheyNameAreLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir)
	own, err := os.ReadFile(db.folder.pidPath())
	check(t, err)
	owner, afterPID := db.folder.owner, string(own[len(fmt.Sprint(db.process.pid.Load())):])
	check(t, db.Close())

	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	stranger.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
	check(t, stranger.Start())
	strangerEnded := make(chan error, 1)
	go func() { strangerEnded <- stranger.Wait() }()
	other := open(t, t.TempDir())
	othersSession := connect(t, other.URL())
	othersLock, err := os.ReadFile(other.folder.pidPath())
	check(t, err)

	naming := func(pid any) string { return fmt.Sprint(pid) + afterPID }
	for name, locks := range map[string]struct{ data, socket string }{
		"a process of the same user":                {naming(stranger.Process.Pid), naming(stranger.Process.Pid)},
		"another folder's PostgreSQL":               {naming(other.process.pid.Load()), naming(other.process.pid.Load())},
		"that, which also has the same memory's id": {string(othersLock), string(othersLock)},
		"a different process in each":               {naming(other.process.pid.Load()), naming(stranger.Process.Pid)},
		"empty files":                               {"", ""},
		"files of zeros":                            {"\x00\x00\x00\x00", "\x00\x00\x00\x00"},
	} {
		t.Run(name, func(t *testing.T) {
			plant(t, filepath.Join(FolderIn(dir), "data", "postmaster.pid"), locks.data, owner)
			plant(t, filepath.Join(FolderIn(dir), ".s.PGSQL.5432.lock"), locks.socket, owner)
			began := time.Now()
			check(t, connect(t, open(t, dir).URL()).Ping(t.Context()))
			if took := time.Since(began); took >= predecessorTimeout {
				t.Errorf("it waited %s for a stranger", took)
			}
		})
	}
	check(t, othersSession.Ping(t.Context()))
	if len(strangerEnded) > 0 {
		t.Errorf("the stranger ended: %v", <-strangerEnded)
	}
}

func TestItNeverStartsBesideAProcessOfItsPredecessor(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir)
	survivor := int(connect(t, db.URL()).PgConn().PID())
	check(t, syscall.Kill(survivor, syscall.SIGSTOP))
	check(t, syscall.Kill(int(db.process.pid.Load()), syscall.SIGKILL))
	t.Log(<-db.Failed())
	check(t, db.Close())

	const survivesFor = 700 * time.Millisecond
	began := time.Now()
	time.AfterFunc(survivesFor, func() { _ = syscall.Kill(survivor, syscall.SIGCONT) })
	check(t, connect(t, open(t, dir).URL()).Ping(t.Context()))
	if took := time.Since(began); took < survivesFor {
		t.Errorf("it started after %s, while a process could still write to the folder", took)
	}
}

func TestWhatAPredecessorStillWritesStaysOutOfTheNewLog(t *testing.T) {
	t.Parallel()
	f, err := openFolder(t.TempDir())
	check(t, err)
	defer f.dir.Close()
	earlier, err := f.newLog()
	check(t, err)
	defer earlier.Close()
	present, err := f.newLog()
	check(t, err)
	defer present.Close()

	_, err = present.WriteString("FATAL: " + stillInUse + "\n")
	check(t, err)
	_, err = earlier.WriteString("FATAL: terminating connection due to unexpected postmaster exit\n")
	check(t, err)
	log, err := os.ReadFile(present.Name())
	check(t, err)
	if got := failureLine(log); got != "FATAL: "+stillInUse {
		t.Errorf("the cause is given as %q", got)
	}
}
