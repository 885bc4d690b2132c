package main

import (
	"context"
	"errors"
	"fmt"
)

// Ctrl-C is a clean way for a server to end. Any other command that it cuts short fails, so that a script does not go on.

var errInterrupted = errors.New("it was interrupted")

// stoppedCleanly is for what a server returns.
func stoppedCleanly(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// explainInterruption is for what any command returns.
func explainInterruption(err error) error {
	if errors.Is(err, context.Canceled) {
		return errInterrupted
	}
	return err
}

// unfinished says what has become of a command's work, and why.
func unfinished(ctx context.Context, outcome string, cause error) error {
	if ctx.Err() != nil {
		cause = errInterrupted
	}
	return fmt.Errorf("%s: %w", outcome, cause)
}
