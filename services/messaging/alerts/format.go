package alerts

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	wire "github.com/meshdeck/meshdeck/api/messaging"
)

// render returns a webhook's body and its own headers. Origin is the server's public URL.
func render(format wire.WebhookFormat, origin string, what content) ([]byte, http.Header, error) {
	switch {
	case format == wire.NtfyFormat:
		return []byte(what.body), ntfyHeader(origin, what.alert), nil
	case format == wire.SlackFormat:
		return asJSON(newSlackMessage(origin, what.alert))
	case what.event == wire.WaitingEvent:
		return asJSON(wire.WebhookEvent[wire.WaitingData]{Type: what.event, Timestamp: what.created.UTC(), Data: what.waiting})
	}
	return asJSON(wire.WebhookEvent[wire.AlertData]{Type: what.event, Timestamp: what.created.UTC(), Data: what.data(origin)})
}

func asJSON(value any) ([]byte, http.Header, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, nil, fmt.Errorf("encode a webhook's body: %w", err)
	}
	return body, http.Header{"Content-Type": {"application/json"}}, nil
}

func (a alert) data(origin string) wire.AlertData {
	out := wire.AlertData{Title: a.title, Body: a.body, URL: origin + a.path, Open: a.open, Count: a.count, Items: []wire.AlertItem{}}
	for _, item := range a.items {
		out.Items = append(out.Items, wire.AlertItem{
			ID: item.ID, Kind: item.Kind, At: item.At, Urgent: item.Urgent, URL: origin + itemPath(item),
			From: item.From, Place: item.Place, Title: item.Title, Text: item.Text, Choices: item.Choices,
		})
	}
	return out
}

// ntfyHeader always encodes the title, or ntfy would decode one that only looks encoded.
func ntfyHeader(origin string, a alert) http.Header {
	priority := "default"
	switch {
	case a.isUrgent():
		priority = "high"
	case a.isFromStrangers():
		priority = "low"
	}
	return http.Header{
		"Content-Type": {"text/plain; charset=utf-8"},
		"X-Title":      {"=?UTF-8?B?" + base64.StdEncoding.EncodeToString([]byte(a.title)) + "?="},
		"X-Click":      {origin + a.path},
		"X-Priority":   {priority},
	}
}

type slackMessage struct {
	// Text is what Slack's own notification shows.
	Text        string       `json:"text"`
	Markup      bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// slackEscaper disarms Slack's markup. A word joiner, which shows as nothing, breaks up a bare mention, URL or domain.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u2060", "://", ":\u2060//", ".", ".\u2060")

// newSlackMessage has markup only in its one link, which is ours.
func newSlackMessage(origin string, a alert) slackMessage {
	title := slackEscaper.Replace(a.title)
	return slackMessage{Text: title, Blocks: []slackBlock{
		{Type: "section", Text: slackText{Type: "plain_text", Text: title + "\n" + slackEscaper.Replace(a.body)}},
		{Type: "section", Text: slackText{Type: "mrkdwn", Text: "<" + origin + a.path + "|Open in Meshdeck>"}},
	}}
}
