package main

import (
	"crypto/rand"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

func (f *fixture) messagingReads(s *script) []target {
	// A tool acts only as an agent that its sign-in serves.
	do(s, messaging.Register, f.owner, messaging.RegisterRequest{Attach: f.ids["agent"]})
	owner, as, page := f.owner, messaging.Acting{As: f.ids["agent"]}, api.Paging{Limit: 50}
	guest := do(s, messaging.GuestSend, withToken(owner, ""), messaging.GuestRequest{To: neighbourBot, Text: sentence})
	return slices.Concat(
		[]target{
			read(messaging.GuestHistory, withToken(owner, guest.Secret), messaging.GuestHistoryRequest{}),
			read(messaging.Summarise, owner, api.None{}),
			read(messaging.SpaceUsed, owner, api.None{}),
			read(messaging.Activity, owner, messaging.ActivityRequest{}),
			read(messaging.Keys, owner, messaging.KeysRequest{}),
			read(messaging.Conversations, owner, messaging.ConversationsRequest{}),
			read(messaging.Channels, owner, messaging.ChannelsRequest{}),
			read(messaging.Names, owner, messaging.NamesRequest{Query: "agent", Limit: 5}),
			read(messaging.History, owner, messaging.HistoryRequest{Channel: f.ids["conversation"]}),
			read(messaging.Search, owner, messaging.SearchRequest{Query: "review failed"}),
			read(messaging.Audit, owner, api.AuditRequest{}),
			read(messaging.PolicyPreview, owner, messaging.PreviewRequest{}),
			read(messaging.Lookup, withToken(owner, ""), messaging.LookupRequest{Handle: "globex/bot"}),
			opening(messaging.Events, owner),
		},
		readBoth(messaging.Participants, owner, messaging.ParticipantsRequest{Paging: page}),
		readBoth(messaging.Read, owner, messaging.ReadRequest{Acting: as}),
		readBoth(messaging.Directory, owner, messaging.DirectoryRequest{Query: "agent"}),
		readBoth(messaging.InterruptPolicy, owner, messaging.PolicyRequest{}),
		readBoth(messaging.Members, owner, messaging.MembersRequest{
			ChannelRequest: messaging.ChannelRequest{Acting: as, Channel: "acme/#all"},
			Paging:         page,
		}),
	)
}

func (f *fixture) messagingWrites(s *script) []target {
	owner := f.owner
	session := func(s *script) string {
		return do(s, messaging.Register, owner, messaging.RegisterRequest{Name: newName()}).Participant.ID
	}
	as := messaging.Acting{As: session(s)}
	channel := messaging.ChannelRequest{
		Acting:  as,
		Channel: do(s, messaging.Create, owner, messaging.CreateRequest{Acting: as, Name: "bench"}).Channel.ID,
	}
	public := messaging.ChannelRequest{Acting: as, Channel: publicChannel}
	guest := messaging.InviteRequest{ChannelRequest: channel, Participant: neighbourBot}
	other, agents := f.newSender(s, "correspondent", as.As), messaging.PauseRequest{Participants: []string{"p_100"}}
	for range 50 {
		do(s, messaging.Send, other.Client, other.message(sentence))
	}
	conversation := messaging.TakeOverRequest{
		Channel: do(s, messaging.Send, owner, messaging.SendRequest{Acting: as, To: neighbourBot, Text: sentence}).Message.Channel,
	}
	return slices.Concat(
		// A tool's answer is bounded, so this is one session's export. The whole account's is timed as a file.
		readBoth(messaging.Export, owner, as),
		writeBoth(messaging.WakeURL, owner, always(as)),
		writeBoth(messaging.ProfileSet, owner, func(*script) messaging.ProfileSetRequest {
			return messaging.ProfileSetRequest{Acting: as, Title: api.Set(rand.Text())}
		}),
		writeBoth(messaging.Ack, owner, func(s *script) messaging.AckRequest {
			sent := do(s, messaging.Send, other.Client, other.message(sentence)).Message
			return messaging.AckRequest{ChannelRequest: messaging.ChannelRequest{Acting: as, Channel: sent.Channel}, Seq: sent.Seq}
		}),
		writeBoth(messaging.Join, owner, func(s *script) messaging.ChannelRequest {
			do(s, messaging.Join, owner, public)
			do(s, messaging.Leave, owner, public)
			return public
		}),
		writeBoth(messaging.Leave, owner, after(undo(messaging.Join, owner, public), public)),
		writeBoth(messaging.Invite, owner, after(undo(messaging.PutOut, owner, guest), guest)),
		writeBoth(messaging.ChannelSet, owner, func(*script) messaging.ChannelSetRequest {
			return messaging.ChannelSetRequest{ChannelRequest: channel, Description: api.Set(rand.Text())}
		}),
		writeBoth(messaging.AccountSet, owner, after(
			undo(messaging.AccountSet, owner, messaging.AccountSetRequest{Unlisted: new(true)}),
			messaging.AccountSetRequest{Unlisted: new(false)})),
		[]target{
			write(messaging.PutOut, owner, after(undo(messaging.Invite, owner, guest), guest)),
			write(messaging.Withdraw, owner, after(undo(messaging.Invite, owner, guest), guest)),
			write(messaging.RoleSet, owner, func(s *script) messaging.RoleRequest {
				in := messaging.RoleRequest{ChannelRequest: channel, Participant: as.As, Role: messaging.Poster}
				do(s, messaging.RoleSet, owner, in)
				in.Holds = true
				return in
			}),
			write(messaging.TakeOver, owner, after(undo(messaging.HandBack, owner, conversation), conversation)),
			write(messaging.HandBack, owner, after(undo(messaging.TakeOver, owner, conversation), conversation)),
			write(messaging.AgentStop, owner, after(undo(messaging.AgentStart, owner, agents), agents)),
			write(messaging.AgentStart, owner, after(undo(messaging.AgentStop, owner, agents), agents)),
			write(messaging.Block, owner, func(s *script) messaging.BlockRequest {
				f.liftBlocks(s)
				return messaging.BlockRequest{Participant: neighbourBot}
			}),
			write(messaging.GuestSend, withToken(owner, ""), always(messaging.GuestRequest{To: neighbourBot, Text: sentence})),
			write(messaging.End, owner, func(s *script) messaging.EndRequest { return messaging.EndRequest{Participant: session(s)} }),
		},
		f.readingWrites(s),
		f.stopWrites(s),
		writeBoth(messaging.Create, owner, func(*script) messaging.CreateRequest {
			return messaging.CreateRequest{Acting: as, Name: newName()}
		}),
		writeBoth(messaging.Register, owner, func(*script) messaging.RegisterRequest { return messaging.RegisterRequest{Name: newName()} }),
	)
}

func (f *fixture) liftBlocks(s *script) {
	for _, blocked := range do(s, messaging.Block, f.owner, messaging.BlockRequest{}).Blocked {
		do(s, messaging.Block, f.owner, messaging.BlockRequest{Participant: blocked.Participant, Lift: true})
	}
}
