package projects

import "github.com/meshdeck/meshdeck/api"

// Calls of the plugin that `meshdeck connect` installs. They span the person's projects.
var (
	AllClaims = forMachine[api.None, ClaimsByProject]("GET /machine/claim",
		"Lists the person's projects, each with its repository and every claim that is held in it.")
	ReportSession = forMachine[SessionReport, api.None]("POST /machine/session",
		"Renews a session's claims while it works, or releases them when it ends.")
)

func forMachine[In, Out any](name, summary string) api.Call[In, Out] {
	added := ours[In, Out](name, summary)
	added.Who = api.Machine
	return added
}

// ClaimsByProject is what a machine needs to match a folder to its project, and to refuse an edit, without asking again.
type ClaimsByProject struct {
	Projects []ProjectClaims `json:"projects"`
}

// ProjectClaims is one project's claims.
type ProjectClaims struct {
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	Key        string  `json:"key"`
	Repository string  `json:"repository,omitempty"`
	Claims     []Claim `json:"claims"`
	// Notes has the id of the newest unconfirmed note of each of the person's sessions that has one, by the session's id.
	Notes map[string]int64 `json:"notes,omitempty"`
}

// SessionReport names a session of the messaging service.
type SessionReport struct {
	Session string `json:"session"`
	Ended   bool   `json:"ended,omitempty"`
}

// SessionWork leads from a session of the messaging service to its work.
var SessionWork = ours[SessionWorkRequest, SessionProjects]("GET /project/session",
	"Lists the projects in which one of the person's sessions, or each of them, is an agent.")

// SessionWorkRequest names a session, or none.
type SessionWorkRequest struct {
	ID string `json:"id,omitempty" jsonschema:"Without it, every session that has not ended and has called in the last day."`
}

// SessionProjects is by name. It is empty for a session that is not the caller's.
type SessionProjects struct {
	Projects []SessionProject `json:"projects"`
}

// SessionProject is a session's agent in one project, and the ticket that it works on, if there is one.
type SessionProject struct {
	Session     string `json:"session"`
	ProjectID   string `json:"projectId"`
	ProjectName string `json:"projectName"`
	AgentID     string `json:"agentId"`
	TicketKey   string `json:"ticketKey,omitempty"`
	TicketTitle string `json:"ticketTitle,omitempty"`
}
