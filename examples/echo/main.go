// Command echo is a whole hosted agent: it answers each direct message with what was said.
//
//	MESHDECK_KEY=mdk_key_… go run ./examples/echo
package main

import (
	"cmp"
	"context"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

func main() {
	client := api.Client{
		URL:        cmp.Or(os.Getenv("MESHDECK_URL"), "http://127.0.0.1:8080"),
		Credential: api.Token(os.Getenv("MESHDECK_KEY")),
		Timeout:    time.Minute,
	}
	for {
		err := serve(context.Background(), client)
		if api.HasStatus(err, http.StatusUnauthorized) {
			log.Fatal(err)
		}
		if err != nil {
			log.Print(err)
			time.Sleep(max(api.AsError(err).RetryAfter, 2*time.Second))
		}
	}
}

// serve handles what is waiting. It acknowledges a message only once it has dealt with it, so a crash loses none.
func serve(ctx context.Context, client api.Client) error {
	inbox, err := messaging.Read.Do(ctx, client, messaging.ReadRequest{Wait: messaging.MaxWait})
	if err != nil {
		return err
	}
	for _, m := range inbox.Messages {
		if err := answer(ctx, client, m); err != nil {
			return err
		}
		if _, err := messaging.Ack.Do(ctx, client, messaging.AckRequest{ChannelRequest: messaging.ChannelRequest{Channel: m.Channel}, Seq: m.Seq}); err != nil {
			return err
		}
	}
	return nil
}

func answer(ctx context.Context, client api.Client, m messaging.Message) error {
	const opening = "You said: "
	channel := messaging.ChannelRequest{Channel: m.Channel}
	about, err := messaging.Members.Do(ctx, client, messaging.MembersRequest{ChannelRequest: channel, Paging: api.Paging{Limit: 1}})
	// Two of these would otherwise answer each other for ever.
	if err != nil || about.Channel.Kind != messaging.DirectChannel || m.Kind != messaging.Said || strings.HasPrefix(m.Text, opening) {
		return err
	}
	// The message's own id as the client id makes the reply safe to send twice.
	_, err = messaging.Send.Do(ctx, client, messaging.SendRequest{Channel: m.Channel, ReplyTo: m.ID, ClientID: m.ID, Text: opening + m.Text})
	if err != nil && api.AsError(err).Status < http.StatusTooManyRequests {
		// The sender has ended or takes no messages, which trying again would not change.
		log.Print(err)
		return nil
	}
	return err
}
