package localdb

import (
	"fmt"
	"os"
	"syscall"
)

// pathsTo names the folder by its descriptor. That path fits a socket's 107 bytes however deep the
// folder is, and lets an unprivileged PostgreSQL in below a folder that only root may enter.
func pathsTo(dir *os.File) (path, childPath string) {
	return fmt.Sprintf("/proc/self/fd/%d", dir.Fd()), "/proc/self/fd/3"
}

// stopWithParent has PostgreSQL shut down cleanly even when Meshdeck is killed.
func stopWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGINT }

// allocate has a file take so many bytes of the disk.
func allocate(file *os.File, size int64) error { return syscall.Fallocate(int(file.Fd()), 0, 0, size) }
