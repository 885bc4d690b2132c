package server

import (
	"testing"
	"time"
)

func TestChangingTheProblemsInAnAnswerLeavesThoseRemembered(t *testing.T) {
	const problem = "The last backup failed."
	server := &installation{problems: []string{problem}, measured: time.Now()}
	for range 2 {
		problems, err := server.Problems(t.Context())
		if err != nil || problems[0] != problem {
			t.Fatalf("got %q, %v", problems, err)
		}
		problems[0] = "overwritten"
	}
}
