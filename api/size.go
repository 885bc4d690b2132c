package api

import (
	"strconv"
	"strings"
)

// Size writes a number of bytes for people, such as 1.5 MiB.
func Size(bytes int64) string {
	amount, unit := float64(bytes), "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if amount < 1024 {
			break
		}
		amount, unit = amount/1024, larger
	}
	return strings.TrimSuffix(strconv.FormatFloat(amount, 'f', 1, 64), ".0") + " " + unit
}
