package views

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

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

// InboxAction is what a person does about an item. Its values appear in addresses.
type InboxAction string

// The actions. The first three are for any item, and the rest answer its subject.
const (
	MarkDone InboxAction = "done"
	Snooze   InboxAction = "snooze"
	Reopen   InboxAction = "open"

	Reply          InboxAction = "reply"
	Choose         InboxAction = "choose"
	MarkRead       InboxAction = "read"
	Allow          InboxAction = "allow"
	Deny           InboxAction = "deny"
	DismissReport  InboxAction = "dismiss"
	Agree          InboxAction = "agree"
	Decline        InboxAction = "decline"
	Comment        InboxAction = "comment"
	ApproveHandoff InboxAction = "approve"
	SendBack       InboxAction = "send-back"
	Reinstate      InboxAction = "reinstate"
	ResumeLoop     InboxAction = "resume"
)

// saysNo reports whether an action that takes text is one of two decisions, and so has its button beside the other's.
func (a InboxAction) saysNo() bool { return a == Deny || a == Decline || a == SendBack }

// Field is the name under which an action's handler reads its text.
func (a InboxAction) Field() string { return labelFor(a.saysNo(), "note", "text") }

// inboxKind is how one kind of item is shown.
type inboxKind struct {
	label string
	icon  ui.Icon
	// context names the page that has all of the item's subject.
	context string
	// typed is the action that takes text, if one does, and box the words on its box.
	typed InboxAction
	box   string
}

var inboxKinds = map[api.InboxKind]inboxKind{
	api.InboxMessage:  {"Message", ui.IconMessages, "Conversation", Reply, "Reply in person"},
	api.InboxMention:  {"Mention", ui.IconMention, "Channel", Reply, "Reply in person"},
	api.InboxQuestion: {"Question", ui.IconQuestion, "Conversation", Reply, "Or write your own answer"},
	api.InboxWaiting:  {label: "Waiting at a prompt", icon: ui.IconTerminal, context: "Session"},
	api.InboxApproval: {"Permission", ui.IconPermission, "Session", Deny, "If you deny it, you can say why"},
	api.InboxReport:   {label: "Reported message", icon: ui.IconReport, context: "Case"},
	api.InboxAppeal:   {label: "Appeal", icon: ui.IconShield, context: "Case"},
	api.InboxLoop:     {label: "Loop paused", icon: ui.IconLoop, context: "Conversation"},
	api.InboxSecret:   {label: "Secret", icon: ui.IconKey, context: "Message"},
	api.InboxBudget:   {label: "Budget spent", icon: ui.IconSpent, context: "Agent"},
	api.InboxSpace:    {label: "Space", icon: ui.IconDisk, context: "Space"},
	api.InboxConsent:  {"Irreversible ticket", ui.IconWarning, "Ticket", Decline, "If you decline, you can say why"},
	api.InboxBlocker:  {"Blocked", ui.IconBlock, "Ticket", Comment, "Tell the agent what to do"},
	api.InboxHandoff:  {"Ready for review", ui.IconMet, "Ticket", SendBack, "To send it back, say what must change"},
	api.InboxAlert:    {"Alert", ui.IconAlert, "Ticket", Comment, "Write to the agent"},
	api.InboxComment:  {"Comment", ui.IconReply, "Ticket", Comment, "Comment in return"},
}

// InboxKindOf reads the kind in an item's id, which is all that is known of one that is settled. It is empty for no item's id.
func InboxKindOf(id string) api.InboxKind {
	kind, subject, _ := strings.Cut(id, "-")
	if subject == "" || !slices.Contains(api.InboxKinds, api.InboxKind(kind)) {
		return ""
	}
	return api.InboxKind(kind)
}

// InboxLabel names a kind.
func InboxLabel(kind api.InboxKind) string { return inboxKinds[kind].label }

// TypedAction is the action of a kind's text box, or "" if it has none.
func TypedAction(kind api.InboxKind) InboxAction { return inboxKinds[kind].typed }

// AnswerFields name an item's subject, as the action that answers it needs.
func AnswerFields(item api.InboxItem) url.Values {
	fields := url.Values{}
	add := func(name, value string) {
		if value != "" {
			fields.Set(name, value)
		}
	}
	switch item.Kind {
	case api.InboxMessage, api.InboxMention, api.InboxQuestion:
		add("channel", item.Channel)
		add("reply_to", item.Message)
	case api.InboxApproval:
		add("approval", item.Subject)
	case api.InboxReport:
		add("case", item.Subject)
	case api.InboxLoop:
		add("loop", item.Subject)
	case api.InboxSecret:
		add("channel", item.Channel)
		add("message", item.Message)
		add("seq", strconv.FormatInt(item.Seq, 10))
	default:
		add("project", item.Project)
		add("ticket", item.Ticket)
		add("agent", item.Agent)
		add("handoff", item.Handoff)
	}
	if item.Kind == api.InboxConsent {
		add("version", strconv.Itoa(item.Version))
	}
	return fields
}

// contextPath is the address of the page that has all of an item's subject, or "" if there is none.
func contextPath(item api.InboxItem) string {
	switch item.Kind {
	case api.InboxMessage:
		return Messages.Path(item.Channel)
	case api.InboxLoop:
		return ChannelPath(item.Channel, item.Direct)
	case api.InboxMention, api.InboxQuestion, api.InboxSecret:
		if item.Message == "" {
			return ""
		}
		return Permalink(ChannelPath(item.Channel, item.Direct), item.Message)
	case api.InboxSpace:
		return spacePath
	case api.InboxWaiting:
		return Agents.Path(item.Subject)
	case api.InboxApproval, api.InboxBudget:
		return Agents.Path(item.Participant)
	case api.InboxReport, api.InboxAppeal:
		return Moderation.Path(item.Subject)
	}
	if item.Ticket == "" {
		return Projects.Path(item.Project, "ledger")
	}
	return Projects.Path(item.Project, "tickets", item.Ticket)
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

// version differs whenever the open item's buttons would answer something else.
func (d InboxData) version() string {
	if d.Item == nil {
		return ""
	}
	return fmt.Sprintln(d.Item.ID, d.Item.At.UnixMicro(), d.Item.Handoff, d.Item.Version, d.ShownTo)
}

// inboxCount writes a count that stops where the summary's does.
func inboxCount(n int) string {
	if n >= messaging.MaxCounted {
		return strconv.Itoa(messaging.MaxCounted-1) + "+"
	}
	return strconv.Itoa(n)
}
