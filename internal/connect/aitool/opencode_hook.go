package aitool

import (
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// opencodeReply is what the script reads.
type opencodeReply struct {
	Refusal string `json:"refusal,omitempty"`
	Nudge   string `json:"nudge,omitempty"`
	// Stopped says that every call will get this refusal.
	Stopped bool `json:"stopped,omitempty"`
	// Stamp is laid over the call's arguments.
	Stamp map[string]string `json:"stamp,omitempty"`
	// Permission is the body of OpenCode's own call that answers a prompt.
	Permission opencodePermission `json:"permission,omitzero"`
}

type opencodePermission struct {
	Reply   string `json:"reply"`
	Message string `json:"message,omitempty"`
}

func (o opencode) Hook(input []byte, listen bool, ask func(Event) Answer) Output {
	in, ok := readHook(input)
	if !ok {
		return Output{}
	}
	if listen && in.Name == "permission.asked" {
		return o.decide(in, ask)
	}
	event, ok := o.readEvent(in, listen)
	if !ok {
		return Output{}
	}
	answer := ask(event)
	name, prefixed := strings.CutPrefix(in.Tool, pluginName+"_")
	switch {
	case answer.Stop != "" && in.Name == "tool.execute.before":
		return printJSON(opencodeReply{Refusal: answer.Stop, Stopped: true})
	case answer.Stop != "" && in.Name == "tool.execute.after":
		return printJSON(opencodeReply{Nudge: answer.Stop})
	case answer.Refusal != "":
		return printJSON(opencodeReply{Refusal: answer.Refusal})
	case answer.Nudge:
		return printJSON(opencodeReply{Nudge: answer.Text()})
	case in.Name == "tool.execute.before" && prefixed && isOurTool(name):
		return printJSON(opencodeReply{Stamp: map[string]string{SessionArgument: in.Session}})
	}
	return Output{}
}

// decide runs while the terminal shows the same prompt. One call may have several, such as for a folder and then for its command.
func (o opencode) decide(in hookInput, ask func(Event) Answer) Output {
	if in.Headless || in.Tool == "" {
		return Output{}
	}
	name := in.Tool
	if in.Permission != in.Tool {
		name += " (" + in.Permission + ")"
	}
	switch answer := in.askPermission(in.event(o, Deciding), name, ask); answer.Decision {
	case messaging.Allow:
		return printJSON(opencodeReply{Permission: opencodePermission{Reply: "once"}})
	case messaging.Deny:
		return printJSON(opencodeReply{Permission: opencodePermission{Reply: "reject", Message: answer.denialText()}})
	}
	return Output{}
}

func (o opencode) readEvent(in hookInput, listen bool) (Event, bool) {
	if listen {
		return in.event(o, Listening), !in.Headless
	}
	event := in.event(o, Working)
	switch in.Name {
	case "session.created":
		event.Kind = Opened
	case "session.busy", "permission.replied", "question.replied", "question.rejected":
	case "tool.execute.before":
		event.Edits = o.edits(in)
	case "tool.execute.after":
		event.CanNudge = in.Subagent == ""
	case "permission.asked", "question.asked":
		event.Kind = Asking
	case "session.idle":
		event.Kind, event.CanNudge = Idle, !in.Headless
	case "session.deleted":
		event.Kind = Closed
	default:
		return Event{}, false
	}
	return event, in.setsState(event.Kind)
}

func (opencode) edits(in hookInput) []string {
	switch in.Tool {
	case "edit", "multiedit", "write":
		return absolute(in.Folder, in.argument("filePath"))
	case "apply_patch", "patch":
		return patchEdits(in.Folder, in.argument("patchText"))
	case "bash":
		return shellEdits(changeFolder(in.Folder, in.argument("workdir")), in.argument("command"))
	}
	return nil
}
