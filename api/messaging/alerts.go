package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on when a person is alerted to their inbox, and in which browsers.
var (
	QuietHoursSet = ours[QuietHoursRequest, QuietHoursAnswer]("quiet_hours",
		"Reads or sets the hours in which alerts wait. With no argument it only reads.")
	Looking = oursFor[LookingRequest, api.None]("looking", api.Browser,
		"Says that the person has just used a page, which holds their alerts back for a minute.")
	PushList = oursFor[api.None, PushSubscriptions]("push_subscriptions", api.Browser,
		"Lists the browsers that get alerts, with the key that a browser needs in order to subscribe.")
	PushSubscribe = oursFor[PushSubscribeRequest, PushAnswer]("push_subscribe", api.Browser,
		"Sends alerts to this browser until it is signed out. It replaces the browser's earlier subscription.")
	PushSet = oursFor[PushSetRequest, PushAnswer]("push_set", api.Browser,
		"Changes which alerts a browser gets, and whether they show anyone's words.")
	PushUnsubscribe = oursFor[PushRequest, api.Effect]("push_unsubscribe", api.Browser,
		"Ends a browser's alerts.")
	PushTest = oursFor[PushRequest, Attempt]("push_test", api.Browser,
		"Sends a test alert to a browser now, and says what its push service answered.")
)

// Limits on alerts.
const (
	// LookingSeconds is how long one call of Looking holds alerts back. A page repeats it more often than that.
	LookingSeconds = 60
	// MaxAlertURL bounds a push endpoint and a webhook's URL.
	MaxAlertURL = 2000
	// AlertExcerpt is how many characters of an item's text an alert may carry.
	AlertExcerpt = 140
)

// AlertLevel is which items a browser or a webhook is alerted to.
type AlertLevel string

// The levels.
const (
	AlertEverything AlertLevel = "everything"
	AlertUrgent     AlertLevel = "urgent"
)

// QuietHours is when alerts wait. One summary follows when they end.
type QuietHours struct {
	On bool `json:"on"`
	// From and Until are times of day in Zone, such as 22:00. They may span midnight.
	From  string `json:"from"`
	Until string `json:"until"`
	Zone  string `json:"zone"`
	// AllowUrgent lets urgent items through.
	AllowUrgent bool `json:"allow_urgent"`
}

// Fields is what quiet_hours can expect a version of.
func (q QuietHours) Fields() api.Fields {
	return api.Fields{"on": api.Ticked(q.On), "from": q.From, "until": q.Until, "zone": q.Zone, "allow_urgent": api.Ticked(q.AllowUrgent)}
}

// QuietHoursRequest changes what it sends.
type QuietHoursRequest struct {
	On          *bool  `json:"on,omitempty"`
	From        string `json:"from,omitempty" jsonschema:"A time of day, such as 22:00."`
	Until       string `json:"until,omitempty" jsonschema:"A time of day, such as 07:00."`
	Zone        string `json:"zone,omitempty" jsonschema:"A time zone such as Europe/Berlin. At first it is UTC."`
	AllowUrgent *bool  `json:"allow_urgent,omitempty" jsonschema:"Whether urgent items alert in quiet hours."`

	Expected api.Versions `json:"expected_versions,omitempty" jsonschema:"From an earlier answer. Replacing another version is refused."`
}

// OnlyReads reports whether it sends no field.
func (in QuietHoursRequest) OnlyReads() bool {
	return in.On == nil && in.From == "" && in.Until == "" && in.Zone == "" && in.AllowUrgent == nil
}

// QuietHoursAnswer is the quiet hours as they now are.
type QuietHoursAnswer struct {
	QuietHours QuietHours `json:"quiet_hours"`
	// EndsAt is set while it is quiet.
	EndsAt *time.Time `json:"ends_at,omitempty"`
	api.Edited
}

// LookingRequest follows a key, a tap or a scroll. A tab that is merely open must not send it.
type LookingRequest struct {
	Items []string `json:"items,omitempty" jsonschema:"Up to 200 ids of inbox items that were on the screen. They will not alert."`
	Away  bool     `json:"away,omitempty" jsonschema:"The page has been hidden, so alerts need wait no longer."`
}

// PushSubscription is a browser that gets alerts. Its endpoint and keys are never given back.
type PushSubscription struct {
	ID string `json:"id"`
	// Browser is its name, such as Firefox on Android, and Current says that it is the caller.
	Browser   string     `json:"browser"`
	Current   bool       `json:"current,omitempty"`
	Level     AlertLevel `json:"level"`
	HideText  bool       `json:"hide_text"`
	CreatedAt time.Time  `json:"created_at"`
	// LastSent is when its push service last took an alert.
	LastSent *time.Time `json:"last_sent,omitempty"`
}

// PushSubscriptions is the account's browsers that get alerts, the newest first.
type PushSubscriptions struct {
	// Key is the applicationServerKey, in base64url. A browser that has subscribed with another must subscribe again.
	Key           string             `json:"key"`
	Subscriptions []PushSubscription `json:"subscriptions"`
}

// PushKeys are a subscription's keys, in base64url.
type PushKeys struct {
	P256DH string `json:"p256dh"`
	Auth   string `json:"auth"`
}

// PushOptions changes what it sends.
type PushOptions struct {
	Level    AlertLevel `json:"level,omitempty" jsonschema:"everything (at first) or urgent."`
	HideText *bool      `json:"hide_text,omitempty" jsonschema:"Leaves out the excerpt of a message and a ticket's title."`
}

// PushSubscribeRequest has the endpoint and the keys of a browser's PushSubscription.
type PushSubscribeRequest struct {
	Endpoint string   `json:"endpoint"`
	Keys     PushKeys `json:"keys"`
	PushOptions
}

// PushRequest names a subscription.
type PushRequest struct {
	Subscription string `json:"subscription,omitempty" jsonschema:"Its id. By default, this browser's."`
}

// PushSetRequest changes a subscription.
type PushSetRequest struct {
	PushRequest
	PushOptions
}

// PushAnswer is a subscription after a change.
type PushAnswer struct {
	Subscription PushSubscription `json:"subscription"`
	api.Effect
}

// PushAlert is what a service worker receives, as JSON.
type PushAlert struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	// URL is a path of the dashboard: /me/inbox/ID for one item, or /me/inbox for several.
	URL string `json:"url"`
	// Tag is the item's id, or "inbox" for several. A later alert with the same tag replaces it.
	Tag string `json:"tag"`
	// Open counts the inbox's open items, up to MaxCounted, for the badge.
	Open   int  `json:"open"`
	Urgent bool `json:"urgent,omitempty"`
}

var alertLevels = api.OneOf(AlertEverything, AlertUrgent)

// Limits is for schemas.
func (LookingRequest) Limits() api.Limits { return api.Limits{"items": {Max: api.MaxPage}} }

// Limits is for schemas.
func (PushSubscription) Limits() api.Limits { return api.Limits{"level": alertLevels} }

// Limits is for schemas.
func (PushOptions) Limits() api.Limits { return api.Limits{"level": alertLevels} }

// Limits is for schemas.
func (PushSubscribeRequest) Limits() api.Limits { return api.Limits{"endpoint": {Max: MaxAlertURL}} }
