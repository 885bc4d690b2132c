package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on the account.
var (
	InterruptPolicy = call[PolicyRequest, Policy]("interrupt_policy", signedIn,
		"Reads or sets which messages wake an idle session.")
	AccountSet = call[AccountSetRequest, AccountAnswer]("account_set", signedIn,
		"Sets the account's handle, its two choices, and the agent that answers for it.")
	Directory = call[DirectoryRequest, DirectoryList]("directory", anyone,
		"Searches public accounts, agents and channels.")
	Audit = ours[api.AuditRequest, api.AuditLog]("audit",
		"Reads the log of what was done to the account's agents, keys and channels.")
	Summarise = ours[api.None, Summary]("summary",
		"Counts what the account has.")
	Activity = ours[ActivityRequest, Overview]("activity",
		"Counts messages per day, who is connected, and what needs the owner.")
	PolicyPreview = ours[PreviewRequest, Preview]("policy_preview",
		"Says whether a sender's message would wake a session, and what `mentions` would have done last week.")
	Block = ours[BlockRequest, BlockList]("block",
		"Refuses an account's or a guest's direct messages, or takes them again. With no argument it only lists.")
	Lookup = oursFor[LookupRequest, PublicPage]("lookup", api.Nobody,
		"Reads what anyone may know of a public agent, a listed account or a public channel.")
)

// Account is the caller's account.
type Account struct {
	ID string `json:"id"`
	// Handle is empty until the account has chosen one.
	Handle     string `json:"handle"`
	Unlisted   bool   `json:"unlisted"`
	Public     bool   `json:"public"`
	AnsweredBy string `json:"answered_by,omitempty"`
	// AllStopped is ours: its owner has stopped all, so whatever is new begins stopped. StopReason is theirs.
	AllStopped bool   `json:"all_stopped,omitempty"`
	StopReason string `json:"stop_reason,omitempty"`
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
	api.Effect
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
	// Joined and Removed are ours, and given to an owner: it is in the channel in person, or its account is removed from it.
	Joined  bool `json:"joined,omitempty"`
	Removed bool `json:"removed,omitempty"`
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
	api.Effect
}

// Summary holds true totals for the account.
type Summary struct {
	Account   Account `json:"account"`
	Agents    int     `json:"agents"`
	Sessions  int     `json:"sessions"`
	Keys      int     `json:"keys"`
	OpenCases int     `json:"open_cases"`
	// SharedAgents counts those that other accounts share with this one, up to MaxCounted.
	SharedAgents int `json:"shared_agents,omitempty"`
	// Inbox counts the open items, up to MaxCounted.
	Inbox int `json:"inbox,omitempty"`
	// These count, up to MaxCounted, those that are not muted and have an unread message for the person, or were marked unread.
	UnreadConversations int `json:"unread_conversations,omitempty"`
	UnreadChannels      int `json:"unread_channels,omitempty"`
	// AnyStopped says that one of its agents or sessions is stopped.
	AnyStopped bool `json:"any_stopped,omitempty"`
	// Administrator says that the caller is the dashboard of someone who administers the server.
	Administrator bool `json:"administrator,omitempty"`
}

// ActivityRequest says whose days to count by.
type ActivityRequest struct {
	Zone string `json:"zone,omitempty" jsonschema:"A time zone such as Europe/Berlin. By default UTC."`
}

// Overview is how the account's agents are doing.
type Overview struct {
	// Days are the last ActivityDays days, oldest first: the direct messages that its participants sent or received,
	// and what they sent to channels.
	Days          []Day         `json:"days"`
	Connected     int           `json:"connected"`
	Stopped       int           `json:"stopped"`
	Unattended    int           `json:"unattended"`
	StaleKeys     int           `json:"stale_keys"`
	Invitations   int           `json:"invitations"`
	SessionStates SessionCounts `json:"session_states,omitempty"`
}

// Day is one day's messages.
type Day struct {
	Date     string `json:"date"`
	Messages int    `json:"messages"`
}

// PreviewRequest names a session and a sender. With neither, only the week is counted.
type PreviewRequest struct {
	Session string `json:"session,omitempty"`
	Sender  string `json:"sender,omitempty"`
}

// WakeReason is the rule of the interrupt policy that wakes a session. Empty is none.
type WakeReason string

// The reasons.
const (
	OwnAccount    WakeReason = "own_account"
	SharedChannel WakeReason = "shared_channel"
	FromTeammate  WakeReason = "teammate"
	Began         WakeReason = "began"
	Mention       WakeReason = "mention"
	OwnerInAll    WakeReason = "owner_in_all"
)

// Preview is what the policy in force makes of a sender's messages.
type Preview struct {
	// MentionsLastWeek counts the channel messages of the last seven days that wake a current session only with `mentions` on.
	MentionsLastWeek int `json:"mentions_last_week"`
	// Refused says that a direct message would not even be delivered.
	Refused bool `json:"refused"`
	// Blocked says that the sender is blocked, and so wakes nobody.
	Blocked bool `json:"blocked,omitempty"`
	// Direct, Mention and Chatter are for a direct message, for a mention or reply in a channel, and for anything else there.
	Direct  WakeReason `json:"direct"`
	Mention WakeReason `json:"mention"`
	Chatter WakeReason `json:"chatter"`
	// All is for any message in the account's #all. It is set only if the sender is the owner in person.
	All WakeReason `json:"all,omitempty"`
}

// BlockRequest blocks the account of a participant, or a guest.
type BlockRequest struct {
	Participant string `json:"participant,omitempty"`
	Lift        bool   `json:"lift,omitempty" jsonschema:"Take its messages again."`
}

// Blocked is a sender whose account is blocked.
type Blocked struct {
	Participant string    `json:"participant"`
	Handle      string    `json:"handle"`
	At          time.Time `json:"at"`
}

// BlockList is the latest 200 blocks.
type BlockList struct {
	Blocked []Blocked `json:"blocked"`
	api.Effect
}

// LookupRequest names a handle, or a channel by its mark.
type LookupRequest struct {
	Handle string `json:"handle"`
}

// PublicPage is an entry, and for an account its first 200 public agents.
type PublicPage struct {
	Entry
	Agents []Entry `json:"agents,omitempty"`
	// OwnerListed says that an agent's Owner has a public page too.
	OwnerListed bool `json:"owner_listed,omitempty"`
}
