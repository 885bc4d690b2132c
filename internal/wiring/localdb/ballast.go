package localdb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
)

// PostgreSQL stops when it cannot extend its log, and then cannot start. Messages never use the disk's reserve, but other programs may.
// So a file holds some of the disk, and gives it up when nothing else is left.
const (
	ballastName = "ballast"
	maxBallast  = 64 << 20
	// segment is how much the log grows by at once.
	segment = 16 << 20
)

// logSettings keep the log within half of the reserve.
func logSettings(usage disk.Usage) []string {
	return []string{"min_wal_size=32MB", fmt.Sprintf("max_wal_size=%dMB", max(2*segment, usage.Reserve/2)>>20)}
}

func (f *folder) ballastPath() string { return filepath.Join(f.path, ballastName) }

// makeRoomToStart drops all of the ballast if PostgreSQL could not start without that.
func (f *folder) makeRoomToStart(usage disk.Usage) {
	if usage.Free < 2*segment {
		// If there is none, PostgreSQL says what it lacks.
		_ = os.Remove(f.ballastPath())
	}
}

// tendBallast lays the ballast in while the disk has room. When it has none, a part is kept back for the next start.
func (f *folder) tendBallast(ctx context.Context, url string) error {
	usage, err := disk.Measure(f.path)
	if err != nil {
		return err
	}
	var held int64
	if info, err := os.Stat(f.ballastPath()); err == nil {
		held = info.Size()
	}
	whole := min(maxBallast, usage.Reserve)
	if held < whole && usage.Free > usage.Reserve+whole {
		return f.writeBallast(whole)
	}
	if usage.Free < 2*segment && held > whole/4 {
		if err := os.Truncate(f.ballastPath(), whole/4); err != nil {
			return fmt.Errorf("give up the ballast: %w", err)
		}
	}
	if usage.Free < whole {
		return checkpoint(ctx, url)
	}
	return nil
}

func (f *folder) writeBallast(size int64) error {
	file, err := os.OpenFile(f.ballastPath(), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return fmt.Errorf("create the ballast: %w", err)
	}
	defer file.Close()
	if err := allocate(file, size); err != nil {
		return fmt.Errorf("write the ballast: %w", err)
	}
	return nil
}

// checkpoint lets PostgreSQL write its log into the files that it has.
func checkpoint(ctx context.Context, url string) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return fmt.Errorf("connect for a checkpoint: %w", err)
	}
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, "CHECKPOINT").Close(); err != nil {
		return fmt.Errorf("make a checkpoint: %w", err)
	}
	return nil
}
