package views

import (
	"net/url"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
)

// InboxPosition is where in the inbox an action begins. A form carries it, for the way back and the way on.
type InboxPosition struct {
	// Item is the open item's id, and Next that of the one that the page showed after it.
	Item, Next string
	// List holds the tab and the page.
	List url.Values
}

// The fields that say what an item's page showed: its InboxPosition, and the time of its latest news.
const (
	InboxField     = "inbox"
	InboxSeenField = "at"
)

// Encode writes it as the value of InboxField.
func (p InboxPosition) Encode() string {
	return strings.TrimPrefix(withPairs("", p.List, "item", p.Item, "next", p.Next), "?")
}

// ParseInboxPosition reads that back. What cannot be read is left out, which leads to the start of the list.
func ParseInboxPosition(text string) InboxPosition {
	parts, _ := url.ParseQuery(text)
	return InboxPosition{Item: parts.Get("item"), Next: parts.Get("next"), List: url.Values{"state": parts["state"], "page": parts["page"]}}
}

// Path is the address of an item beside this list, or with no id that of the list. More of its query may follow, in pairs.
func (p InboxPosition) Path(id string, pairs ...string) string {
	if id == "" {
		return withPairs(string(Inbox), p.List, pairs...)
	}
	return withPairs(Inbox.Path(id), p.List, pairs...)
}

// State is the tab.
func (p InboxPosition) State() api.InboxState {
	if state := api.InboxState(p.List.Get("state")); state == api.InboxSnoozed || state == api.InboxDone {
		return state
	}
	return api.InboxOpen
}

// ActionPath is where an action on the item is posted. It names nothing that can change, since a draft is kept under it.
func (p InboxPosition) ActionPath(action InboxAction) string {
	return Inbox.Path(p.Item) + "?what=" + string(action)
}

func indexOfItem(items []api.InboxItem, id string) int {
	return slices.IndexFunc(items, func(item api.InboxItem) bool { return item.ID == id })
}

// NextItem is the id of the item that follows the open one: the one below it, or for the last the one above.
// For one that has left the list it is the one that followed it before, or failing that the first.
func NextItem(items []api.InboxItem, open, followedBefore string) string {
	at := indexOfItem(items, open)
	switch {
	case at < 0 && indexOfItem(items, followedBefore) >= 0:
		return followedBefore
	case at+1 < len(items):
		return items[at+1].ID
	case at > 0:
		return items[at-1].ID
	}
	return ""
}

// neighbours are the addresses one step up and down the list. Either is empty at the list's end.
func (d InboxData) neighbours() (above, below string) {
	at := indexOfItem(d.Items, d.Position.Item)
	if at < 0 {
		// The item has left the list, where it stood just above the one that followed it.
		next := indexOfItem(d.Items, d.Position.Next)
		if next < 0 {
			return "", ""
		}
		return d.Position.Path(d.Items[max(0, next-1)].ID), d.Position.Path(d.Position.Next)
	}
	above, below = d.Pager.Previous, d.Pager.Next
	if at > 0 {
		above = d.Position.Path(d.Items[at-1].ID)
	}
	if at+1 < len(d.Items) {
		below = d.Position.Path(d.Items[at+1].ID)
	}
	return above, below
}
