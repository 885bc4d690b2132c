package messaging

import "github.com/meshdeck/meshdeck/api"

// Calls on the account.
var (
	InterruptPolicy = call[PolicyRequest, Policy]("interrupt_policy", api.Owner, "Reads or sets which messages wake an idle session.")
	Summarise       = ours[api.None, Summary]("summary", "Counts what the account has, and what needs its owner.")
)

// Account is the caller's account.
type Account struct {
	ID     string `json:"id"`
	Handle string `json:"handle"`
}

// PolicyRequest reads the policy, and sets Mentions if it is sent.
type PolicyRequest struct {
	Mentions *bool `json:"mentions,omitempty"`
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
