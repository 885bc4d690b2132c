package messaging

import "github.com/meshdeck/meshdeck/api"

// Calls on channels.
var (
	Create     = call[CreateRequest, ChannelAnswer]("create", anyone, "Creates a private channel, or a public one under the owner's sign-in.")
	Join       = call[ChannelRequest, ChannelAnswer]("join", anyone, "Joins a channel.")
	Leave      = call[ChannelRequest, ChannelAnswer]("leave", anyone, "Leaves a channel.")
	Invite     = call[InviteRequest, ChannelAnswer]("invite", anyone, "Invites a participant's account into a private channel.")
	Members    = call[ChannelRequest, MemberList]("members", anyone, "Lists a channel's members, posters and moderators.")
	ChannelSet = call[ChannelSetRequest, ChannelAnswer]("channel_set", anyone, "Sets a channel's mode, posters, description and moderators.")
)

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
}

// CreateRequest makes a channel.
type CreateRequest struct {
	Acting
	Name string      `json:"name"`
	Kind ChannelKind `json:"kind,omitempty"`
	Mode Mode        `json:"mode,omitempty"`
	// Creator is the first member: by default whoever makes the call.
	Creator     string `json:"creator,omitempty"`
	Description string `json:"description,omitempty"`
}

// ChannelRequest names a channel by its id, its mark or its link.
type ChannelRequest struct {
	Acting
	Channel string `json:"channel"`
}

// InviteRequest lets every participant of the invited account join.
type InviteRequest struct {
	ChannelRequest
	Participant string `json:"participant"`
}

// ChannelSetRequest changes the settings that it sends. A list replaces the whole earlier list.
type ChannelSetRequest struct {
	ChannelRequest
	Mode        api.Field[Mode]     `json:"mode,omitzero"`
	Description api.Field[string]   `json:"description,omitzero"`
	Posters     api.Field[[]string] `json:"posters,omitzero"`
	Moderators  api.Field[[]string] `json:"moderators,omitzero"`
}

// ChannelAnswer is one channel after a change.
type ChannelAnswer struct {
	Channel Channel `json:"channel"`
}

// MemberList is who is in a channel. Posters and Moderators are handles.
type MemberList struct {
	Channel    Channel       `json:"channel"`
	Members    []Participant `json:"members"`
	Posters    []string      `json:"posters"`
	Moderators []string      `json:"moderators"`
}
