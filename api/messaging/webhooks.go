package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on webhooks: a person's, which carry their alerts, and an agent's, which say that its messages wait.
var (
	Webhooks = ours[WebhooksRequest, WebhookList]("webhooks",
		"Lists the person's webhooks, or one agent's.")
	WebhookCreate = ours[WebhookCreateRequest, WebhookAnswer]("webhook_create",
		"Creates a webhook for the person's alerts, or for an agent. Its signing secret is answered once.")
	WebhookSet = ours[WebhookSetRequest, WebhookEdited]("webhook_set",
		"Changes, pauses or resumes a webhook.")
	WebhookRotate = ours[WebhookRotateRequest, WebhookAnswer]("webhook_rotate",
		"Gives a webhook a new signing secret, answered once. The old one also signs for a day.")
	WebhookDelete = ours[WebhookRequest, api.Effect]("webhook_delete",
		"Deletes a webhook, with its log and what it has yet to send.")
	WebhookTest = ours[WebhookRequest, Attempt]("webhook_test",
		"Sends a test to a webhook now, and says how that went.")
	WebhookLog = ours[WebhookRequest, AttemptLog]("webhook_log",
		"Reads a webhook and its latest attempts to deliver.")
)

// Limits on webhooks.
const (
	// MaxWebhooks bounds a person's own. An agent has one.
	MaxWebhooks = 10
	// MaxLogged is how many attempts a webhook's log keeps.
	MaxLogged = 50
)

// WebhookFormat is the shape of what a webhook sends. Each is signed as Standard Webhooks.
type WebhookFormat string

// The formats. An agent's webhook has only the first.
const (
	StandardFormat WebhookFormat = "standard"
	SlackFormat    WebhookFormat = "slack"
	NtfyFormat     WebhookFormat = "ntfy"
)

// WebhookState says whether a webhook sends.
type WebhookState string

// The states.
const (
	WebhookActive WebhookState = "active"
	// WebhookFailing is active, and its last attempt failed.
	WebhookFailing WebhookState = "failing"
	// WebhookPaused was paused by its owner, and WebhookFailed because it kept failing.
	WebhookPaused WebhookState = "paused"
	WebhookFailed WebhookState = "failed"
	// WebhookUnreadable has lost its URL and its secret with the server's secret key. It needs a URL again.
	WebhookUnreadable WebhookState = "unreadable"
)

// Webhook never carries its secret or its URL, which may be a secret too.
type Webhook struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Host is its URL's.
	Host   string        `json:"host"`
	Format WebhookFormat `json:"format"`
	Level  AlertLevel    `json:"level"`
	// IncludeText lets it carry the words of messages, titles and choices.
	IncludeText bool         `json:"include_text"`
	State       WebhookState `json:"state"`
	// Participant is the id of the agent whose webhook it is, if it is not the person's.
	Participant string     `json:"participant,omitempty"`
	CreatedAt   time.Time  `json:"created_at"`
	LastSent    *time.Time `json:"last_sent,omitempty"`
}

// Fields is what webhook_set can expect a version of. The URL is not among them, since it is never shown again.
func (w Webhook) Fields() api.Fields {
	return api.Fields{"name": w.Name, "format": string(w.Format), "level": string(w.Level), "include_text": api.Ticked(w.IncludeText)}
}

// WebhooksRequest says whose webhooks to list.
type WebhooksRequest struct {
	Participant string `json:"participant,omitempty" jsonschema:"An agent. By default, the person's own are listed."`
}

// WebhookList is webhooks, the oldest first.
type WebhookList struct {
	Webhooks []Webhook `json:"webhooks"`
}

// WebhookOptions changes what it sends.
type WebhookOptions struct {
	Name        string        `json:"name,omitempty" jsonschema:"At first, the URL's host."`
	URL         string        `json:"url,omitempty" jsonschema:"Where to post. It is never shown again."`
	Format      WebhookFormat `json:"format,omitempty" jsonschema:"standard (at first), slack or ntfy."`
	Level       AlertLevel    `json:"level,omitempty" jsonschema:"everything (at first) or urgent."`
	IncludeText *bool         `json:"include_text,omitempty" jsonschema:"Whether it carries anyone's words. At first it does not."`
}

// WebhookCreateRequest needs a URL.
type WebhookCreateRequest struct {
	WebhookOptions
	Participant string `json:"participant,omitempty" jsonschema:"The agent that it is to wake. By default it carries the person's alerts."`
	ClientID    string `json:"client_id,omitempty" jsonschema:"A repeat with the same one creates no second webhook."`
}

// WebhookRequest names a webhook.
type WebhookRequest struct {
	Webhook string `json:"webhook"`
}

// WebhookSetRequest changes a webhook.
type WebhookSetRequest struct {
	WebhookRequest
	WebhookOptions
	Paused *bool `json:"paused,omitempty" jsonschema:"False also resumes one that was paused because it kept failing."`

	Expected api.Versions `json:"expected_versions,omitempty" jsonschema:"From an earlier answer. Replacing another version is refused."`
}

// WebhookRotateRequest asks for a new secret.
type WebhookRotateRequest struct {
	WebhookRequest
	ClientID string `json:"client_id,omitempty" jsonschema:"A repeat with the same one changes nothing, and answers no secret."`
}

// WebhookAnswer is a webhook after a change.
type WebhookAnswer struct {
	Webhook Webhook `json:"webhook"`
	// Secret is set when there is a new one: on creating and on rotating.
	Secret string `json:"secret,omitempty"`
	api.Effect
}

// WebhookEdited is a webhook after an edit.
type WebhookEdited struct {
	Webhook Webhook `json:"webhook"`
	// Secret is set if an unreadable webhook was given a URL.
	Secret string `json:"secret,omitempty"`
	api.Edited
}

// Outcome is how an attempt to deliver ended.
type Outcome string

// The outcomes.
const (
	Delivered Outcome = "delivered"
	// Rejected was answered with a status other than 2xx.
	Rejected Outcome = "rejected"
	// Unreachable had no answer. Why is not told, since that would describe the server's network.
	Unreachable Outcome = "unreachable"
)

// Attempt is one try at a delivery.
type Attempt struct {
	// Delivery is the header webhook-id, which is the same on every try.
	Delivery string    `json:"delivery"`
	Type     string    `json:"type"`
	Number   int       `json:"number"`
	At       time.Time `json:"at"`
	Outcome  Outcome   `json:"outcome"`
	// Status is the answer's HTTP status, if there was one.
	Status int `json:"status,omitempty"`
	// RetryAt is when the next try was planned for, if one was.
	RetryAt *time.Time `json:"retry_at,omitempty"`
}

// AttemptLog is a webhook and its latest attempts, the newest first.
type AttemptLog struct {
	Webhook  Webhook   `json:"webhook"`
	Attempts []Attempt `json:"attempts"`
}

// The types of WebhookEvent.
const (
	AlertEvent   = "inbox.alert"
	WaitingEvent = "messages.waiting"
	TestEvent    = "test"
)

// WebhookEvent is the body of a webhook in the standard format. Data is an AlertData, or for WaitingEvent a WaitingData.
type WebhookEvent[Data any] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

// AlertData is one item that needs the person, or several.
type AlertData struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	URL   string `json:"url"`
	// Open counts the inbox's open items, up to MaxCounted, and Count those that this alert is for. Items has the first of those.
	Open  int         `json:"open"`
	Count int         `json:"count"`
	Items []AlertItem `json:"items"`
}

// AlertItem is an inbox item as a webhook tells of it.
type AlertItem struct {
	ID     string        `json:"id"`
	Kind   api.InboxKind `json:"kind"`
	At     time.Time     `json:"at"`
	Urgent bool          `json:"urgent"`
	URL    string        `json:"url"`
	From   string        `json:"from,omitempty"`
	Place  string        `json:"place,omitempty"`
	// These are given only with IncludeText.
	Title   string   `json:"title,omitempty"`
	Text    string   `json:"text,omitempty"`
	Choices []string `json:"choices,omitempty"`
}

// WaitingData tells an agent of its messages that wait, oldest first. It still has to read and acknowledge them.
type WaitingData struct {
	Participant string           `json:"participant"`
	Handle      string           `json:"handle"`
	Messages    []WaitingMessage `json:"messages"`
	// More says that others wait too.
	More bool `json:"more,omitempty"`
}

// WaitingMessage has its sender and its text only with IncludeText.
type WaitingMessage struct {
	ID      string `json:"id"`
	Channel string `json:"channel"`
	Seq     int64  `json:"seq"`
	Sender  string `json:"sender,omitempty"`
	Text    string `json:"text,omitempty"`
}

var webhookFormats = api.OneOf(StandardFormat, SlackFormat, NtfyFormat)

// Limits is for schemas.
func (Webhook) Limits() api.Limits {
	return api.Limits{
		"format": webhookFormats, "level": alertLevels,
		"state": api.OneOf(WebhookActive, WebhookFailing, WebhookPaused, WebhookFailed, WebhookUnreadable),
	}
}

// Limits is for schemas.
func (WebhookOptions) Limits() api.Limits {
	return api.Limits{"name": {Max: MaxLabel}, "url": {Max: MaxAlertURL}, "format": webhookFormats, "level": alertLevels}
}

// Limits is for schemas.
func (WebhookCreateRequest) Limits() api.Limits { return api.Limits{"client_id": {Max: MaxClientID}} }

// Limits is for schemas.
func (WebhookRotateRequest) Limits() api.Limits { return api.Limits{"client_id": {Max: MaxClientID}} }

// Limits is for schemas.
func (Attempt) Limits() api.Limits {
	return api.Limits{"outcome": api.OneOf(Delivered, Rejected, Unreachable)}
}
