package localdb

import (
	"fmt"
	"os"
	"path/filepath"
)

// PostgreSQL's own cache is a part of its data's size, in MiB. The rest is left to the system's, which gives way to other programs.
const cachedPart, leastCache, mostCache = 6, 16, 128

// memorySettings size PostgreSQL for the data that it has as it starts.
func (f *folder) memorySettings() []string {
	var size int64
	// A file that cannot be seen only makes the cache smaller.
	files, _ := filepath.Glob(filepath.Join(f.path, "data", "base", "*", "*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	cache := min(max(size>>20/cachedPart, leastCache), mostCache)
	return []string{fmt.Sprintf("shared_buffers=%dMB", cache), "max_logical_replication_workers=0"}
}
