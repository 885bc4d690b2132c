package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

// PostgresPID is the process of a data folder's built-in database.
func PostgresPID(dataDir string) (int, error) {
	content, err := os.ReadFile(filepath.Join(dataDir, "postgres", "data", "postmaster.pid"))
	if err != nil {
		return 0, err
	}
	first, _, _ := strings.Cut(string(content), "\n")
	return strconv.Atoi(first)
}

// FreezePostgres suspends that process and its children, so that their connections stay open and silent. It needs Linux.
func FreezePostgres(dataDir string) (thaw func(), err error) {
	parent, err := PostgresPID(dataDir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Kill(parent, syscall.SIGSTOP); err != nil {
		return nil, fmt.Errorf("suspend PostgreSQL: %w", err)
	}
	family := []int{parent}
	thaw = func() {
		for _, pid := range family {
			_ = syscall.Kill(pid, syscall.SIGCONT) // It may have ended.
		}
	}
	all, err := procfs.AllProcs()
	if err != nil {
		thaw()
		return nil, err
	}
	for _, p := range all {
		if stat, _ := p.Stat(); stat.PPID == parent {
			family = append(family, p.PID)
			_ = syscall.Kill(p.PID, syscall.SIGSTOP)
		}
	}
	return thaw, nil
}
