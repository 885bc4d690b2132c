package messaging

import "github.com/meshdeck/meshdeck/api"

// ReportSession is how the plugin of `meshdeck connect` makes an AI tool's session appear.
var ReportSession = oursFor[SessionReport, ReportedSession]("session_report", api.Machine,
	"Says what a session of an AI tool is doing. The first report registers it, and one after its end resumes it.")

// SessionState is what a session is doing.
type SessionState string

// The states of a session.
const (
	Working SessionState = "working"
	Idle    SessionState = "idle"
	// Waiting is at a prompt that only its person can answer.
	Waiting SessionState = "waiting"
	Closed  SessionState = "ended"
	// Offline is never reported. It is a session whose socket is not connected, whatever it last said.
	Offline SessionState = "offline"
	// AnyState is only a filter: every reported session that is live, or ended in the last day.
	AnyState SessionState = "any"
)

// SessionCounts counts an account's reported sessions by state. Those that ended are the last day's.
type SessionCounts map[SessionState]int

// SessionReport is all that the server learns of a session. Host and HostSession together name it.
type SessionReport struct {
	Host        string       `json:"host" jsonschema:"The tool, such as Claude Code."`
	HostSession string       `json:"host_session" jsonschema:"That tool's own id for the session."`
	Repository  string       `json:"repository" jsonschema:"The repository's short name, or outside one the folder's."`
	Branch      string       `json:"branch,omitempty"`
	State       SessionState `json:"state" jsonschema:"working, idle, waiting (for its person) or ended."`
	Wakeable    bool         `json:"wakeable,omitempty" jsonschema:"Whether a message would reach its model with no prompt from its person."`
	Follows     string       `json:"follows,omitempty" jsonschema:"The host_session whose place it takes in its terminal. If that is stopped, so is this."`
}

// ReportedSession is who the session is. Stream is absent once it has ended, and all is empty if it ended unknown.
type ReportedSession struct {
	ID     string  `json:"id"`
	Handle string  `json:"handle"`
	Stream *Socket `json:"stream,omitempty"`
	// Stopped says that its tool calls are to be refused, and AllStopped that a new session's would be too.
	Stopped    bool   `json:"stopped,omitempty"`
	AllStopped bool   `json:"all_stopped,omitempty"`
	StopReason string `json:"stop_reason,omitempty"`
}
