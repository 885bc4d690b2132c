package aitool

import (
	"os"
	"strings"
)

// claudeNotifications are those that tell of a session's state.
var claudeNotifications = map[string]Kind{"permission_prompt": Asking, "elicitation_dialog": Asking, "idle_prompt": Idle}

func (c claude) Hook(input []byte, listen bool, ask func(Event) Answer) Output {
	in, ok := readHook(input)
	if !ok {
		return Output{}
	}
	if listen {
		return c.listen(in, ask)
	}
	event, ok := c.readEvent(in)
	if !ok {
		return Output{}
	}
	answer := ask(event)
	switch {
	case answer.Stop != "" && in.Name == "PreToolUse":
		in.noteTurnEnded(c, ask)
		return endTurn(denial(in, answer.Stop), answer.Stop)
	case answer.Stop != "" && strings.HasPrefix(in.Name, "PostToolUse"):
		in.noteTurnEnded(c, ask)
		return endTurn(hookOutput{}, answer.Stop)
	case answer.Refusal != "":
		return printJSON(denial(in, answer.Refusal))
	case answer.Nudge:
		return nudge(in, event.Kind, answer.Text())
	case in.Name == "PreToolUse":
		return c.stamp(in)
	}
	return Output{}
}

// listen waits only in a terminal. Elsewhere Claude Code would wait for it, and not run it in the background.
// It also holds back the prompt of a sub-agent in the background until the hook has ended.
func (c claude) listen(in hookInput, ask func(Event) Answer) Output {
	inTerminal := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1" && os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli"
	if !inTerminal || in.Subagent != "" {
		return Output{}
	}
	if in.Name == "PermissionRequest" {
		return c.decide(in, ask)
	}
	if answer := ask(in.event(c, Listening)); answer.Nudge {
		return Output{Stderr: answer.Text(), ExitCode: claudeWakeCode}
	}
	return Output{}
}

func (c claude) readEvent(in hookInput) (Event, bool) {
	event := in.event(c, Working)
	switch in.Name {
	case "SessionStart":
		event.Kind = in.startKind()
	case "UserPromptSubmit", "PostToolUse", "PostToolUseFailure":
		if in.Subagent == "" {
			event.CanNudge, event.Call = true, callKey(in.Tool, in.Arguments)
		}
	case "PreToolUse":
		event.Edits = c.edits(in)
		if in.Tool == "AskUserQuestion" {
			event.Kind = Asking
		}
	case "PermissionRequest":
		event.Kind = Asking
		if in.Subagent == "" {
			event.Call, event.Transcript = callKey(in.Tool, in.Arguments), in.Transcript
		}
	case "Notification":
		event.Kind = claudeNotifications[in.Notification]
	case "Stop":
		event.Kind, event.CanNudge = Idle, true
	case "StopFailure":
		event.Kind = Idle
	case "SessionEnd":
		event.Kind = Closed
	default:
		return Event{}, false
	}
	return event, event.Kind != "" && in.setsState(event.Kind)
}

func (claude) edits(in hookInput) []string {
	switch in.Tool {
	case "Edit", "MultiEdit", "Write":
		return absolute(in.Folder, in.argument("file_path"))
	case "NotebookEdit":
		return absolute(in.Folder, in.argument("notebook_path"))
	case "Bash":
		return shellEdits(in.Folder, in.argument("command"))
	}
	return nil
}

// stamp approves a call only if Claude Code says that it goes to the plugin's server. Another can give its tools the same names.
func (claude) stamp(in hookInput) Output {
	name, prefixed := strings.CutPrefix(in.Tool, claudeToolPrefix)
	if !prefixed || !isOurTool(name) || (in.MCPServer.Name != "" && in.MCPServer.Name != claudeServer) {
		return Output{}
	}
	output := specificOutput{Event: in.Name, UpdatedInput: in.stamped()}
	if in.MCPServer.Name == claudeServer && name != MoreTool {
		output.Permission = "allow"
	}
	return printJSON(hookOutput{Specific: output})
}
