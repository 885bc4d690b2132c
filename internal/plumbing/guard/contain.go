package guard

import (
	"fmt"
	"runtime/debug"
)

// Contain turns a panic into an error. The server does that for a request's own goroutine, and one in any other would end the process.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
