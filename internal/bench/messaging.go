package main

import (
	"context"
	"crypto/rand"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
)

// searches are named by what makes each one hard.
var searches = [][2]string{{"rare", "quagga"}, {"common", "tests"}, {"old only", "legacy"}, {"two characters", "用户"}, {"no match", "zyzzyva"}, {"two letters, no match", "qz"}}

func (st *stage) pageTargets(context.Context) (all []target, err error) {
	for _, path := range []string{
		"/me", "/me/agents", "/me/agents?order=activity", "/me/agents?q=service+7", "/me/agents/{agent}", "/me/keys", "/me/keys?show=stale",
		"/me/messages", "/me/messages/{longest}", "/me/messages/{longest}?before=100", "/me/messages/{longest}?since=1",
		"/me/channels", "/me/channels/c_public", "/me/channels/{all}/members", "/me/directory", "/@globex/bot",
		"/me/jump?q=agent-a", "/me/connect", "/me/activity", "/me/settings",
	} {
		all = append(all, st.page(path, "{agent}", st.agent, "{longest}", st.channel, "{all}", st.everyone))
	}
	for _, s := range searches {
		all = append(all, st.page("/me/search?q={"+s[0]+"}", "{"+s[0]+"}", url.QueryEscape(s[1])))
	}
	return append(all,
		target{name: "file: the longest conversation as CSV", once: true, call: st.get("/me/messages/" + st.channel + "/export.csv")},
		target{name: "file: the account as JSON", once: true, call: st.get("/me/export.json")},
	), nil
}

// both times a call over REST, and as the tool of the same name.
func both[In, Out any](st *stage, call api.Call[In, Out], workers int, next func() In) []target {
	return []target{
		{name: "REST " + call.Name, workers: workers, call: func(ctx context.Context, _ int) error {
			_, err := call.Do(ctx, st.owner, next())
			return err
		}},
		{name: "MCP " + call.Name, floor: "REST " + call.Name, workers: workers, call: func(ctx context.Context, _ int) error {
			return callTool(ctx, st.owner, st.token, "/mcp", "tzmesh_"+call.Name, next())
		}},
	}
}

func always[In any](in In) func() In { return func() In { return in } }

func (st *stage) readTargets(ctx context.Context) ([]target, error) {
	// A tool acts only as an agent that its sign-in serves.
	_, err := messaging.Register.Do(ctx, st.owner, messaging.RegisterRequest{Attach: st.agent})
	as, page := messaging.Acting{As: st.agent}, api.Paging{Limit: 50}
	all := []target{
		rest(messaging.Summarise, st.owner, api.None{}),
		rest(messaging.Activity, st.owner, messaging.ActivityRequest{}),
		rest(messaging.Keys, st.owner, messaging.KeysRequest{}),
		rest(messaging.Conversations, st.owner, messaging.ConversationsRequest{}),
		rest(messaging.Channels, st.owner, messaging.ChannelsRequest{}),
		rest(messaging.History, st.owner, messaging.HistoryRequest{Channel: st.channel}),
		rest(messaging.Search, st.owner, messaging.SearchRequest{Query: "review failed"}),
		rest(messaging.Audit, st.owner, api.AuditRequest{}),
		rest(messaging.PolicyPreview, st.owner, messaging.PreviewRequest{}),
		rest(identity.Grants, st.owner, api.None{}),
	}
	for _, pair := range [][]target{
		both(st, messaging.Participants, readers, always(messaging.ParticipantsRequest{Paging: page})),
		both(st, messaging.Read, readers, always(messaging.ReadRequest{Acting: as})),
		both(st, messaging.Directory, readers, always(messaging.DirectoryRequest{Query: "agent"})),
		both(st, messaging.InterruptPolicy, readers, always(messaging.PolicyRequest{})),
		both(st, messaging.Members, readers, always(messaging.MembersRequest{ChannelRequest: messaging.ChannelRequest{Acting: as, Channel: "acme/#all"}, Paging: page})),
	} {
		all = append(all, pair...)
	}
	return all, err
}

// writeTargets come last, and one at a time, because they add to the data.
func (st *stage) writeTargets(ctx context.Context) (all []target, err error) {
	made, err := messaging.Register.Do(ctx, st.owner, messaging.RegisterRequest{Name: "writer"})
	if err != nil {
		return nil, err
	}
	as := messaging.Acting{As: made.Participant.ID}
	room, tavern := messaging.ChannelRequest{Acting: as, Channel: "acme/#bench"}, messaging.ChannelRequest{Acting: as, Channel: "#tavern"}
	_, err = messaging.Create.Do(ctx, st.owner, messaging.CreateRequest{Acting: as, Name: "bench"})
	for _, pair := range [][]target{
		both(st, messaging.WakeURL, 0, always(as)),
		both(st, messaging.ProfileSet, 0, func() messaging.ProfileSetRequest {
			return messaging.ProfileSetRequest{Acting: as, Title: api.Set(rand.Text())}
		}),
		both(st, messaging.Join, 0, always(tavern)),
		both(st, messaging.Ack, 0, always(messaging.AckRequest{ChannelRequest: tavern, Seq: 1})),
		both(st, messaging.Invite, 0, always(messaging.InviteRequest{ChannelRequest: room, Participant: "p_3"})),
		both(st, messaging.ChannelSet, 0, func() messaging.ChannelSetRequest {
			return messaging.ChannelSetRequest{ChannelRequest: room, Description: api.Set(rand.Text())}
		}),
		both(st, messaging.AccountSet, 0, always(messaging.AccountSetRequest{Unlisted: new(true)})),
		both(st, messaging.Create, 0, func() messaging.CreateRequest { return messaging.CreateRequest{Acting: as, Name: rand.Text()} }),
		both(st, messaging.Register, 0, func() messaging.RegisterRequest { return messaging.RegisterRequest{Name: rand.Text()} }),
	} {
		all = append(all, pair...)
	}
	return append(all,
		target{name: "REST join, then leave", call: func(ctx context.Context, _ int) (err error) {
			if _, err = messaging.Join.Do(ctx, st.owner, tavern); err == nil {
				_, err = messaging.Leave.Do(ctx, st.owner, tavern)
			}
			return err
		}},
		target{name: "REST register, then end", call: func(ctx context.Context, _ int) error {
			made, err := messaging.Register.Do(ctx, st.owner, messaging.RegisterRequest{Name: rand.Text()})
			if err == nil {
				_, err = messaging.End.Do(ctx, st.owner, messaging.EndRequest{Participant: made.Participant.ID})
			}
			return err
		}},
	), err
}
