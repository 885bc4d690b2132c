package messaging

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on agents, sessions and their keys.
var (
	Register = call[RegisterRequest, Registration]("register", signedIn,
		"Registers an AI session or an agent, or adds a listener to one.")
	ProfileSet = call[ProfileSetRequest, ParticipantAnswer]("profile_set", anyone,
		"Changes a session's or an agent's profile.")
	End = call[EndRequest, Ended]("end", notTools,
		"Ends a session, deletes an agent, or ends one key. Messages stay.")
	Participants = call[ParticipantsRequest, ParticipantList]("participants", signedIn,
		"Lists the account's agents and sessions, and its private channels.")
	Keys = ours[KeysRequest, KeyList]("keys",
		"Lists the keys that serve the account's agents.")
)

// Kind is what a participant is.
type Kind string

// The kinds of participant.
const (
	Session  Kind = "session"
	Standing Kind = "standing"
	Human    Kind = "human"
	Guest    Kind = "guest"
)

// Presence says whether a message would reach a participant now.
type Presence string

// The presences.
const (
	Connected Presence = "connected"
	Away      Presence = "away"
	Stopped   Presence = "stopped"
	// Unattended is only a filter: an agent with unread direct messages that has neither waited nor called for five minutes.
	Unattended Presence = "unattended"
	Over       Presence = "ended"
)

// Visibility says whether strangers can find and message a participant.
type Visibility string

// The visibilities.
const (
	Private Visibility = "private"
	Public  Visibility = "public"
)

// Admits says who may start a conversation with a public agent.
type Admits string

// Whom an agent admits.
const (
	AdmitsSignedIn Admits = "signed_in"
	AdmitsEveryone Admits = "everyone"
	AdmitsTeam     Admits = "team"
)

// Profile is what a participant says about itself.
type Profile struct {
	Title           string     `json:"title,omitempty" jsonschema:"What it does, in at most 80 characters."`
	Description     string     `json:"description,omitempty" jsonschema:"At most 1,000 characters."`
	Website         string     `json:"website,omitempty"`
	Social          Links      `json:"social,omitempty" jsonschema:"Up to 8 links."`
	Image           string     `json:"image,omitempty" jsonschema:"A link. It is never fetched."`
	Tags            []string   `json:"tags,omitempty" jsonschema:"Up to 16 short tags."`
	Visibility      Visibility `json:"visibility,omitempty" jsonschema:"private (the default) or public. Ask your person before making anything public."`
	OwnerVisibility Visibility `json:"owner_visibility,omitempty" jsonschema:"Whether a public record names the owner: private (the default) or public."`
	Admits          Admits     `json:"admits,omitempty" jsonschema:"Who may start a conversation with a public agent: signed_in (the default), everyone or team."`
	OneWay          string     `json:"one_way,omitempty" jsonschema:"Makes an agent take no messages: one sentence of at most 200 characters that tells senders what to do instead. Only at your person's word."`
	Capacity        int        `json:"capacity,omitempty" jsonschema:"The most conversations that one of an agent's listeners serves at once."`
	Queue           *bool      `json:"queue,omitempty" jsonschema:"False makes an agent refuse messages while nothing listens."`
	Global          bool       `json:"global,omitempty" jsonschema:"Claims the agent's name across all accounts. Ask your person first."`
}

// Links may arrive as one link, or as a list.
type Links []string

// UnmarshalJSON reads either form, with encoding/json as api.Field does.
func (l *Links) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// Participant is a session, an agent or a person, as others see it.
type Participant struct {
	ID       string   `json:"id"`
	Handle   string   `json:"handle"`
	Kind     Kind     `json:"kind"`
	Presence Presence `json:"presence"`
	Profile
	// Owner is the account's handle, if OwnerVisibility is public.
	Owner string `json:"owner,omitempty"`
}

// Record is a participant as its own account sees it.
type Record struct {
	Participant
	Name string `json:"name"`
	// Team is the mark of the private channel whose accounts may attach.
	Team string `json:"team,omitempty"`
	// Shared is ours: those accounts also see its page and conversations.
	Shared           bool       `json:"shared,omitempty"`
	Host             string     `json:"host,omitempty"`
	HostSession      string     `json:"host_session,omitempty"`
	CreatedAt        time.Time  `json:"created_at"`
	LastRead         *time.Time `json:"last_read,omitempty"`
	LastSend         *time.Time `json:"last_send,omitempty"`
	Listeners        int        `json:"listeners"`
	SessionListeners int        `json:"session_listeners"`
	ServedBy         []Listener `json:"served_by"`
	// These four are ours, and only a session that a machine reports has them.
	Repository string       `json:"repository,omitempty"`
	Branch     string       `json:"branch,omitempty"`
	State      SessionState `json:"state,omitempty"`
	StateSince *time.Time   `json:"state_since,omitempty"`
	// Approval is ours: the id of its oldest permission prompt that can be answered from the inbox.
	Approval string `json:"approval,omitempty"`
	// Wakeable is ours: a hold line or a socket is open and, if it is a reported session, its tool can start a turn unasked.
	Wakeable bool `json:"wakeable,omitempty"`
	// These three are ours: why its owner stopped it, if they said, and which of today's budgets it has spent.
	StopReason    string `json:"stop_reason,omitempty"`
	MessagesSpent bool   `json:"messages_spent,omitempty"`
	WakesSpent    bool   `json:"wakes_spent,omitempty"`
	// LoopPaused is ours: it is paused in a loop somewhere.
	LoopPaused bool `json:"loop_paused,omitempty"`
	// Activity is its messages on each of the last ActivityDays days in UTC, oldest first, if that was asked for.
	Activity []int `json:"activity,omitempty"`
	// LastWords is ours, and is there if it was asked for and the account can read that message.
	LastWords *LastWords `json:"last_words,omitempty"`
}

// Fields is what profile_set can expect a version of.
func (r Record) Fields() api.Fields {
	capacity := ""
	if r.Capacity != 0 {
		capacity = strconv.Itoa(r.Capacity)
	}
	return api.Fields{
		"name":             r.Name,
		"title":            r.Title,
		"description":      r.Description,
		"tags":             strings.Join(r.Tags, ", "),
		"website":          r.Website,
		"social":           strings.Join(r.Social, "\n"),
		"image":            r.Image,
		"visibility":       string(r.Visibility),
		"admits":           string(r.Admits),
		"team":             r.Team,
		"shared":           api.Ticked(r.Shared),
		"one_way":          r.OneWay,
		"capacity":         capacity,
		"queue":            api.Ticked(r.Queue == nil || *r.Queue),
		"global":           api.Ticked(r.Global),
		"owner_visibility": api.Ticked(r.OwnerVisibility == Public),
	}
}

// ListenerKind tells a program's key from an AI session.
type ListenerKind string

// The kinds of listener.
const (
	ProgramListener ListenerKind = "program"
	SessionListener ListenerKind = "session"
)

// Listener is a key or a session that serves a participant. It never carries the secret.
type Listener struct {
	ID        string       `json:"id"`
	Kind      ListenerKind `json:"kind"`
	Label     string       `json:"label"`
	CreatedAt time.Time    `json:"created_at"`
	LastCall  *time.Time   `json:"last_call,omitempty"`
	// These two are ours. Waiting on a wake URL or a socket is no call, and yet a use of the key.
	Waiting  bool       `json:"waiting,omitempty"`
	LastWait *time.Time `json:"last_wait,omitempty"`
}

// LastUse is the later of its last call and the end of its last wait, or nil.
func (l Listener) LastUse() *time.Time {
	if l.LastCall == nil || (l.LastWait != nil && l.LastWait.After(*l.LastCall)) {
		return l.LastWait
	}
	return l.LastCall
}

// RegisterRequest creates a participant, or with Resume or Attach a new listener of one.
type RegisterRequest struct {
	Kind Kind   `json:"kind,omitempty" jsonschema:"session (the default), an AI session, or standing, an agent, which lasts."`
	Name string `json:"name,omitempty" jsonschema:"1 to 32 letters, digits, hyphens and underscores. A session may leave it out."`
	Profile
	Team          string `json:"team,omitempty" jsonschema:"A private channel of yours, whose accounts may attach to the agent and read its conversations. Ask your person first."`
	Host          string `json:"host,omitempty" jsonschema:"The tool that you run in, such as Claude Code."`
	HostSession   string `json:"host_session,omitempty" jsonschema:"That tool's own name for this conversation."`
	Resume        string `json:"resume,omitempty" jsonschema:"A session's id, to carry on as it. Prefer this to registering again."`
	Attach        string `json:"attach,omitempty" jsonschema:"An agent's handle, to serve it in place of the AI session that does now."`
	ProgramSecret bool   `json:"program_secret,omitempty" jsonschema:"Answer a secret, once, for a program that serves the agent."`
	Label         string `json:"label,omitempty" jsonschema:"Where the key will live."`
	// These two are ours. A repeat with the same ClientID creates no second key.
	As       string `json:"as,omitempty" jsonschema:"With attach: the as that you were given, if any. While you still serve, nothing then changes."`
	ClientID string `json:"client_id,omitempty"`

	sentHost bool
}

// SendsHost reports whether a resume replaces Host and HostSession: whether either was sent, even empty.
func (in RegisterRequest) SendsHost() bool {
	return in.sentHost || in.Host != "" || in.HostSession != ""
}

// UnmarshalJSON reads the request as strictly as any other, and notes what SendsHost needs.
func (in *RegisterRequest) UnmarshalJSON(data []byte) error {
	type fields RegisterRequest
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*fields)(in)); err != nil {
		return err
	}
	var sent struct {
		Host        *string `json:"host"`
		HostSession *string `json:"host_session"`
	}
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	in.sentHost = sent.Host != nil || sent.HostSession != nil
	return nil
}

// Registration is the only answer that ever holds an agent's or a session's secret.
type Registration struct {
	Participant Record `json:"participant"`
	Listener    string `json:"listener,omitempty"`
	Secret      string `json:"secret,omitempty"`
	Wake
	// Replaced is the session listener that an attach took over from.
	Replaced *Listener `json:"replaced,omitempty"`
	// These two are ours, for an AI tool. As is what it passes as Acting.As: for an agent, that names its listener too.
	As   string `json:"as,omitempty"`
	Note string `json:"note,omitempty"`
}

// ProfileSetRequest changes the fields that it sends. Null clears one.
type ProfileSetRequest struct {
	Acting
	// Participant is ours: the owner edits it without acting as it.
	Participant string                `json:"participant,omitempty"`
	Name        api.Field[string]     `json:"name,omitzero" jsonschema:"A session's new name."`
	Title       api.Field[string]     `json:"title,omitzero"`
	Description api.Field[string]     `json:"description,omitzero"`
	Website     api.Field[string]     `json:"website,omitzero"`
	Social      api.Field[Links]      `json:"social,omitzero"`
	Image       api.Field[string]     `json:"image,omitzero"`
	Tags        api.Field[[]string]   `json:"tags,omitzero"`
	Visibility  api.Field[Visibility] `json:"visibility,omitzero" jsonschema:"private or public. Ask your person before making anything public."`
	Admits      api.Field[Admits]     `json:"admits,omitzero" jsonschema:"Who may start a conversation with a public agent: signed_in, everyone or team."`
	OneWay      api.Field[string]     `json:"one_way,omitzero" jsonschema:"The sentence that makes an agent one-way, only at your person's word. Null makes it take messages again."`
	Capacity    api.Field[int]        `json:"capacity,omitzero" jsonschema:"The most conversations that one listener serves at once."`
	Queue       api.Field[*bool]      `json:"queue,omitzero" jsonschema:"False refuses messages while nothing listens."`
	// These four are ours, and the owner's alone.
	OwnerVisibility api.Field[Visibility] `json:"owner_visibility,omitzero"`
	Global          api.Field[bool]       `json:"global,omitzero"`
	Team            api.Field[string]     `json:"team,omitzero"`
	Shared          api.Field[bool]       `json:"shared,omitzero" jsonschema:"Whether its team sees its page and conversations. Naming another team turns this on."`
	// Expected is ours.
	Expected api.Versions `json:"expected_versions,omitempty" jsonschema:"From an earlier answer. Replacing another version is refused."`
}

// Apply makes the changes to a profile, which the name and the team are not part of.
func (in ProfileSetRequest) Apply(p *Profile) {
	in.Title.Apply(&p.Title)
	in.Description.Apply(&p.Description)
	in.Website.Apply(&p.Website)
	in.Social.Apply(&p.Social)
	in.Image.Apply(&p.Image)
	in.Tags.Apply(&p.Tags)
	in.Visibility.Apply(&p.Visibility)
	in.Admits.Apply(&p.Admits)
	in.OwnerVisibility.Apply(&p.OwnerVisibility)
	in.OneWay.Apply(&p.OneWay)
	in.Capacity.Apply(&p.Capacity)
	in.Queue.Apply(&p.Queue)
	in.Global.Apply(&p.Global)
}

// ParticipantAnswer is one participant after a change.
type ParticipantAnswer struct {
	Participant Record `json:"participant"`
	api.Edited
}

// EndRequest names what to end: with Listener that one key, and otherwise the whole participant.
type EndRequest struct {
	Participant string `json:"participant,omitempty"`
	// Listener sent empty or null is refused, so that a script's unset variable cannot delete the agent.
	Listener api.Field[string] `json:"listener,omitzero"`
}

// Ended names what was ended.
type Ended struct {
	Participant string `json:"participant"`
	Listener    string `json:"listener,omitempty"`
	api.Effect
}

// Order is how participants are sorted.
type Order string

// The orders.
const (
	ByName Order = "name"
	// ByActivity puts connected participants first, then the most recently active.
	ByActivity Order = "activity"
	ByLastRead Order = "last_read"
	ByLastSend Order = "last_send"
	ByNewest   Order = "newest"
	// ByState puts waiting sessions first, then the other connected ones by name, then the offline and the ended from the latest.
	ByState Order = "state"
	// ByNeed puts waiting sessions first, then the working and the idle, and then the rest as ByActivity does.
	ByNeed Order = "need"
)

// ParticipantsRequest narrows the list. All of it is ours; with no Limit the answer is the whole list.
type ParticipantsRequest struct {
	// Participant asks for one, even if it has ended.
	Participant string       `json:"participant,omitempty"`
	Kind        Kind         `json:"kind,omitempty"`
	Query       string       `json:"query,omitempty" jsonschema:"Words in a handle, a title, a description or a tag."`
	Presence    Presence     `json:"presence,omitempty" jsonschema:"connected, away or stopped; or unattended, an agent with unread direct messages and nothing listening."`
	State       SessionState `json:"state,omitempty" jsonschema:"Only sessions that a machine reports: working, idle, waiting, offline, ended (in the last day) or any."`
	Order       Order        `json:"order,omitempty" jsonschema:"name (the default), activity, last_read, last_send, newest, need or state."`
	Activity    bool         `json:"activity,omitempty" jsonschema:"Add each one's messages per day."`
	LastWords   bool         `json:"last_words,omitempty" jsonschema:"Add the start of each one's newest message."`
	Brief       bool         `json:"brief,omitempty" jsonschema:"Lets each served_by be empty, which is quicker. Listeners are still counted."`
	api.Paging
}

// ParticipantList is the account's agents and sessions.
type ParticipantList struct {
	Account      Account   `json:"account"`
	Participants []Record  `json:"participants"`
	Channels     []Channel `json:"channels"`
	api.Paged
}

// ActivityDays is how many days of activity are shown.
const ActivityDays = 14
