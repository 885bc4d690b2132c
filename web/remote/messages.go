package remote

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

func (e emulator) conversations(ctx context.Context, in messaging.ConversationsRequest) (messaging.ConversationList, error) {
	export, participant, err := e.exportAndParticipant(ctx, in.Participant)
	if err != nil {
		return messaging.ConversationList{}, err
	}
	words := fold.Words(check.Bare(in.Query))
	found := filter(export.conversations, func(conversation messaging.Conversation) bool {
		involved := participant == "" || export.involves(conversation.Last, participant)
		return involved && hasWords(words, conversation.Parties[0].Handle, conversation.Parties[1].Handle)
	})
	page, paged, err := pageOf(found, in.Paging)
	if err != nil {
		return messaging.ConversationList{}, err
	}
	return messaging.ConversationList{Conversations: page, Paged: paged}, nil
}

func (e emulator) history(ctx context.Context, in messaging.HistoryRequest) (messaging.HistoryPage, error) {
	export, channel, err := e.exportAndChannel(ctx, in.Channel)
	if err != nil {
		return messaging.HistoryPage{}, err
	}
	messages, err := selectMessages(channel.Messages, in)
	if err != nil {
		return messaging.HistoryPage{}, err
	}
	out := messaging.HistoryPage{
		Channel:         channel.Channel,
		ChannelStanding: export.standing(channel),
		Moderates:       export.moderated[channel.ID],
		Parties:         slices.Clone(export.sides[channel.ID]),
		Messages:        slices.Clone(messages),
	}
	out.Joined = !e.person.Limited && slices.ContainsFunc(channel.Members, export.isOwner)
	if len(channel.Messages) > 0 {
		out.Total = channel.Messages[len(channel.Messages)-1].Seq
	}
	if channel.Kind == messaging.DirectChannel {
		return out, nil
	}
	for _, message := range messages {
		if export.isOwn(message.SenderID, message.Sender) && !slices.Contains(out.OwnSenders, message.SenderID) {
			out.OwnSenders = append(out.OwnSenders, message.SenderID)
		}
	}
	return out, nil
}

// selectMessages picks the messages that a request asks for. It searches, since another service's numbers may have gaps.
func selectMessages(all []messaging.Message, in messaging.HistoryRequest) ([]messaging.Message, error) {
	if in.Message != "" {
		i := slices.IndexFunc(all, func(message messaging.Message) bool { return message.ID == in.Message })
		if i < 0 {
			return nil, noSuchMessage()
		}
		in.Around = &all[i].Seq
	}
	since, err := check.Time("from", in.From)
	if err != nil {
		return nil, err
	}

	limit := pageSize(in.Limit)
	firstAfter := func(seq int64) int { return sort.Search(len(all), func(i int) bool { return all[i].Seq > seq }) }
	// The answer is the last messages of all[start:end], up to the limit.
	start, end := 0, len(all)
	if in.After != nil {
		start = firstAfter(*in.After)
	}
	switch {
	case since != nil:
		first := sort.Search(len(all), func(i int) bool { return !all[i].At.Before(*since) })
		if first < len(all) {
			start, end = first, min(first+limit, len(all))
		}
	case in.Around != nil:
		end = min(len(all), max(firstAfter(*in.Around)+(limit-1)/2, limit))
	case in.Before != nil:
		end = firstAfter(max(*in.Before, 0) - 1)
	case in.After != nil:
		end = min(end, start+limit)
	}
	start = min(max(start, end-limit), end)
	return all[start:end], nil
}

func (e emulator) search(ctx context.Context, in messaging.SearchRequest) (messaging.SearchPage, error) {
	var none messaging.SearchPage
	if !fold.Searchable(in.Query) {
		return none, api.Invalid("query", "A search is 2 to %d characters, or one that is a word by itself.", fold.MaxQuery)
	}
	export, participant, err := e.exportAndParticipant(ctx, in.Participant)
	if err != nil {
		return none, err
	}
	found, err := export.search(in, participant)
	if err != nil {
		return none, err
	}
	page, paged, err := pageOf(found, in.Paging)
	if err != nil {
		return none, err
	}
	out := messaging.SearchPage{NextCursor: paged.NextCursor}
	for _, message := range page {
		mark, sides := export.channelByID[message.Channel].Mark, export.sides[message.Channel]
		out.Messages = append(out.Messages, messaging.Found{Message: *message, Mark: mark, Parties: sides})
	}
	return out, nil
}

// search returns every message that a request finds, newest first. Participant is the id of the one that it names, if any.
func (x *export) search(in messaging.SearchRequest, participant string) ([]*messaging.Message, error) {
	from, err := check.Time("from", in.From)
	if err != nil {
		return nil, err
	}
	until, err := check.Time("until", in.Until)
	if err != nil {
		return nil, err
	}
	channels := x.Channels
	if in.Channel != "" {
		only, err := x.channel(in.Channel)
		if err != nil {
			return nil, err
		}
		channels = []messaging.ExportedChannel{*only}
	}

	words := fold.Words(in.Query)
	var found []*messaging.Message
	for _, channel := range channels {
		// An export does not say when a member joined, so it is taken to have received all that its channel holds.
		seesAll := participant == "" || hasMember(&channel, participant)
		for i, message := range channel.Messages {
			inPeriod := (from == nil || !message.At.Before(*from)) && (until == nil || message.At.Before(*until))
			seen := seesAll || x.involves(message, participant) || x.involves(message, in.Participant)
			withCounterpart := in.Counterpart == "" || x.involves(message, in.Counterpart)
			if !message.Removed && inPeriod && seen && withCounterpart && hasWords(words, message.Text) {
				found = append(found, &channel.Messages[i])
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *messaging.Message) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.Seq, a.Seq)) })
	return found, nil
}
