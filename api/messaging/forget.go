package messaging

import "github.com/meshdeck/meshdeck/api"

// Calls that erase and delete. They are the owner's alone: no AI tool's sign-in or agent's key may make one.
var (
	Erase = ours[EraseRequest, Erased]("erase",
		"Erases, for everyone, the words of a message that one of the account's own sent, or that a guest sent to it.")
	ChannelDelete = ours[ChannelDeleteRequest, ChannelDeleted]("channel_delete",
		"Deletes a channel that the account owns, for everyone, or the account's side of a direct conversation.")
	GetRetention = ours[RetentionRequest, Retention]("retention",
		"Says how long the account's messages are kept, and what a number of days would erase now. It changes nothing.")
	RetentionSet = ours[RetentionSetRequest, RetentionSaved]("retention_set",
		"Has the account's messages erased once they are so many days old, starting now, or turns that off.")
)

const (
	// ErasedText stands where an erased message's words were. The view shown_messages has it too, and RemovedText.
	ErasedText = "This message was erased"
	// MaxRetention is in days.
	MaxRetention = 3650
	// MaxPreviewed is how many messages a Retention counts.
	MaxPreviewed = 10_000
)

// EraseRequest names a message.
type EraseRequest struct {
	Message string `json:"message" jsonschema:"The message's id."`
}

// Erased says where the message was.
type Erased struct {
	Channel string `json:"channel"`
	api.Effect
}

// ChannelDeleteRequest names a channel or a direct conversation.
type ChannelDeleteRequest struct {
	Channel string `json:"channel" jsonschema:"A conversation's id, or a channel's id or mark. Only an id is safe to send twice."`
}

// ChannelDeleted says what was deleted. A repeat says only that it changed nothing.
type ChannelDeleted struct {
	Mark string `json:"mark,omitempty"`
	// OtherSideKeeps says that another account still has its own messages of the conversation.
	OtherSideKeeps bool `json:"other_side_keeps,omitempty"`
	// Replacement is the id of the empty #all that has taken the place of the one deleted.
	Replacement string `json:"replacement,omitempty"`
	api.Effect
}

// RetentionRequest may ask what a retention would do.
type RetentionRequest struct {
	Preview int `json:"preview,omitempty" jsonschema:"A number of days. The answer counts what setting it would erase now."`
}

// Limits is for schemas.
func (RetentionRequest) Limits() api.Limits { return api.Limits{"preview": {Max: MaxRetention}} }

// Retention is an account's setting, and what the one that was asked about would erase.
type Retention struct {
	// Days is 0 while messages are kept for good.
	Days     int   `json:"days"`
	Messages int   `json:"messages"`
	Bytes    int64 `json:"bytes"`
	// More says that counting stopped at MaxPreviewed.
	More bool `json:"more,omitempty"`
}

// RetentionSetRequest sets an account's retention.
type RetentionSetRequest struct {
	Days *int `json:"days" jsonschema:"From 1 to 3650, or 0 to keep messages for good."`
}

// Limits is for schemas.
func (RetentionSetRequest) Limits() api.Limits { return api.Limits{"days": {Max: MaxRetention}} }

// RetentionSaved is the setting as it now stands.
type RetentionSaved struct {
	Days int `json:"days"`
	api.Effect
}
