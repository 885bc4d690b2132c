package space

import (
	"context"

	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// diskLevel is how near the disk is to its reserve.
type diskLevel int

const (
	diskFine diskLevel = iota
	diskLow
	diskFull
)

// vacuumBytes must have been deleted before it is worth making them reusable at once.
const vacuumBytes = 1 << 20

// watchDisk also has the database reuse what was deleted, once the disk needs that.
func (m *Meter) watchDisk(ctx context.Context) (diskLevel, error) {
	if m.disk == nil {
		return diskFine, nil
	}
	// The margin keeps a disk that hovers at the line from alerting again and again.
	isLow := func(usage disk.Usage) bool {
		if m.keeping.level == diskFine {
			return usage.Free < 2*usage.Reserve
		}
		return usage.Free < 2*usage.Reserve+usage.Reserve/10
	}
	bare, err := disk.Measure(m.disk.Path)
	if err != nil {
		return diskFine, err
	}
	if !isLow(bare) {
		return diskFine, nil
	}
	if err := m.reclaim(ctx); err != nil {
		return diskFine, err
	}
	usage, err := m.disk.Usage()
	switch {
	case err != nil:
		return diskFine, err
	case !isLow(usage):
		return diskFine, nil
	case usage.Free < usage.Reserve:
		return diskFull, nil
	}
	return diskLow, nil
}

// reclaim does not wait for autovacuum, which would leave new messages refused for minutes after a deletion.
func (m *Meter) reclaim(ctx context.Context) error {
	deleted, err := postgres.Value[int64](ctx, m.db, "measure what was deleted", `
		SELECT greatest(0, (SELECT bytes FROM space_peak) - coalesce(sum(own + guests), 0))::bigint FROM account_space`, nil)
	if err != nil {
		return err
	}
	if deleted > m.keeping.reusable && deleted < m.keeping.reusable+vacuumBytes {
		return nil
	}
	if deleted > m.keeping.reusable {
		if err := postgres.Exec(ctx, m.db, "make deleted space reusable", `VACUUM messages, search_texts, search_blocks`, nil); err != nil {
			return err
		}
	}
	m.keeping.reusable = deleted
	m.disk.SetReusable(deleted)
	return nil
}
