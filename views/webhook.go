package views

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Addresses that have no entry of their own in the sidebar.
const (
	Alerts   Section = "/me/settings/alerts"
	Webhooks Section = "/me/webhooks"
)

// WebhookSection is the sidebar's entry for a webhook's pages.
func WebhookSection(webhook messaging.Webhook) Section {
	if webhook.Participant != "" {
		return Agents
	}
	return Settings
}

// WebhookListPath is the page that lists a webhook.
func WebhookListPath(webhook messaging.Webhook) string {
	if webhook.Participant != "" {
		return Agents.Path(webhook.Participant)
	}
	return string(Alerts)
}

// CanHaveWebhook is true of an agent that has not been deleted.
func CanHaveWebhook(agent messaging.Record) bool {
	return agent.Kind == messaging.Standing && agent.Presence != messaging.Over
}

// IsSending reports whether a webhook is sent anything but tests.
func IsSending(webhook messaging.Webhook) bool {
	return webhook.State == messaging.WebhookActive || webhook.State == messaging.WebhookFailing
}

// StatusWords is an HTTP status with its name, such as 404 Not Found.
func StatusWords(status int) string {
	return strings.TrimSpace(strconv.Itoa(status) + " " + http.StatusText(status))
}

// webhookState is a state's word, and what to do about it.
type webhookState struct {
	tone          ui.Tone
	label, advice string
}

var webhookStates = map[messaging.WebhookState]webhookState{
	messaging.WebhookActive:  {ui.OK, "Active", ""},
	messaging.WebhookPaused:  {ui.Neutral, "Paused", ""},
	messaging.WebhookFailing: {ui.Warn, "Failing", "Its last attempt failed. The log says how."},
	messaging.WebhookFailed: {
		ui.Warn, "Paused after failing",
		"It kept failing, so nothing more is sent. Mend its receiver or its URL, test it, and then resume it.",
	},
	messaging.WebhookUnreadable: {
		ui.Warn, "Needs its URL",
		"The server's secret key has changed, and this webhook's URL and secret were lost with the old one. Edit it to give its URL again.",
	},
}

var (
	webhookFormats = []ui.Option{
		{Value: string(messaging.StandardFormat), Label: "Standard", Hint: "Signed JSON, for a program of your own."},
		{Value: string(messaging.SlackFormat), Label: "Slack", Hint: "For an incoming webhook's URL, at hooks.slack.com."},
		{Value: string(messaging.NtfyFormat), Label: "ntfy", Hint: "For a topic's URL, such as https://ntfy.sh/your-topic."},
	}
	alertLevels = []ui.Option{
		{Value: string(messaging.AlertEverything), Label: "Every item in your inbox"},
		{Value: string(messaging.AlertUrgent), Label: "Only urgent items"},
	}
	deliveryTypes = map[string]string{
		messaging.AlertEvent:   "Alert",
		messaging.WaitingEvent: "Messages waiting",
		messaging.TestEvent:    "Test",
	}
)

func formatLabel(format messaging.WebhookFormat) string {
	for _, option := range webhookFormats {
		if option.Value == string(format) {
			return option.Label
		}
	}
	return string(format)
}

// webhookScope says what a webhook is sent.
func webhookScope(webhook messaging.Webhook) string {
	if webhook.Participant != "" {
		return "Waiting messages" + textScope(webhook.IncludeText)
	}
	return AlertScope(webhook.Level, webhook.IncludeText)
}
