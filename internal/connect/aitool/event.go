package aitool

import (
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// Kind is what a hook says has happened in a session.
type Kind string

// The kinds of event.
const (
	// Opened is a new or resumed session, which is idle.
	Opened Kind = "opened"
	// Working is a prompt, an answer from its person, or a tool call that begins or ends.
	Working Kind = "working"
	// Asking is a prompt that only its person can answer.
	Asking Kind = "asking"
	// Deciding is a hook that waits, beside the terminal's own prompt, for its person to allow or deny a Request from the inbox.
	Deciding Kind = "deciding"
	// Idle is the end of a turn.
	Idle Kind = "idle"
	// Closed is the end of the session.
	Closed Kind = "closed"
	// Unchanged says nothing of the session's state. It may have Edits.
	Unchanged Kind = "unchanged"
	// Listening is a hook that waits for a message. It changes no state, and is answered only when the session is to wake,
	// or when another has taken its place or the session has closed.
	Listening Kind = "listening"
)

// Event is one hook's news, in the same form for every tool. It goes to the daemon on this machine, and only its Request may go further.
type Event struct {
	// Tool is a Tool's ID, and Session that tool's own id for the session.
	Tool, Session string
	// Folder is the session's working folder, as an absolute path.
	Folder string
	// Process is the id of a process whose exit ends the session.
	Process int
	Kind    Kind
	// Edits are the absolute paths of the files that a tool call is about to change.
	Edits []string
	// CanNudge says that this hook's answer can reach the model. With Idle, a nudge begins another turn.
	CanNudge bool
	// WakesByCommand says that Tool.Wake would now reach the session.
	WakesByCommand bool
	// Call names the tool call that a prompt is about, or that has ended, where the daemon must match the two.
	Call string
	// Transcript is a file in which a PromptWatch can find the prompt's end.
	Transcript string
	Request    *messaging.ToolCall `json:",omitempty"`
}

// Answer is the daemon's reply. The zero value lets the tool carry on.
type Answer struct {
	// Stop is set while its owner has the session stopped. It is what every tool call is then refused with.
	Stop string
	// Refusal says why the edit may not be made.
	Refusal string
	// Nudge has the hook pass on the answer's Text, and Notes says that it is about a project's notes and not a message.
	Nudge, Notes bool
	// Decision is the person's answer to a Request, if they gave one. Reason may go with a denial.
	Decision messaging.ApprovalDecision
	Reason   string
}

// These are all that a wake ever says. Some tools show it to the model as the person's own words.
const (
	NudgeText      = "Meshdeck: a message is waiting. Read it with the tool tzmesh_read."
	NotesNudgeText = "Meshdeck: a person has written to you about your work. Read it now with the tool mesh_status."
)

// Text is what a nudge says.
func (a Answer) Text() string {
	if a.Notes {
		return NotesNudgeText
	}
	return NudgeText
}

// SessionArgument is the argument that a hook adds to each call of a Meshdeck tool, to say which session makes it.
const SessionArgument = "meshdeck_session"

// MoreTool is the tool through which the plugin offers all but the everyday ones. No hook approves it for the user.
const MoreTool = "meshdeck_more"

// isOurTool reports whether a name, without the AI tool's prefix for the server, is one that the plugin can offer.
func isOurTool(name string) bool {
	if strings.Contains(name, "__") {
		return false
	}
	return name == MoreTool || strings.HasPrefix(name, "tzmesh_") || strings.HasPrefix(name, "mesh_")
}
