//go:build !linux

package localdb

import (
	"os"
	"syscall"
)

func pathsTo(dir *os.File) (path, childPath string) { return dir.Name(), dir.Name() }

// stopWithParent does nothing: only Linux can signal a child when its parent dies.
func stopWithParent(*syscall.SysProcAttr) {}
