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
}

// SessionReport names a session of the messaging service.
type SessionReport struct {
	Session string `json:"session"`
	Ended   bool   `json:"ended,omitempty"`
}
