package api

import (
	"strings"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// UnixLines makes every line end a line feed. Browsers send CRLF whatever was typed.
func UnixLines(s string) string { return lineEnds.Replace(s) }
