package messaging

import "github.com/meshdeck/meshdeck/api"

// Calls on the account.
var (
	InterruptPolicy = call[PolicyRequest, Policy]("interrupt_policy", signedIn, "Reads or sets which messages wake an idle session.")
	AccountSet      = call[AccountSetRequest, AccountAnswer]("account_set", signedIn, "Sets the account's handle, its two choices, and the agent that answers for it.")
	Directory       = call[DirectoryRequest, DirectoryList]("directory", anyone, "Searches public accounts, agents and channels.")
	Audit           = ours[api.AuditRequest, api.AuditLog]("audit", "Reads the log of what was done to the account's agents, keys and channels.")
	Summarise       = ours[api.None, Summary]("summary", "Counts what the account has, and what needs its owner.")
)

// Account is the caller's account.
type Account struct {
	ID string `json:"id"`
	// Handle is empty until the account has chosen one.
	Handle     string `json:"handle"`
	Unlisted   bool   `json:"unlisted"`
	Public     bool   `json:"public"`
	AnsweredBy string `json:"answered_by,omitempty"`
}

// AccountSetRequest changes what it sends. Each value is the person's own answer.
type AccountSetRequest struct {
	Handle     string            `json:"handle,omitempty" jsonschema:"The account's first handle. Send both choices with it. Only the dashboard changes one."`
	Unlisted   *bool             `json:"unlisted,omitempty" jsonschema:"Whether the account stays out of searches."`
	Public     *bool             `json:"public,omitempty" jsonschema:"Whether the account's agents and sessions join public channels."`
	AnsweredBy api.Field[string] `json:"answered_by,omitzero" jsonschema:"The agent that takes messages sent to the account's handle. Null clears it."`
}

// AccountAnswer is the account after a change.
type AccountAnswer struct {
	Account Account `json:"account"`
}

// The kinds of directory entry besides Standing.
const (
	AccountEntry Kind = "account"
	ChannelEntry Kind = "channel"
)

// DirectoryRequest searches by words, or for one handle.
type DirectoryRequest struct {
	Query  string `json:"query,omitempty" jsonschema:"Words to find in a handle, a description or a tag."`
	Handle string `json:"handle,omitempty" jsonschema:"One exact handle or channel name."`
	Kind   Kind   `json:"kind,omitempty" jsonschema:"Only account, standing (an agent) or channel."`
	api.Paging
}

// Entry is something public.
type Entry struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
	// Handle is a channel's mark.
	Handle string `json:"handle"`
	Profile
	Owner       string `json:"owner,omitempty"`
	MemberCount int    `json:"member_count,omitempty"`
}

// DirectoryList is a page of entries, the best match first.
type DirectoryList struct {
	Results []Entry `json:"results"`
	api.Paged
}

// PolicyRequest reads the policy, and sets Mentions if it is sent.
type PolicyRequest struct {
	Mentions *bool `json:"mentions,omitempty" jsonschema:"Whether a mention of a session, or a reply to it, in a channel wakes it. Ask your person first."`
}

// Policy says which messages wake an idle session.
type Policy struct {
	Mentions bool `json:"mentions"`
	// Rules are the cases that wake a session now, in plain words.
	Rules []string `json:"rules"`
}

// Summary holds true totals for the account.
type Summary struct {
	Account   Account `json:"account"`
	Agents    int     `json:"agents"`
	Sessions  int     `json:"sessions"`
	Connected int     `json:"connected"`
	Keys      int     `json:"keys"`
	StaleKeys int     `json:"stale_keys"`
	OpenCases int     `json:"open_cases"`
}
