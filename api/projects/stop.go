package projects

import (
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

// A person's brakes on their own agents. A machine's session is stopped in the messaging service, and so are all at once.
var (
	StopAgent  = ours[StopRequest, api.Effect]("POST /agent/stop", "Refuses the calls of one of your own agents until you start it.")
	StartAgent = ours[Ref, api.Effect]("POST /agent/start", "Starts one of your own agents again. It lifts no suspension.")
)

// ErrStopped refuses an agent that its person has stopped.
var ErrStopped = api.Code{Name: "AGENT_STOPPED", Status: http.StatusForbidden}

// StopRequest stops an agent.
type StopRequest struct {
	ID     string `json:"id"`
	Reason string `json:"reason,omitempty" jsonschema:"The agent is told this."`
}

// Limits is for schemas.
func (StopRequest) Limits() api.Limits { return api.Limits{"reason": {Max: messaging.MaxStopReason}} }
