package views

import (
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/views/ui"
)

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
