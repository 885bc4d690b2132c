package disk_test

import (
	"errors"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
)

func TestWhatIsPromisedCountsAsUsedUntilItIsWritten(t *testing.T) {
	const petabyte = 1 << 50
	d := &disk.Disk{Path: t.TempDir()}
	failure := errors.New("the work failed")
	for _, step := range []struct {
		name string
		work func() error
		want int64
	}{
		{"work that fails writes nothing", func() error { return failure }, 1},
		{"what is promised meanwhile is still owed", func() error { d.Promise(petabyte); return nil }, 1},
		{"work that ends has written all", func() error { return nil }, 0},
	} {
		d.Promise(petabyte)
		if err := d.Fulfil(step.work); err != nil && !errors.Is(err, failure) {
			t.Fatal(err)
		}
		usage, err := d.Usage()
		if err != nil {
			t.Fatal(err)
		}
		if owed := (petabyte/2 - usage.Free) / petabyte; owed != step.want {
			t.Errorf("%s: %d petabytes are owed, want %d", step.name, owed, step.want)
		}
	}
}
