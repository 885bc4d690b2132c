//go:build !linux

package localdb

import (
	"os"
	"syscall"
)

func pathsTo(dir *os.File) (path, childPath string) { return dir.Name(), dir.Name() }

// stopWithParent does nothing: only Linux can signal a child when its parent dies.
func stopWithParent(*syscall.SysProcAttr) {}

// allocate has a file take so many bytes of the disk.
func allocate(file *os.File, size int64) error {
	_, err := file.Write(make([]byte, size))
	return err
}
