package aitool

import (
	"os"
	"path/filepath"

	json "github.com/go-json-experiment/json/v1"
)

// hookInput is what the tools give a hook. They agree on these names, and OpenCode's plugin uses them too.
type hookInput struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Folder     string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	// Subagent is set if one is at work. Session is still its parent's.
	Subagent     string          `json:"agent_id"`
	Source       string          `json:"source"`
	Notification string          `json:"notification_type"`
	Tool         string          `json:"tool_name"`
	Arguments    json.RawMessage `json:"tool_input"`

	// Claude Code names an MCP tool's server in one way, and Gemini CLI in another.
	MCPServer  struct{ Name string }   `json:"mcp_server"`
	MCPContext struct{ Args []string } `json:"mcp_context"`
	// These two are from OpenCode's plugin. Permission is the kind that a prompt asks for.
	Headless   bool   `json:"headless"`
	Permission string `json:"permission"`
}

// readHook reports false for input that names no session in a folder.
func readHook(input []byte) (hookInput, bool) {
	var in hookInput
	if err := json.Unmarshal(input, &in); err != nil {
		return hookInput{}, false
	}
	return in, in.Session != "" && filepath.IsAbs(in.Folder)
}

// event takes the hook's parent for the tool's process, which holds because the hook's shell replaces itself with this program.
func (in hookInput) event(tool Tool, kind Kind) Event {
	return Event{Tool: tool.ID(), Session: in.Session, Folder: in.Folder, Process: os.Getppid(), Kind: kind}
}

// startKind tells a session that opens from one that has only been compacted, which may be in mid-turn.
func (in hookInput) startKind() Kind {
	if in.Source == "compact" {
		return Unchanged
	}
	return Opened
}

// setsState lets a sub-agent show its parent as working or asking, since the parent takes a turn when the sub-agent ends.
func (in hookInput) setsState(kind Kind) bool {
	return in.Subagent == "" || kind == Working || kind == Asking
}

// arguments is empty if the call's are not an object.
func (in hookInput) arguments() map[string]json.RawMessage {
	var arguments map[string]json.RawMessage
	if err := json.Unmarshal(in.Arguments, &arguments); err != nil || arguments == nil {
		return map[string]json.RawMessage{}
	}
	return arguments
}

// argument is "" unless the call has text by that name.
func (in hookInput) argument(name string) string {
	var text string
	if err := json.Unmarshal(in.arguments()[name], &text); err != nil {
		return ""
	}
	return text
}

// stamped is the call's arguments with its session, whatever the model wrote there.
func (in hookInput) stamped() map[string]json.RawMessage {
	arguments := in.arguments()
	arguments[SessionArgument], _ = json.Marshal(in.Session) // A string always encodes.
	return arguments
}

// hookOutput is the JSON that Claude Code, Codex and Gemini CLI read from a hook.
type hookOutput struct {
	Decision string         `json:"decision,omitempty"`
	Reason   string         `json:"reason,omitempty"`
	Specific specificOutput `json:"hookSpecificOutput,omitzero"`
	// Continue, if false, ends the turn. Codex takes it for a fault before a tool call, and then lets the call run.
	Continue   *bool  `json:"continue,omitempty"`
	StopReason string `json:"stopReason,omitempty"`
}

type specificOutput struct {
	Event            string                     `json:"hookEventName"`
	Context          string                     `json:"additionalContext,omitempty"`
	Permission       string                     `json:"permissionDecision,omitempty"`
	PermissionReason string                     `json:"permissionDecisionReason,omitempty"`
	Decision         permissionDecision         `json:"decision,omitzero"`
	UpdatedInput     map[string]json.RawMessage `json:"updatedInput,omitempty"`
	ToolInput        map[string]json.RawMessage `json:"tool_input,omitempty"`
}

func printJSON(value any) Output {
	text, err := json.Marshal(value)
	if err != nil {
		return Output{}
	}
	return Output{Stdout: string(text)}
}

// denial refuses a tool call in Claude Code or Codex.
func denial(in hookInput, reason string) hookOutput {
	return hookOutput{Specific: specificOutput{Event: in.Name, Permission: "deny", PermissionReason: reason}}
}

// noteTurnEnded tells the daemon of a turn that a hook ends, after which no other hook fires.
func (in hookInput) noteTurnEnded(tool Tool, ask func(Event) Answer) {
	if in.Subagent == "" {
		ask(in.event(tool, Idle))
	}
}

// endTurn adds to an answer that the model is not to be asked again, and shows its person why.
func endTurn(output hookOutput, reason string) Output {
	output.Continue, output.StopReason = new(false), reason
	return printJSON(output)
}

// nudge adds to what the model reads next. At the end of a turn that takes another.
func nudge(in hookInput, kind Kind, text string) Output {
	if kind == Idle {
		return printJSON(hookOutput{Decision: "block", Reason: text})
	}
	return printJSON(hookOutput{Specific: specificOutput{Event: in.Name, Context: text}})
}
