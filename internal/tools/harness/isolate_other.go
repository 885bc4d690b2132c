//go:build !linux

package harness

import "errors"

// Isolate needs Linux's network namespaces.
func Isolate() error { return errors.ErrUnsupported }
