package aitool

import (
	"path/filepath"
	"slices"
	"strings"
)

func (c codex) Hook(input []byte, listen bool, ask func(Event) Answer) Output {
	in, ok := readHook(input)
	if !ok || listen {
		return Output{}
	}
	event, ok := c.readEvent(in)
	if !ok {
		return Output{}
	}
	answer := ask(event)
	switch {
	case answer.Stop != "" && in.Name == "PreToolUse":
		return printJSON(denial(in, answer.Stop))
	case answer.Stop != "" && in.Name == "PostToolUse":
		return nudge(in, event.Kind, answer.Stop)
	case answer.Refusal != "":
		return printJSON(denial(in, answer.Refusal))
	case answer.Nudge:
		return nudge(in, event.Kind, answer.Text())
	}
	return Output{}
}

func (c codex) readEvent(in hookInput) (Event, bool) {
	event := in.event(c, Working)
	event.WakesByCommand = c.isInteractive(event.Process)
	switch in.Name {
	case "SessionStart":
		event.Kind = in.startKind()
	case "UserPromptSubmit", "PostToolUse":
		event.CanNudge = true
	case "PreToolUse":
		event.Edits = c.edits(in)
		if in.Tool == "request_user_input" {
			event.Kind = Asking
		}
	case "PermissionRequest":
		// Codex shows its own prompt only once the hook has ended, so this one cannot wait for an answer from the inbox.
		event.Kind = Asking
	case "Stop":
		event.Kind, event.CanNudge = Idle, true
	case "Interrupt":
		// What is queued now waits for the person's next prompt.
		event.Kind, event.WakesByCommand = Idle, false
	case "SessionEnd":
		event.Kind, event.WakesByCommand = Closed, false
	default:
		return Event{}, false
	}
	if in.Subagent != "" {
		// It may outlast its parent's turn, and no hook would then say that the session is idle.
		event.Kind, event.CanNudge = Unchanged, false
		return event, in.Name == "PreToolUse"
	}
	return event, true
}

// isInteractive reports whether the process that runs the hooks takes another turn: a terminal or the shared server, but no `codex exec`.
func (c codex) isInteractive(process int) bool {
	line, err := c.commandLine(process)
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(strings.Split(string(line), "\x00"), func(word string) bool {
		return word == "exec" || word == "e" || word == "review" || filepath.Base(word) == "codex-exec"
	})
}

func (codex) edits(in hookInput) []string {
	switch in.Tool {
	case "apply_patch":
		return patchEdits(in.Folder, in.argument("command"))
	case "Bash":
		return shellEdits(changeFolder(in.Folder, in.argument("workdir")), in.argument("command"))
	}
	return nil
}
