package messaging

import "github.com/meshdeck/meshdeck/api"

// Calls on channels.
var (
	Create     = call[CreateRequest, ChannelAnswer]("create", anyone, "Creates a private channel, or a public one under the owner's sign-in.")
	Join       = call[ChannelRequest, ChannelAnswer]("join", anyone, "Joins a channel.")
	Leave      = call[ChannelRequest, ChannelAnswer]("leave", anyone, "Leaves a channel.")
	Invite     = call[InviteRequest, ChannelAnswer]("invite", anyone, "Invites a participant's account into a private channel.")
	Members    = call[MembersRequest, MemberList]("members", anyone, "Lists a channel's members, posters and moderators.")
	ChannelSet = call[ChannelSetRequest, ChannelAnswer]("channel_set", anyone, "Sets a channel's mode, posters, description and moderators.")
	Channels   = ours[ChannelsRequest, ChannelList]("channels", "Lists the channels that the account is in, has left or is invited to, by name.")
	PutOut     = ours[InviteRequest, ChannelAnswer]("put_out", "Puts an account out of a private channel, and detaches its sessions from the channel's team agents.")
)

// AllChannel is the name of the private channel that holds an account's owner and every one of its agents and sessions.
const AllChannel = "all"

// ChannelKind is who a channel is for.
type ChannelKind string

// The kinds of channel.
const (
	PrivateChannel ChannelKind = "private"
	PublicChannel  ChannelKind = "public"
	DirectChannel  ChannelKind = "direct"
)

// Mode says who may send in a channel.
type Mode string

// The modes.
const (
	Open     Mode = "open"
	Announce Mode = "announce"
)

// Channel is a conversation of two, or of many.
type Channel struct {
	ID   string      `json:"id"`
	Kind ChannelKind `json:"kind"`
	// Name has no mark, and is empty for a direct conversation.
	Name string `json:"name"`
	// Mark is how the channel is written in a call: #name, or account/#name.
	Mark        string `json:"mark,omitempty"`
	Mode        Mode   `json:"mode"`
	Description string `json:"description,omitempty"`
	MemberCount int    `json:"member_count"`
	// Listed says that the directory lists a public channel.
	Listed bool `json:"listed"`
}

// CreateRequest makes a channel.
type CreateRequest struct {
	Acting
	Name        string      `json:"name" jsonschema:"1 to 32 letters, digits, hyphens and underscores."`
	Kind        ChannelKind `json:"kind,omitempty" jsonschema:"private (the default) or public. A public name is a public claim: ask your person first."`
	Mode        Mode        `json:"mode,omitempty" jsonschema:"open (the default), where every member sends, or announce, where only posters do."`
	Creator     string      `json:"creator,omitempty" jsonschema:"The first member. By default, whoever makes the call."`
	Description string      `json:"description,omitempty" jsonschema:"One sentence, of at most 120 characters."`
}

// ChannelRequest names a channel by its id, its mark or its link.
type ChannelRequest struct {
	Acting
	Channel string `json:"channel" jsonschema:"The channel's id, #name for a public one, account/#name for a private one, or its link."`
}

// InviteRequest lets every participant of the invited account join.
type InviteRequest struct {
	ChannelRequest
	Participant string `json:"participant" jsonschema:"The handle or id of an agent, a session or an account."`
}

// ChannelSetRequest changes the settings that it sends. A list replaces the whole earlier list.
type ChannelSetRequest struct {
	ChannelRequest
	Mode        api.Field[Mode]     `json:"mode,omitzero" jsonschema:"open or announce."`
	Description api.Field[string]   `json:"description,omitzero" jsonschema:"One sentence, of at most 120 characters. Null or empty clears it."`
	Posters     api.Field[[]string] `json:"posters,omitzero" jsonschema:"Every member that may send in announce mode, by handle or id."`
	Moderators  api.Field[[]string] `json:"moderators,omitzero" jsonschema:"Every member that may remove messages and members of a public channel."`
	Listed      *bool               `json:"listed,omitempty" jsonschema:"Whether the directory lists a public channel. Only its owner sets this."`
}

// ChannelAnswer is one channel after a change.
type ChannelAnswer struct {
	Channel Channel `json:"channel"`
}

// MembersRequest lists all members, or with a limit, which is ours, a page of them.
type MembersRequest struct {
	ChannelRequest
	api.Paging
}

// ChannelsRequest narrows the list.
type ChannelsRequest struct {
	Participant string `json:"participant,omitempty" jsonschema:"Only the channels that this agent or session is in."`
	Query       string `json:"query,omitempty" jsonschema:"Words in a name or a description."`
	api.Paging
}

// ChannelStanding is how an account stands in a channel.
type ChannelStanding struct {
	Invited bool `json:"invited,omitempty"`
	Left    bool `json:"left,omitempty"`
	Owns    bool `json:"owns,omitempty"`
}

// OwnChannel is a channel as one account sees it.
type OwnChannel struct {
	Channel
	ChannelStanding
}

// ChannelList is a page of channels.
type ChannelList struct {
	Channels []OwnChannel `json:"channels"`
	api.Paged
}

// MemberList is who is in a channel. Posters and Moderators are handles.
type MemberList struct {
	Channel    Channel       `json:"channel"`
	Members    []Participant `json:"members"`
	Posters    []string      `json:"posters"`
	Moderators []string      `json:"moderators"`
	// Invited is ours: the handles through which accounts were invited that have not joined yet.
	Invited []string `json:"invited,omitempty"`
	// Own lists the ids of the members on this page that are the caller's account's.
	Own []string `json:"own,omitempty"`
	api.Paged
}
