package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on whom an account works with, and what it shares with them.
var (
	Teammates = oursFor[TeammatesRequest, TeammateList]("teammates", signedIn,
		"Lists the people and sessions that a person, or a session, can message because of a project.")
	SessionsShare = ours[SessionsShareRequest, api.Effect]("sessions_share",
		"Lets a project's teammates message the person's sessions that work on it, or no longer.")
	Reach = ours[ReachRequest, ReachList]("reach",
		"Says which other accounts can see or message one of the account's agents or sessions, and why.")
	SharedAgents = ours[SharedAgentsRequest, SharedAgentList]("shared_agents",
		"Lists the agents that other accounts share with a team that this one is on.")
	SharedConversations = ours[SharedConversationsRequest, SharedConversationList]("shared_conversations",
		"Lists a shared agent's direct conversations, newest first.")
	SharedHistory = ours[HistoryRequest, SharedHistoryPage]("shared_history",
		"Reads part of a shared agent's direct conversation.")
)

// EventTeammates says that who can be messaged in the project with that id has changed.
const EventTeammates = "teammates"

// TeammatesRequest narrows the list. With no Limit the answer is the whole list.
type TeammatesRequest struct {
	Acting
	Project string `json:"project,omitempty" jsonschema:"Only those in the project with this id."`
	Query   string `json:"query,omitempty" jsonschema:"Words in a handle."`
	api.Paging
}

// Teammate is a person or a session of another account, in one of the caller's projects.
type Teammate struct {
	ID     string `json:"id"`
	Handle string `json:"handle"`
	Kind   Kind   `json:"kind"`
	// Project is the name of the first project that they share.
	Project string `json:"project"`
}

// TeammateList is by handle.
type TeammateList struct {
	Teammates []Teammate `json:"teammates"`
	// SharesSessions is the person's choice for the project that was asked about. It is nil for none, and for a viewer.
	SharesSessions *bool `json:"shares_sessions,omitempty"`
	api.Paged
}

// SessionsShareRequest is a person's choice for one of their projects.
type SessionsShareRequest struct {
	Project string `json:"project" jsonschema:"The project's id."`
	Shared  *bool  `json:"shared"`
}

// ReachRequest names one of the account's own.
type ReachRequest struct {
	Participant string `json:"participant"`
}

// Ground is why other accounts can see or message a participant.
type Ground string

// The grounds.
const (
	// SeenByTeam is a team that sees the agent's page and conversations, and ServedByTeam one that can only message it and attach.
	SeenByTeam   Ground = "team"
	ServedByTeam Ground = "unshared_team"
	// InProject is a session's project. In an UnsharedProject it works too, but nobody there can message it.
	InProject       Ground = "project"
	UnsharedProject Ground = "unshared_project"
	InChannel       Ground = "channel"
	// AnswersForAccount is the agent that takes what anyone sends to its account's handle.
	AnswersForAccount Ground = "answers"
)

// MaxNamed is how many of an audience's accounts are named.
const MaxNamed = 20

// Audience is the other accounts that have one ground.
type Audience struct {
	Ground Ground `json:"ground"`
	// ID and Name are the channel's or the project's.
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	// Who has the first MaxNamed of Total handles. A global agent whose owner is private stands for its account.
	Who   []string `json:"who,omitempty"`
	Total int      `json:"total"`
}

// ReachList leaves out what the participant's profile and conversations say: that it is public, and whom it has written to.
type ReachList struct {
	Audiences []Audience `json:"audiences"`
}

// SharedAgentsRequest narrows the list.
type SharedAgentsRequest struct {
	Participant string `json:"participant,omitempty" jsonschema:"Only this one, by its id or handle."`
	Query       string `json:"query,omitempty" jsonschema:"Words in a handle, a title, a description or a tag."`
	api.Paging
}

// SharedAgent is an agent as its team sees it. Its Owner is always named.
type SharedAgent struct {
	Participant
	// Team is the mark of the private channel through which it is shared, and TeamID that channel's id.
	Team      string     `json:"team"`
	TeamID    string     `json:"team_id"`
	CreatedAt time.Time  `json:"created_at"`
	LastSend  *time.Time `json:"last_send,omitempty"`
}

// SharedAgentList is a page of them, by handle.
type SharedAgentList struct {
	Agents []SharedAgent `json:"agents"`
	api.Paged
}

// SharedConversationsRequest names a shared agent.
type SharedConversationsRequest struct {
	Participant string `json:"participant"`
	api.Paging
}

// SharedConversationList is a page of an agent's conversations, in each of which it is the first side.
type SharedConversationList struct {
	Agent SharedAgent `json:"agent"`
	ConversationList
}

// SharedHistoryPage is a run of a conversation that is read as one of Agent's team.
type SharedHistoryPage struct {
	Agent SharedAgent `json:"agent"`
	HistoryPage
}
