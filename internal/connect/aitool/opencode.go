package aitool

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// opencode is OpenCode. It has no hooks that are commands, so its plugin is a script that runs them.
type opencode struct{ noWakeCommand }

//go:embed opencode.js
var opencodeScript string

const opencodeFile = "plugins/" + pluginName + ".js"

func (opencode) ID() string   { return "opencode" }
func (opencode) Name() string { return "OpenCode" }

func (o opencode) Plan(setup Setup) []string {
	return []string{"Write the plugin " + filepath.Join(o.home(setup), opencodeFile) + ": hooks and an MCP server"}
}

func (opencode) NextSteps() []string { return nil }

func (opencode) home(setup Setup) string {
	return filepath.Join(setup.folder("XDG_CONFIG_HOME", ".config"), "opencode")
}

func (opencode) files(setup Setup) files {
	program := strings.TrimSpace(string(encode(setup.Meshdeck)))
	script := strings.Replace(opencodeScript, `"PROGRAM"`, program, 1)
	return files{opencodeFile: []byte(script)}
}

func (o opencode) Install(_ context.Context, setup Setup) error {
	return o.files(setup).write(o.home(setup))
}

func (o opencode) Uninstall(_ context.Context, setup Setup) error {
	return errors.Join(os.RemoveAll(filepath.Join(o.home(setup), opencodeFile)), os.RemoveAll(setup.Dir))
}

func (o opencode) Check(_ context.Context, setup Setup) []string {
	var problems []string
	if !o.files(setup).areIn(o.home(setup)) {
		problems = append(problems, notCurrent)
	}
	for _, file := range []string{"opencode.json", "opencode.jsonc"} {
		path := filepath.Join(o.home(setup), file)
		for _, name := range readSettings[struct{ MCP serverEntries }](path).MCP.plain() {
			problems = append(problems, doubledTools(name, "Take it out of "+path+"."))
		}
	}
	return problems
}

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
	return event, in.Subagent == "" || event.Kind == Working || event.Kind == Asking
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
