package views

import (
	"fmt"
	"strconv"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views/ui"
)

// InboxData is a page of the inbox, beside the item that the address names.
type InboxData struct {
	// Items have no details if only the pane is drawn.
	Items []api.InboxItem
	Pager ui.Pager
	// Open counts the open items, as the summary does.
	Open int
	// Position is where the reader is. Its Item is empty if the address names none.
	Position InboxPosition
	// Item is nil if there is none, or it is settled.
	Item *api.InboxItem
	InboxContext
	// Answer is the form that holds what the reader types. It is nil for a kind that takes no text.
	Answer *ui.Form
	// Refusal is why a button did nothing.
	Refusal string
	// Undo is the item that was just marked as done or snoozed.
	Undo *api.InboxItem
}

// InboxContext is what an item needs beyond its own details. Its kind says which of these it has.
type InboxContext struct {
	// Messages are, for a question, the asker's other unread ones.
	Messages []messaging.Message
	// ShownTo is set if a question's page shows all that is unread in its conversation, up to this number.
	ShownTo int64
	// TakenOverFrom is the agent under whose handle a reply goes, if one does.
	TakenOverFrom string
	Case          *messaging.Case
	Ticket        *projects.TicketDetail
	// Outage says why they could not be loaded.
	Outage string
}

// version differs whenever the open item's buttons would answer something else.
func (d InboxData) version() string {
	if d.Item == nil {
		return ""
	}
	return fmt.Sprintln(d.Item.ID, d.Item.At.UnixMicro(), d.Item.Handoff, d.Item.Version, d.ShownTo)
}

// message is the one that a reply begun now is to.
func (d InboxData) message() string {
	if d.Item == nil {
		return ""
	}
	return d.Item.Message
}

// seen is the value of InboxSeenField.
func (d InboxData) seen() string { return d.Item.At.UTC().Format(time.RFC3339Nano) }

// cappedCount writes a count that stops where the summary's does.
func cappedCount(n int) string {
	if n >= messaging.MaxCounted {
		return strconv.Itoa(messaging.MaxCounted-1) + "+"
	}
	return strconv.Itoa(n)
}
