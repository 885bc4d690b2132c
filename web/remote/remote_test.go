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

// clients reach the same account in two ways.
type clients struct {
	// direct calls our own service, and adapted goes through the adapter and a proxy that has only the documented calls.
	direct, adapted api.Client
}

// answerAlike fails unless the adapter answers a call as our own service does, in the part that shown picks or in its refusal's status.
func answerAlike[In, Out any](t rapid.TB, both clients, call api.Call[In, Out], in In, shown func(Out) any) {
	t.Helper()
	encode := func(value any) string {
		data, err := api.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	answer := func(client api.Client) string {
		out, err := call.Do(context.Background(), client, in)
		if err != nil {
			return fmt.Sprint("status ", api.AsError(err).Status)
		}
		return encode(shown(out))
	}
	if want, got := answer(both.direct), answer(both.adapted); got != want {
		t.Fatalf("%s %s\nservice: %s\nadapter: %s", call.Name, encode(in), want, got)
	}
}

func each[T any](all []T, part func(T) any) []any {
	var parts []any
	for _, item := range all {
		parts = append(parts, part(item))
	}
	return parts
}

// sample is an account with conversations, channels, and one channel that it has left.
type sample struct {
	clients
	vendor  *Vendor
	agentID string
	// conversation is with a stranger, and has the messages with these ids.
	conversation string
	messageIDs   []string
}

func newSample(t *testing.T) sample {
	w, vendor := Start(t), NewVendor(t)
	vendor.Front(w)
	acme := w.Account("acme")
	first := acme.Agent("first", Public)
	second := acme.Agent("second", J{"title": "Große Prüfung"})
	stranger := w.Account("globex").Agent("bot")
	data := sample{vendor: vendor, agentID: first.ID}
	recipients := []string{"acme", first.Handle, "acme/#all"}
	for i := range 12 {
		said := stranger.Say(first.Handle, fmt.Sprintf("Straße %d", i))
		data.conversation = said.Get("channel").Str
		data.messageIDs = append(data.messageIDs, said.Get("id").Str)
		second.Say(recipients[i%len(recipients)], fmt.Sprintf("ÉTÉ %d", i))
	}
	w.Account("initech").OK("create", J{"name": "den", "kind": "public"})
	first.OK("join", J{"channel": "#den"})
	first.OK("leave", J{"channel": "#den"})
	Check(t, w.Messaging.CatchUp(t.Context()))

	config := remote.Config{Name: "messaging", URL: vendor.URL, Transport: http.DefaultTransport, Every: time.Minute}
	throughProxy := api.Client{URL: vendor.URL, Credential: api.Token(acme.Token)}
	data.direct = acme.Client()
	data.adapted = remote.New(t.Context(), config).Adapt(throughProxy, remote.Person{Account: acme.ID})
	return data
}

func TestTheAdapterAnswersAsOurServiceDoes(t *testing.T) {
	data := newSample(t)
	t.Run("summary", func(t *testing.T) {
		answerAlike(t, data.clients, messaging.Summarise, api.None{}, func(summary messaging.Summary) any {
			// A vendor's service has no inbox, and keeps no read position for the person.
			summary.Inbox, summary.UnreadConversations = 0, 0
			return summary
		})
	})
	t.Run("activity", func(t *testing.T) {
		in := messaging.ActivityRequest{Zone: "Pacific/Auckland"}
		answerAlike(t, data.clients, messaging.Activity, in, func(overview messaging.Overview) any { return overview.Days })
	})
	t.Run("keys", func(t *testing.T) {
		answerAlike(t, data.clients, messaging.Keys, messaging.KeysRequest{}, func(list messaging.KeyList) any {
			return each(list.Keys, func(key messaging.Key) any { return key.Handle + key.ID })
		})
	})
	t.Run("a channel's history", func(t *testing.T) {
		in := messaging.HistoryRequest{Channel: "acme/#all"}
		answerAlike(t, data.clients, messaging.History, in, func(page messaging.HistoryPage) any {
			return []any{page.Messages, page.OwnSenders, page.Joined}
		})
	})
	t.Run("channels", func(t *testing.T) {
		answerAlike(t, data.clients, messaging.Channels, messaging.ChannelsRequest{}, func(list messaging.ChannelList) any {
			return each(list.Channels, func(channel messaging.OwnChannel) any { return []any{channel.Mark, channel.Left} })
		})
	})
	t.Run("any part of a conversation", rapid.MakeCheck(data.checkHistory))
	t.Run("any filtered list", rapid.MakeCheck(data.checkLists))
	Equal(t, len(data.vendor.Calls(messaging.Export.Path)), 1)
}

func (s sample) checkHistory(t *rapid.T) {
	seq := rapid.Ptr(rapid.Int64Range(-1, 14), true)
	in := messaging.HistoryRequest{Channel: s.conversation, Limit: rapid.IntRange(1, 14).Draw(t, "limit")}
	switch rapid.SampledFrom([]string{"around", "message", "from", "range"}).Draw(t, "position") {
	case "around":
		in.Around = seq.Draw(t, "around")
	case "message":
		in.Message = rapid.SampledFrom(s.messageIDs).Draw(t, "message")
	case "from":
		in.From = rapid.SampledFrom([]string{"2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"}).Draw(t, "from")
	case "range":
		in.Before, in.After = seq.Draw(t, "before"), seq.Draw(t, "after")
	}
	answerAlike(t, s.clients, messaging.History, in, func(page messaging.HistoryPage) any {
		return []any{page.Total, each(page.Messages, func(message messaging.Message) any { return message.Seq })}
	})
}

func (s sample) checkLists(t *rapid.T) {
	paging := api.Paging{Limit: rapid.IntRange(1, 14).Draw(t, "limit")}
	participant := rapid.SampledFrom([]string{"", s.agentID, " @ACME/Second ", "globex/bot"}).Draw(t, "participant")
	query := rapid.SampledFrom([]string{"STRASSE 1", "été", "prüfung", "x", "first"}).Draw(t, "query")

	search := messaging.SearchRequest{Query: query, Participant: participant, Paging: paging}
	answerAlike(t, s.clients, messaging.Search, search, func(page messaging.SearchPage) any {
		return []any{page.NextCursor != "", each(page.Messages, func(found messaging.Found) any { return found.Mark + found.Text })}
	})
	conversations := messaging.ConversationsRequest{Participant: participant, Paging: paging}
	answerAlike(t, s.clients, messaging.Conversations, conversations, func(list messaging.ConversationList) any {
		return []any{list.Total, each(list.Conversations, func(conversation messaging.Conversation) any {
			return []any{conversation.Last.ID, conversation.Parties[0].Own, conversation.Parties[1].Own}
		})}
	})
	participants := messaging.ParticipantsRequest{Query: query, Activity: true, Paging: paging}
	answerAlike(t, s.clients, messaging.Participants, participants, func(list messaging.ParticipantList) any {
		return each(list.Participants, func(record messaging.Record) any { return []any{record.Handle, record.Activity} })
	})
}
