package aitool

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// claudePermissions matches the tools whose prompt is a plain yes or no. Others put a question or a plan to the person.
var claudePermissions = regexp.MustCompile(`^(Bash|Edit|MultiEdit|Write|NotebookEdit|Read|Glob|Grep|WebFetch|WebSearch|Skill|mcp__.+)$`)

type permissionDecision struct {
	Behavior string `json:"behavior"`
	Message  string `json:"message,omitempty"`
}

// decide runs while the terminal shows the same prompt. The first answer counts.
func (c claude) decide(in hookInput, ask func(Event) Answer) Output {
	if !claudePermissions.MatchString(in.Tool) {
		return Output{}
	}
	event := in.event(c, Deciding)
	event.Call = callKey(in.Tool, in.Arguments)
	var decision permissionDecision
	switch answer := in.askPermission(event, in.Tool, ask); answer.Decision {
	case messaging.Allow:
		decision = permissionDecision{Behavior: "allow"}
	case messaging.Deny:
		decision = permissionDecision{Behavior: "deny", Message: answer.denialText()}
	default:
		return Output{}
	}
	return printJSON(hookOutput{Specific: specificOutput{Event: in.Name, Decision: decision}})
}

// callKey stands in for a tool call's id, which a permission's hook is not given. It is "" if there is no call.
func callKey(tool string, arguments json.RawMessage) string {
	canonical := jsontext.Value(bytes.Clone(arguments))
	if err := canonical.Canonicalize(); err != nil {
		return ""
	}
	return fmt.Sprintf("%s %x", tool, sha256.Sum256(canonical))
}

// PromptWatch finds the end of a prompt in Claude Code's transcript. No hook fires at Esc, or at Yes until the call has ended.
// The transcript's form is not documented. If it changes, the prompt's end is only learned later.
type PromptWatch struct {
	path, call string
	since      time.Time
	offset     int64
}

// WatchPrompt begins at the end of an event's Transcript.
func WatchPrompt(event Event) *PromptWatch {
	watch := &PromptWatch{path: event.Transcript, call: event.Call, since: time.Now().Truncate(time.Millisecond)}
	if info, err := os.Stat(watch.path); err == nil {
		watch.offset = info.Size()
	}
	return watch
}

// IsOver reads the lines that are new, and reports whether the call has begun or the turn was interrupted.
func (w *PromptWatch) IsOver() bool {
	file, err := os.Open(w.path)
	if err != nil {
		return false
	}
	defer file.Close()
	if _, err := file.Seek(w.offset, io.SeekStart); err != nil {
		return false
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return false
		}
		w.offset += int64(len(line))
		if w.endsPrompt(line) {
			return true
		}
	}
}

func (w *PromptWatch) endsPrompt(line []byte) bool {
	var row struct {
		Type, Name string
		Timestamp  time.Time
		Input      json.RawMessage
		Message    struct{ Content []struct{ Text string } }
	}
	if err := json.Unmarshal(line, &row); err != nil || row.Timestamp.Before(w.since) {
		return false
	}
	if row.Type == "call-started" {
		return callKey(row.Name, row.Input) == w.call
	}
	return row.Type == "user" && len(row.Message.Content) > 0 && strings.HasPrefix(row.Message.Content[0].Text, "[Request interrupted")
}
