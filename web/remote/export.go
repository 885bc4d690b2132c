package remote

import (
	"cmp"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// export is the answer to the documented export call, indexed. It is the only way to read messages there.
// Nothing changes it once newExport has returned.
type export struct {
	messaging.Exported
	// own holds the ids of the account's participants.
	own         map[string]bool
	channelByID map[string]*messaging.ExportedChannel
	// sides has the two participants of each direct conversation, by its channel's id.
	sides map[string][]messaging.Party
	// conversations are the direct ones that have a message, newest first.
	conversations []messaging.Conversation
	// moderated holds the ids of the channels that reports have come from.
	moderated map[string]bool
	reported  []*reportedMessage
}

func newExport(exported messaging.Exported) *export {
	x := &export{
		Exported:    exported,
		own:         map[string]bool{},
		channelByID: map[string]*messaging.ExportedChannel{},
		sides:       map[string][]messaging.Party{},
		moderated:   map[string]bool{},
	}
	fillNames(x.Participants)
	for _, participant := range x.Participants {
		x.own[participant.ID] = true
	}
	for i := range x.Channels {
		x.addChannel(&x.Channels[i])
	}
	slices.SortStableFunc(x.conversations, func(a, b messaging.Conversation) int { return b.Last.At.Compare(a.Last.At) })
	x.gatherReports()
	return x
}

// addChannel fills in what an export leaves out of a channel, and indexes it.
func (x *export) addChannel(channel *messaging.ExportedChannel) {
	channel.Channel = withMark(channel.Channel, x.Account.Handle)
	channel.MemberCount = len(channel.Members)
	slices.SortStableFunc(channel.Messages, func(a, b messaging.Message) int { return cmp.Compare(a.Seq, b.Seq) })
	for i := range channel.Messages {
		message := &channel.Messages[i]
		message.Channel = channel.ID
		message.Kind = cmp.Or(message.Kind, messaging.Said)
		message.Removed = message.Removed || message.Text == messaging.RemovedText
	}
	x.channelByID[channel.ID] = channel

	if channel.Kind != messaging.DirectChannel {
		return
	}
	sides := x.sidesOf(channel)
	x.sides[channel.ID] = sides
	if len(channel.Messages) > 0 {
		last := channel.Messages[len(channel.Messages)-1]
		last.Text = excerpt(last.Text, excerptLength)
		x.conversations = append(x.conversations, messaging.Conversation{Channel: channel.ID, Parties: sides, Last: last})
	}
}

// withMark gives a channel its mark. A private one whose name has no account in front is taken for the caller's.
func withMark(channel messaging.Channel, account string) messaging.Channel {
	if channel.Mark != "" || channel.Kind == messaging.DirectChannel {
		return channel
	}
	_, bareName, nameIsMark := strings.Cut(channel.Name, "#")
	switch {
	case nameIsMark:
		channel.Mark, channel.Name = channel.Name, bareName
	case channel.Kind == messaging.PublicChannel:
		channel.Mark = "#" + channel.Name
	default:
		channel.Mark = account + "/#" + channel.Name
	}
	return channel
}

func accountOf(handle string) string {
	account, _, _ := strings.Cut(handle, "/")
	return account
}

func (x *export) isOwn(id, handle string) bool {
	return x.own[id] || handle != "" && strings.EqualFold(accountOf(handle), x.Account.Handle)
}

// isOwner reports whether a member is the account's owner in person.
func (x *export) isOwner(member messaging.Participant) bool {
	return member.Kind == messaging.Human && x.isOwn(member.ID, member.Handle)
}

// sidesOf returns exactly two participants, the account's own agent first. One that is no longer a member is known by what it sent.
func (x *export) sidesOf(channel *messaging.ExportedChannel) []messaging.Party {
	var sides []messaging.Party
	add := func(side messaging.Party) {
		known := slices.ContainsFunc(sides, func(other messaging.Party) bool { return other.ID == side.ID })
		if len(sides) < 2 && !known {
			side.Own = x.isOwn(side.ID, side.Handle)
			sides = append(sides, side)
		}
	}
	for _, member := range channel.Members {
		add(messaging.Party{ID: member.ID, Handle: member.Handle, Kind: member.Kind, Ended: member.Presence == messaging.Over})
	}
	for _, message := range channel.Messages {
		if message.Kind != messaging.System {
			add(messaging.Party{ID: message.SenderID, Handle: message.Sender, Ended: true})
		}
	}
	for len(sides) < 2 {
		sides = append(sides, messaging.Party{Handle: "unknown", Ended: true})
	}
	if first, second := sides[0], sides[1]; second.Own && (!first.Own || first.Kind == messaging.Human) {
		slices.Reverse(sides)
	}
	return sides
}

// channel finds one by its id or its mark.
func (x *export) channel(name string) (*messaging.ExportedChannel, error) {
	if channel := x.channelByID[name]; channel != nil {
		return channel, nil
	}
	for _, channel := range x.channelByID {
		if channel.Mark != "" && strings.EqualFold(channel.Mark, strings.TrimSpace(name)) {
			return channel, nil
		}
	}
	return nil, messaging.ErrChannelNotFound.New("Your account is in no such channel.").At("channel")
}

// message finds one by its id, in a channel that is named by its id or its mark.
func (x *export) message(channelName, id string) (messaging.Message, error) {
	channel, err := x.channel(channelName)
	if err != nil {
		return messaging.Message{}, err
	}
	message := findMessage(channel, id)
	if message == nil {
		return messaging.Message{}, noSuchMessage()
	}
	return *message, nil
}

func noSuchMessage() error {
	return messaging.ErrMessageNotFound.New("There is no such message in this channel.").At("message")
}

// findMessage returns nil if the channel has no such message.
func findMessage(channel *messaging.ExportedChannel, id string) *messaging.Message {
	for i := range slices.Backward(channel.Messages) {
		if channel.Messages[i].ID == id {
			return &channel.Messages[i]
		}
	}
	return nil
}

func hasMember(channel *messaging.ExportedChannel, id string) bool {
	return slices.ContainsFunc(channel.Members, func(member messaging.Participant) bool { return member.ID == id })
}

// involves reports whether a participant sent a message, or received it in a direct conversation.
func (x *export) involves(message messaging.Message, name string) bool {
	if isNamed(message.SenderID, message.Sender, name) {
		return true
	}
	return slices.ContainsFunc(x.sides[message.Channel], func(side messaging.Party) bool { return isNamed(side.ID, side.Handle, name) })
}

// standing guesses at ownership, which an export does not state. The service still decides who may do what.
func (x *export) standing(channel *messaging.ExportedChannel) messaging.ChannelStanding {
	return messaging.ChannelStanding{
		// An export lists no members for a channel that the account has left.
		Left: channel.Members != nil && len(channel.Members) == 0,
		Owns: x.moderated[channel.ID] || channel.Kind == messaging.PrivateChannel && x.isOwn("", channel.Mark),
	}
}
