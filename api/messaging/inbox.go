package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on the person's inbox, which holds what needs them in messaging, moderation and projects.
var (
	InboxList = ours[InboxListRequest, InboxPage]("inbox",
		"Lists what needs the person, the urgent first and then the newest.")
	InboxSet = ours[InboxSetRequest, InboxChanged]("inbox_set",
		"Marks items as done, snoozes them, or opens them again. It changes nothing for anyone else.")
)

// Limits on the inbox.
const (
	// MaxCounted is where the counts that every page shows stop.
	MaxCounted    = 100
	MaxSnoozeDays = 30
)

// InboxListRequest asks for the items in one state, or for one item in any.
type InboxListRequest struct {
	State api.InboxState `json:"state,omitempty" jsonschema:"open (the default), snoozed or done."`
	Item  string         `json:"item,omitempty" jsonschema:"Only the item with this id, with its whole text. The list is empty once it is settled."`
	Brief bool           `json:"brief,omitempty" jsonschema:"Leaves the details out of a list, which may then name an item that has just gone."`
	api.Paging
}

// InboxPage has no total. The summary counts the open items.
type InboxPage struct {
	Items      []api.InboxItem `json:"items"`
	NextCursor string          `json:"next_cursor,omitempty"`
}

// InboxSetRequest puts items in a state.
type InboxSetRequest struct {
	Items []string       `json:"items" jsonschema:"1 to 200 ids."`
	State api.InboxState `json:"state" jsonschema:"done, snoozed or open."`
	Until string         `json:"until,omitempty" jsonschema:"When a snooze ends, in RFC 3339, within 30 days."`
	Seen  *time.Time     `json:"seen,omitempty" jsonschema:"The latest at that you saw. An item with newer news is left as it is."`
}

// InboxChanged counts what became of the items. The rest were in that state already, or are settled.
type InboxChanged struct {
	Changed int `json:"changed"`
	// Newer counts those that were left alone, since they have news that the caller has not seen.
	Newer int `json:"newer,omitempty"`
	api.Effect
}

var inboxStates = api.OneOf(api.InboxOpen, api.InboxSnoozed, api.InboxDone)

// Limits is for schemas.
func (InboxListRequest) Limits() api.Limits { return api.Limits{"state": inboxStates} }

// Limits is for schemas.
func (InboxSetRequest) Limits() api.Limits {
	return api.Limits{"items": {Min: 1, Max: api.MaxPage}, "state": inboxStates, "until": timestamp}
}
