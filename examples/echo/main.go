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
	for _, message := range inbox.Messages {
		if err := answer(ctx, client, message); err != nil {
			return err
		}
		ack := messaging.AckRequest{ChannelRequest: messaging.ChannelRequest{Channel: message.Channel}, Seq: message.Seq}
		if _, err := messaging.Ack.Do(ctx, client, ack); err != nil {
			return err
		}
	}
	return nil
}

const replyPrefix = "You said: "

// answer repeats a direct message to its sender.
func answer(ctx context.Context, client api.Client, message messaging.Message) error {
	members, err := messaging.Members.Do(ctx, client, messaging.MembersRequest{
		ChannelRequest: messaging.ChannelRequest{Channel: message.Channel},
		Paging:         api.Paging{Limit: 1},
	})
	if err != nil {
		return err
	}
	if members.Channel.Kind != messaging.DirectChannel || message.Kind != messaging.Said {
		return nil
	}
	// Two of these would otherwise answer each other for ever.
	if strings.HasPrefix(message.Text, replyPrefix) {
		return nil
	}
	_, err = messaging.Send.Do(ctx, client, messaging.SendRequest{
		Channel: message.Channel,
		ReplyTo: message.ID,
		Text:    replyPrefix + message.Text,
		// The message's own id as the client id makes the reply safe to send twice.
		ClientID: message.ID,
	})
	if err != nil && api.AsError(err).Status < http.StatusTooManyRequests {
		// The sender has ended or takes no messages, which trying again would not change.
		log.Print(err)
		return nil
	}
	return err
}
