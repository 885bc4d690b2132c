package aitool

import "slices"

func (g gemini) Hook(input []byte, listen bool, ask func(Event) Answer) Output {
	in, ok := readHook(input)
	if !ok || listen {
		return Output{}
	}
	event, ok := g.readEvent(in)
	if !ok {
		return Output{}
	}
	answer := ask(event)
	switch {
	case answer.Stop != "" && in.Name == "BeforeTool":
		in.noteTurnEnded(g, ask)
		return endTurn(hookOutput{Decision: "deny", Reason: answer.Stop}, answer.Stop)
	case answer.Stop != "" && in.Name == "AfterTool":
		in.noteTurnEnded(g, ask)
		return endTurn(hookOutput{}, answer.Stop)
	case answer.Refusal != "":
		return printJSON(hookOutput{Decision: "deny", Reason: answer.Refusal})
	case answer.Nudge:
		return nudge(in, event.Kind, answer.Text())
	case in.Name == "BeforeTool" && slices.Equal(in.MCPContext.Args, serverArguments(g)):
		return printJSON(hookOutput{Specific: specificOutput{Event: in.Name, ToolInput: in.stamped()}})
	}
	return Output{}
}

// readEvent cannot tell a sub-agent's tool calls from its parent's. A nudge that goes astray is given again at the turn's end.
func (g gemini) readEvent(in hookInput) (Event, bool) {
	event := in.event(g, Working)
	switch in.Name {
	case "SessionStart":
		event.Kind = in.startKind()
	case "BeforeAgent", "AfterTool":
		event.CanNudge = true
	case "BeforeTool":
		event.Edits = g.edits(in)
		if in.Tool == "ask_user" {
			event.Kind = Asking
		}
	case "Notification":
		event.Kind = Asking
		return event, in.Notification == "ToolPermission"
	case "AfterAgent":
		event.Kind, event.CanNudge = Idle, true
	case "SessionEnd":
		event.Kind = Closed
	default:
		return Event{}, false
	}
	return event, true
}

func (gemini) edits(in hookInput) []string {
	switch in.Tool {
	case "write_file", "replace":
		return absolute(in.Folder, in.argument("file_path"))
	case "run_shell_command":
		return shellEdits(changeFolder(in.Folder, in.argument("dir_path")), in.argument("command"))
	}
	return nil
}
