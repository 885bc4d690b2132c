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

func (v view) conversations(ctx context.Context, in messaging.ConversationsRequest) (out messaging.ConversationList, err error) {
	a, id, err := v.participant(ctx, in.Participant)
	if err != nil {
		return out, err
	}
	words := fold.Words(check.Bare(in.Query))
	out.Conversations, out.Paged, err = pageOf(keep(a.talks, func(c messaging.Conversation) bool {
		return (id == "" || a.involves(c.Last, id)) && holds(words, c.Parties[0].Handle, c.Parties[1].Handle)
	}), in.Paging)
	return out, err
}

func (v view) history(ctx context.Context, in messaging.HistoryRequest) (out messaging.HistoryPage, err error) {
	a, c, err := v.channel(ctx, in.Channel)
	if err != nil {
		return out, err
	}
	out = messaging.HistoryPage{Channel: c.Channel, ChannelStanding: a.standing(c), Moderates: a.moderated[c.ID], Parties: slices.Clone(a.parties[c.ID])}
	out.Joined = !v.person.Limited && slices.ContainsFunc(c.Members, func(p messaging.Participant) bool { return p.Kind == messaging.Human && a.isOwn(p.ID, p.Handle) })
	if n := len(c.Messages); n > 0 {
		out.Total = c.Messages[n-1].Seq
	}
	run, err := runOf(c.Messages, in)
	out.Messages = slices.Clone(run)
	for _, m := range run {
		if c.Kind != messaging.DirectChannel && a.isOwn(m.SenderID, m.Sender) && !slices.Contains(out.OwnSenders, m.SenderID) {
			out.OwnSenders = append(out.OwnSenders, m.SenderID)
		}
	}
	return out, err
}

// runOf picks the messages that a request asks for. It searches, since another service's numbers may have gaps.
func runOf(all []messaging.Message, in messaging.HistoryRequest) ([]messaging.Message, error) {
	limit := cmp.Or(max(in.Limit, 0), defaultLimit)
	above := func(seq int64) int { return sort.Search(len(all), func(i int) bool { return all[i].Seq > seq }) }
	from, to := 0, len(all)
	since, err := check.Time("from", in.From)
	if in.After != nil {
		from = above(*in.After)
	}
	if in.Message != "" {
		i := slices.IndexFunc(all, func(m messaging.Message) bool { return m.ID == in.Message })
		if i < 0 {
			return nil, messaging.ErrMessageNotFound.New("There is no such message in this channel.").At("message")
		}
		in.Around = &all[i].Seq
	}
	switch {
	case since != nil:
		to = sort.Search(len(all), func(i int) bool { return !all[i].At.Before(*since) })
		if to < len(all) {
			from, to = to, min(to+limit, len(all))
		}
	case in.Around != nil:
		to = min(len(all), max(above(*in.Around)+(limit-1)/2, limit))
	case in.Before != nil:
		to = above(max(*in.Before, 0) - 1)
	case in.After != nil:
		to = min(to, from+limit)
	}
	return all[min(max(from, to-limit), to):to], err
}

func (v view) search(ctx context.Context, in messaging.SearchRequest) (out messaging.SearchPage, err error) {
	if !fold.Searchable(in.Query) {
		return out, api.Invalid("query", "A search is 2 to %d characters, or one that is a word by itself.", fold.MaxQuery)
	}
	a, id, err := v.participant(ctx, in.Participant)
	from, fromErr := check.Time("from", in.From)
	until, untilErr := check.Time("until", in.Until)
	if err = cmp.Or(err, fromErr, untilErr); err != nil {
		return out, err
	}
	var found []*messaging.Message
	words := fold.Words(in.Query)
	channels := a.Channels
	if in.Channel != "" {
		only, err := a.channel(in.Channel)
		if err != nil {
			return out, err
		}
		channels = []messaging.ExportedChannel{*only}
	}
	for _, c := range channels {
		// An export does not say when a member joined, so it is taken to have received all that its channel holds.
		member := slices.ContainsFunc(c.Members, func(p messaging.Participant) bool { return p.ID == id })
		for i, m := range c.Messages {
			if !m.Removed && (from == nil || !m.At.Before(*from)) && (until == nil || m.At.Before(*until)) &&
				(id == "" || member || a.involves(m, id) || a.involves(m, in.Participant)) &&
				(in.Counterpart == "" || a.involves(m, in.Counterpart)) && holds(words, m.Text) {
				found = append(found, &c.Messages[i])
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *messaging.Message) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.Seq, a.Seq)) })
	found, paged, err := pageOf(found, in.Paging)
	for _, m := range found {
		out.Messages = append(out.Messages, messaging.Found{Message: *m, Mark: a.channels[m.Channel].Mark, Parties: a.parties[m.Channel]})
	}
	out.NextCursor = paged.NextCursor
	return out, err
}
