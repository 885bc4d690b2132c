package remote_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/web/remote"
)

func TestMain(m *testing.M) { Main(m) }

// alike fails unless the adapter answers a call as our own service does, in the part that shown picks.
func alike[In, Out any](t rapid.TB, clients [2]api.Client, call api.Call[In, Out], in In, shown func(Out) any) {
	t.Helper()
	var answers [2]string
	for i, c := range clients {
		out, err := call.Do(context.Background(), c, in)
		data, _ := api.Marshal(shown(out))
		if answers[i] = string(data); err != nil {
			answers[i] = fmt.Sprint(api.AsError(err).Status)
		}
	}
	if asked, _ := api.Marshal(in); answers[0] != answers[1] {
		t.Fatalf("%s %s\nservice: %s\nadapter: %s", call.Name, asked, answers[0], answers[1])
	}
}

func each[T any](all []T, part func(T) any) (parts []any) {
	for _, item := range all {
		parts = append(parts, part(item))
	}
	return parts
}

func TestTheAdapterAnswersAsOurServiceDoes(t *testing.T) {
	w, vendor := Start(t), NewVendor(t)
	vendor.Front(w)
	acme := w.Account("acme")
	first, second, stranger := acme.Agent("first", Public), acme.Agent("second", J{"title": "Große Prüfung"}), w.Account("globex").Agent("bot")
	var channel string
	var ids []string
	for i := range 12 {
		said := stranger.Say(first.Handle, fmt.Sprintf("Straße %d", i))
		channel, ids = said.Get("channel").Str, append(ids, said.Get("id").Str)
		second.Say([]string{"acme", first.Handle, "acme/#all"}[i%3], fmt.Sprintf("ÉTÉ %d", i))
	}
	w.Account("initech").OK("create", J{"name": "den", "kind": "public"})
	first.OK("join", J{"channel": "#den"})
	first.OK("leave", J{"channel": "#den"})
	Check(t, w.Messaging.CatchUp(t.Context()))
	adapter := remote.New(t.Context(), remote.Config{Name: "messaging", URL: vendor.URL, Transport: http.DefaultTransport, Every: time.Minute})
	both := [2]api.Client{acme.Client(), adapter.Adapt(api.Client{URL: vendor.URL, Credential: api.Token(acme.Token)}, remote.Person{Account: acme.ID})}

	alike(t, both, messaging.Summarise, api.None{}, func(s messaging.Summary) any { return s })
	alike(t, both, messaging.Activity, messaging.ActivityRequest{Zone: "Pacific/Auckland"}, func(o messaging.Overview) any { return o.Days })
	alike(t, both, messaging.Keys, messaging.KeysRequest{}, func(l messaging.KeyList) any {
		return each(l.Keys, func(k messaging.Key) any { return k.Handle + k.ID })
	})
	alike(t, both, messaging.History, messaging.HistoryRequest{Channel: "acme/#all"}, func(p messaging.HistoryPage) any { return []any{p.Messages, p.OwnSenders, p.Joined} })
	alike(t, both, messaging.Channels, messaging.ChannelsRequest{}, func(l messaging.ChannelList) any {
		return each(l.Channels, func(c messaging.OwnChannel) any { return []any{c.Mark, c.Left} })
	})
	rapid.Check(t, func(t *rapid.T) {
		seq, paging := rapid.Ptr(rapid.Int64Range(-1, 14), true), api.Paging{Limit: rapid.IntRange(1, 14).Draw(t, "limit")}
		who := rapid.SampledFrom([]string{"", first.ID, " @ACME/Second ", "globex/bot"}).Draw(t, "who")
		in := messaging.HistoryRequest{Channel: channel, Limit: paging.Limit}
		switch rapid.IntRange(0, 3).Draw(t, "way") {
		case 0:
			in.Around = seq.Draw(t, "around")
		case 1:
			in.Message = rapid.SampledFrom(ids).Draw(t, "message")
		case 2:
			in.From = rapid.SampledFrom([]string{"2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"}).Draw(t, "from")
		default:
			in.Before, in.After = seq.Draw(t, "before"), seq.Draw(t, "after")
		}
		alike(t, both, messaging.History, in, func(p messaging.HistoryPage) any {
			return []any{p.Total, each(p.Messages, func(m messaging.Message) any { return m.Seq })}
		})
		query := rapid.SampledFrom([]string{"STRASSE 1", "été", "prüfung", "x", "first"}).Draw(t, "query")
		alike(t, both, messaging.Search, messaging.SearchRequest{Query: query, Participant: who, Paging: paging}, func(p messaging.SearchPage) any {
			return []any{p.NextCursor != "", each(p.Messages, func(m messaging.Found) any { return m.Mark + m.Text })}
		})
		alike(t, both, messaging.Conversations, messaging.ConversationsRequest{Participant: who, Paging: paging}, func(l messaging.ConversationList) any {
			return []any{l.Total, each(l.Conversations, func(c messaging.Conversation) any { return []any{c.Last.ID, c.Parties[0].Own, c.Parties[1].Own} })}
		})
		alike(t, both, messaging.Participants, messaging.ParticipantsRequest{Query: query, Activity: true, Paging: paging}, func(l messaging.ParticipantList) any {
			return each(l.Participants, func(r messaging.Record) any { return []any{r.Handle, r.Activity} })
		})
	})
	OldEqual(t, len(vendor.Calls(messaging.Export.Path)), 1)
}
