package projects

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls that carry words between people and agents.
var (
	AddNote    = ours[NoteRequest, Delivery]("POST /note", "Leaves an agent a note, which comes with its answers until it has seen it.")
	AddComment = forAgentsToo[CommentRequest, Commented]("POST /comment",
		"Comments on a ticket. A person's comment reaches its agent, and an agent's reaches the people who wrote to it.")
	ConfirmNotes = forAgentsToo[SeenRequest, api.Effect]("POST /note/seen",
		"Says that the agent has read some notes, so that they stop coming with its answers.")
)

// forAgentsToo declares a call that this implementation adds, for people and agents alike.
func forAgentsToo[In, Out any](name, summary string) api.Call[In, Out] {
	added := call[In, Out](name, summary)
	added.Ours = true
	return added
}

// MaxSeen is how many notes one call can confirm.
const MaxSeen = 100

// NoteKind is how a note came about.
type NoteKind string

// The kinds. All but Notice are a person's.
const (
	PlainNote    NoteKind = "note"
	CommentNote  NoteKind = "comment"
	SendBackNote NoteKind = "send_back"
	ConsentNote  NoteKind = "consent"
	// Notice is the service's own account of what its author did.
	Notice NoteKind = "notice"
)

// Note is a word to an agent.
type Note struct {
	ID     int64    `json:"id"`
	Kind   NoteKind `json:"kind"`
	Author string   `json:"author"`
	// ByPerson says that a person wrote it, in person. No agent can.
	ByPerson  bool      `json:"byPerson"`
	Text      string    `json:"text"`
	TicketKey string    `json:"ticketKey,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// ReadAt is when a status first held it, or it was confirmed. Seen says that it was confirmed.
	ReadAt *time.Time `json:"readAt,omitempty"`
	Seen   bool       `json:"seen,omitempty"`
}

// NoteRequest leaves a note.
type NoteRequest struct {
	AgentID string `json:"agentId"`
	Text    string `json:"text"`
	Once
}

// SeenRequest confirms notes.
type SeenRequest struct {
	Seen      []int64 `json:"seen" jsonschema:"The ids of the notes that you have read."`
	SessionID string  `json:"sessionId,omitempty" jsonschema:"Yours, if you have begun a ticket."`
}

// Limits is for schemas.
func (SeenRequest) Limits() api.Limits {
	return api.Limits{"seen": {Min: 1, Max: MaxSeen}, "sessionId": idLimit}
}

// Postscript comes beside the data or the error of any answer to an agent, and as a second block of a tool's result.
type Postscript struct {
	FromPeople *FromPeople `json:"fromPeople,omitempty"`
}

// FromPeople is what people have said to an agent, and it has not yet confirmed.
type FromPeople struct {
	// Notes are the latest few, from old to new.
	Notes      []Note `json:"notes,omitempty"`
	NextAction string `json:"nextAction"`
}

// CommentRequest comments on a ticket.
type CommentRequest struct {
	TicketID  string  `json:"ticketId"`
	Text      string  `json:"text"`
	Seen      []int64 `json:"seen,omitempty" jsonschema:"The ids of the notes that you have read."`
	SessionID string  `json:"sessionId,omitempty" jsonschema:"Yours, if you have begun a ticket."`
	Once
}

// Limits is for schemas.
func (CommentRequest) Limits() api.Limits {
	return api.Limits{"ticketId": idLimit, "text": textLimit, "seen": {Max: MaxSeen}, "sessionId": idLimit}
}

// Comment is a remark on a ticket.
type Comment struct {
	ID        string    `json:"id"`
	Author    string    `json:"author"`
	ByAgent   bool      `json:"byAgent"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"createdAt"`
	// Unseen says that an agent has yet to confirm it.
	Unseen bool `json:"unseen,omitempty"`
}

// Commented is a new comment.
type Commented struct {
	Comment
	Delivery
}

// Hearing is when an agent gets a person's words.
type Hearing string

// The times at which it can.
const (
	// HearsNow is an idle session that its machine wakes.
	HearsNow Hearing = "now"
	// HearsAfterToolCall is a session at work, and HearsAfterPrompt one that waits at a prompt in its terminal.
	HearsAfterToolCall Hearing = "after_tool_call"
	HearsAfterPrompt   Hearing = "after_prompt"
	HearsAtNextCall    Hearing = "next_call"
	// HearsIfResumed is a session that has ended.
	HearsIfResumed Hearing = "if_resumed"
	// HearsIfStarted is an agent that its person has stopped.
	HearsIfStarted Hearing = "if_started"
)

var hearingWords = map[Hearing]string{
	HearsNow:           " is being woken",
	HearsAfterToolCall: " hears it after its current tool call",
	HearsAfterPrompt:   " hears it once the prompt in its terminal is answered",
	HearsAtNextCall:    " hears it at its next call",
	HearsIfResumed:     " has ended, and hears it only if it is resumed",
	HearsIfStarted:     " is stopped, and hears it once it is started",
}

// Recipient is an agent that was left a person's words.
type Recipient struct {
	Agent string  `json:"agent"`
	Hears Hearing `json:"hears" jsonschema:"now, after_tool_call, after_prompt, next_call, if_resumed or if_started."`
}

// Delivery is part of the answer to a call that carries a person's words.
type Delivery struct {
	Recipients []Recipient `json:"recipients,omitempty"`
}

// Toast follows what was done with a sentence on when each agent hears of it.
func (d Delivery) Toast(done string) string {
	for _, recipient := range d.Recipients {
		done += ". " + recipient.Agent + hearingWords[recipient.Hears]
	}
	return done
}
