package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on channels.
var (
	Create = call[CreateRequest, ChannelAnswer]("create", anyone,
		"Creates a private channel, or a public one under the owner's sign-in.")
	Join = call[ChannelRequest, ChannelAnswer]("join", anyone,
		"Joins a channel.")
	Leave = call[ChannelRequest, ChannelAnswer]("leave", anyone,
		"Leaves a channel.")
	Invite = call[InviteRequest, InviteAnswer]("invite", anyone,
		"Invites a participant's account into a private channel.")
	Members = call[MembersRequest, MemberList]("members", anyone,
		"Lists a channel's members, posters and moderators.")
	ChannelSet = call[ChannelSetRequest, ChannelEdited]("channel_set", anyone,
		"Sets a channel's mode, posters, description and moderators.")
	Channels = ours[ChannelsRequest, ChannelList]("channels",
		"Lists the channels that the account is in, has left or is invited to, by name.")
	RoleSet = ours[RoleRequest, MemberAnswer]("role_set",
		"Makes one member a poster or a moderator, or no longer one.")
	Withdraw = ours[InviteRequest, MemberAnswer]("withdraw",
		"Takes back an invitation that has not been accepted.")
	PutOut = ours[InviteRequest, MemberAnswer]("put_out",
		"Puts an account out of a private channel until its owner invites it again, "+
			"and detaches its sessions from the channel's team agents.")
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

// Fields is what channel_set can expect a version of.
func (c Channel) Fields() api.Fields {
	return api.Fields{"description": c.Description, "mode": string(c.Mode), "listed": api.Ticked(c.Listed)}
}

// CreateRequest creates a channel.
type CreateRequest struct {
	Acting
	Name        string      `json:"name" jsonschema:"1 to 32 letters, digits, hyphens and underscores."`
	Kind        ChannelKind `json:"kind,omitempty" jsonschema:"private (the default) or public. A public name is a public claim: ask your person first."`
	Mode        Mode        `json:"mode,omitempty" jsonschema:"open (the default), where every member sends, or announce, where only posters do."`
	Creator     string      `json:"creator,omitempty" jsonschema:"The first member. By default, whoever makes the call."`
	Description string      `json:"description,omitempty" jsonschema:"One sentence, of at most 120 characters."`
	// ClientID is ours: a repeat with the same one answers the channel that the first created.
	ClientID string `json:"client_id,omitempty"`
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
	// Expected is ours.
	Expected api.Versions `json:"expected_versions,omitempty" jsonschema:"From an earlier answer. Replacing another version is refused."`
}

// Apply makes the changes to a channel's own settings.
func (in ChannelSetRequest) Apply(c *Channel) {
	in.Mode.Apply(&c.Mode)
	in.Description.Apply(&c.Description)
	if in.Listed != nil {
		c.Listed = *in.Listed
	}
}

// ChannelEdited is a channel after an edit.
type ChannelEdited struct {
	Channel Channel `json:"channel"`
	api.Edited
}

// ChannelAnswer is one channel after a change.
type ChannelAnswer struct {
	Channel Channel `json:"channel"`
	api.Effect
}

// MemberAnswer is a channel after a change to one member or invitation.
type MemberAnswer struct {
	ChannelAnswer
	// Handle is ours: whom the call was about. An invitation names the account, or a global agent whose owner is private.
	Handle string `json:"handle,omitempty"`
}

// InviteAnswer says who was invited, or why nobody was.
type InviteAnswer struct {
	MemberAnswer
	// Because is ours.
	Because NotInvited `json:"because,omitempty" jsonschema:"Why nothing changed: own_account, member, invited or blocked."`
}

// NotInvited is why an invitation changed nothing.
type NotInvited string

// The reasons.
const (
	IsOwnAccount NotInvited = "own_account"
	IsMember     NotInvited = "member"
	IsInvited    NotInvited = "invited"
	HasBlocked   NotInvited = "blocked"
)

// Role is what a member may do besides reading.
type Role string

// The roles.
const (
	Poster    Role = "poster"
	Moderator Role = "moderator"
)

// RoleRequest gives one member a role, or takes it away.
type RoleRequest struct {
	ChannelRequest
	Participant string `json:"participant" jsonschema:"The member's id or handle."`
	Role        Role   `json:"role" jsonschema:"poster or moderator."`
	Holds       bool   `json:"holds" jsonschema:"False takes the role away."`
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
	// Left says that it was in the channel and no longer is, and PutOut that this was the owner's or a moderator's doing.
	Left   bool `json:"left,omitempty"`
	PutOut bool `json:"put_out,omitempty"`
	Owns   bool `json:"owns,omitempty"`
	// NeedsInvitation says that it cannot join this private channel again without a new invitation.
	NeedsInvitation bool `json:"needs_invitation,omitempty"`
	// Removed says that a removal keeps it out of this public channel: permanently, if RemovedUntil is nil.
	Removed      bool       `json:"removed,omitempty"`
	RemovedUntil *time.Time `json:"removed_until,omitempty"`
}

// MayJoin reports whether the channel would let the account's owner join.
func (s ChannelStanding) MayJoin() bool { return !s.NeedsInvitation && !s.Removed }

// OwnChannel is a channel as one account sees it.
type OwnChannel struct {
	Channel
	ChannelStanding
	ReadPosition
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
	// The rest is ours.
	PosterIDs    []string `json:"poster_ids,omitempty"`
	ModeratorIDs []string `json:"moderator_ids,omitempty"`
	// Invited are the handles of the Invitations that have not been accepted.
	Invited     []string     `json:"invited,omitempty"`
	Invitations []Invitation `json:"invitations,omitempty"`
	// Team says that the channel is an agent's team, to which only its owner's account invites.
	Team bool `json:"team,omitempty"`
	// Own lists the ids of the members on this page that are the caller's account's.
	Own []string `json:"own,omitempty"`
	api.Paged
}

// Invitation lets in an account that is not in the channel now.
type Invitation struct {
	// Participant is the id by which to withdraw it, or to remove the account.
	Participant string `json:"participant"`
	Handle      string `json:"handle"`
	// Left says that the account accepted, and has since left. It can join again.
	Left bool `json:"left,omitempty"`
}
