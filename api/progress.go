package api

import (
	"bufio"
	"bytes"
	"context"
	"io"
)

// ProgressType in Accept asks a call that takes a file to send a ProgressLine now and then. Its usual answer is the last line.
const ProgressType = "application/x-ndjson"

// Progress is how far a long call has come.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

// ProgressLine is one line before the answer.
type ProgressLine struct {
	Progress Progress `json:"progress"`
}

type progressKey struct{}

// WithProgress has the calls that are made or served under a context report their progress.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// ReportProgress tells whoever asked for it, if anyone did.
func ReportProgress(ctx context.Context, progress Progress) {
	if report, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		report(progress)
	}
}

func (s Spec) reportsProgress(ctx context.Context) bool {
	return s.TakesFile() && ctx.Value(progressKey{}) != nil
}

// followProgress reports an answer's first lines, and returns the rest. A failure to read is left for the rest's reader to meet.
func followProgress(ctx context.Context, answer io.Reader) io.Reader {
	const start = `{"progress":`
	lines := bufio.NewReader(answer)
	for {
		if next, _ := lines.Peek(len(start)); !bytes.Equal(next, []byte(start)) {
			return lines
		}
		text, _ := lines.ReadSlice('\n')
		var line ProgressLine
		if unmarshal(text, &line) == nil {
			ReportProgress(ctx, line.Progress)
		}
	}
}
