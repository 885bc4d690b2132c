package views

import (
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
)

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

// pairsOf lists names and values in pairs, always in one order, so that a region is sent again only if it has changed.
func pairsOf(values url.Values) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name, values.Get(name))
	}
	return pairs
}
