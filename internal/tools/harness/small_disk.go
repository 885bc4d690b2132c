package harness

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// SmallDisk is a file system in memory, mounted in a namespace of its own, so that nothing outlasts this process. It needs Linux.
type SmallDisk struct {
	// Dir reaches it from here.
	Dir string

	holder *exec.Cmd
	hold   io.Closer
}

// NewSmallDisk mounts one of so many MiB over an empty folder.
func NewSmallDisk(ctx context.Context, folder string, mebibytes int) (*SmallDisk, error) {
	const script = `mount -t tmpfs -o "size=$1m" tmpfs "$2" && echo mounted && exec cat`
	args := []string{"--mount", "sh", "-c", script, "sh", fmt.Sprint(mebibytes), folder}
	if os.Geteuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	holder := exec.CommandContext(context.WithoutCancel(ctx), "unshare", args...)
	var complaint strings.Builder
	holder.Stderr = &complaint
	hold, err := holder.StdinPipe()
	if err != nil {
		return nil, err
	}
	said, err := holder.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := holder.Start(); err != nil {
		return nil, fmt.Errorf("run unshare: %w", err)
	}
	if _, err := bufio.NewReader(said).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("mount a small disk: %w: %s", holder.Wait(), &complaint)
	}
	return &SmallDisk{Dir: fmt.Sprint("/proc/", holder.Process.Pid, "/root", folder), holder: holder, hold: hold}, nil
}

func (d *SmallDisk) filler() string { return filepath.Join(d.Dir, "filler") }

// Fill takes every byte that is left, as another program might.
func (d *SmallDisk) Fill() error {
	file, err := os.OpenFile(d.filler(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	for block := make([]byte, 64<<10); ; {
		_, err := file.Write(block)
		if errors.Is(err, syscall.ENOSPC) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Empty gives back what Fill took.
func (d *SmallDisk) Empty() error { return os.Remove(d.filler()) }

// Close unmounts it.
func (d *SmallDisk) Close() error { return errors.Join(d.hold.Close(), d.holder.Wait()) }
