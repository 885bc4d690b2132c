package harness

import (
	"crypto/rand"
	"encoding/base64"
)

// Noise is so many bytes of base64, which neither compress nor repeat.
func Noise(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // It never fails.
	return base64.StdEncoding.EncodeToString(random)[:bytes]
}
