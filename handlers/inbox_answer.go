package handlers

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// inboxAnswers are the actions of the subjects' own pages, each with the words for an outcome that its page needs none for.
var inboxAnswers = map[views.InboxAction]struct {
	action Action
	toast  string
}{
	views.Reply:          {replyToItem, "Sent"},
	views.Choose:         {replyToItem, "Your answer is sent"},
	views.MarkRead:       {action: ReadingMarkRead},
	views.DismissReport:  {CaseSetState, "The case is dismissed"},
	views.Allow:          {action: approvalAnswer(messaging.Allow)},
	views.Deny:           {action: approvalAnswer(messaging.Deny)},
	views.Agree:          {action: TicketAgree},
	views.Decline:        {action: TicketDecline},
	views.Comment:        {action: writeToProjectAgent},
	views.ApproveHandoff: {action: TicketApprove},
	views.SendBack:       {action: TicketSendBack},
	views.Reinstate:      {action: ProjectAgentReinstate},
	views.ResumeLoop:     {action: LoopResume},
}

// InboxAnswer does what the address says about an item, and goes on to the next.
// The form names the subject as its page showed it, so the subject's own service judges one that has changed or is settled.
func InboxAnswer(ctx context.Context, r *Request) (Outcome, error) {
	position := views.ParseInboxPosition(r.Posted.Get(views.InboxField))
	position.Item = r.Param("item")
	// A refusal shows the list as it was.
	maps.Copy(r.Query, position.List)
	r.Query.Set("next", position.Next)

	what := views.InboxAction(r.Query.Get("what"))
	if what == views.MarkDone || what == views.Snooze || what == views.Reopen {
		return r.setInboxState(ctx, position, what)
	}
	answer, known := inboxAnswers[what]
	if !known {
		return Outcome{}, api.Errorf(http.StatusNotFound, "There is no such action.")
	}
	subject := r.aboutSubject()
	if what == views.Choose {
		text, err := r.chosenAnswer()
		if err != nil {
			return Outcome{}, err
		}
		subject.Posted.Set("text", text)
	}
	outcome, err := answer.action(ctx, subject)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.nextInboxPath(ctx, position), Toast: cmp.Or(outcome.Toast, answer.toast)}, nil
}

// aboutSubject is the request as the subject's own page would make it, with the form's fields in place of that page's address.
func (r *Request) aboutSubject() *Request {
	subject := *r
	subject.Posted = maps.Clone(r.Posted)
	// This follows the live page, and must not make a second try look like another request.
	subject.Posted.Del(views.InboxField)
	subject.Param, subject.Query = subject.Posted.Get, subject.Posted
	return &subject
}

// chosenAnswer is the choice that was pressed, followed by whatever was typed.
func (r *Request) chosenAnswer() (string, error) {
	choices, number := r.Posted["choices"], wholeNumber(r.Query.Get("choice"))
	if number < 1 || number > len(choices) {
		return "", api.Invalid("choice", "There is no such choice.")
	}
	return strings.TrimSpace(choices[number-1] + "\n\n" + strings.TrimSpace(r.Posted.Get("text"))), nil
}

// replyToItem first marks as read the other messages that a question's page showed.
func replyToItem(ctx context.Context, r *Request) (Outcome, error) {
	if wholeNumber(r.Posted.Get("seq")) > 0 {
		if _, err := ReadingMarkRead(ctx, r); err != nil {
			return Outcome{}, err
		}
	}
	return MessageSendInChannel(ctx, r)
}

// writeToProjectAgent comments on the item's ticket, or with none leaves its agent a note.
func writeToProjectAgent(ctx context.Context, r *Request) (Outcome, error) {
	if r.Param("ticket") == "" {
		return ProjectAgentNote(ctx, r)
	}
	return TicketComment(ctx, r)
}

// approvalAnswer allows or denies a tool's call. An approval has no page but its item's.
func approvalAnswer(decision messaging.ApprovalDecision) Action {
	return func(ctx context.Context, r *Request) (Outcome, error) {
		// A reason is one line, and its box takes several.
		reason := strings.Join(strings.Fields(r.Posted.Get("note")), " ")
		if decision == messaging.Allow && reason != "" {
			const unheard = "Not allowed yet: the tool would not be told what you wrote. Deny it with that, or clear the box."
			return Outcome{}, api.Invalid("note", unheard)
		}
		in := messaging.AnswerApprovalRequest{Approval: r.Param("approval"), Decision: decision, Reason: reason}
		answered, err := messaging.AnswerApproval.Do(ctx, r.Messaging, in)
		if err != nil {
			return Outcome{}, err
		}
		decided := "denied"
		if decision == messaging.Allow {
			decided = "allowed"
		}
		verb := doneOrAlready(answered.Effect, " is ", " was already ")
		return Outcome{Toast: answered.Tool + verb + decided + " for " + answered.Session}, nil
	}
}

// postedSeen is the time of the latest news that the item's page showed, or nil.
func (r *Request) postedSeen() *time.Time {
	seen, err := time.Parse(time.RFC3339Nano, r.Posted.Get(views.InboxSeenField))
	if err != nil {
		return nil
	}
	return &seen
}

// setInboxState marks an item as done, snoozes it or opens it again.
func (r *Request) setInboxState(ctx context.Context, position views.InboxPosition, what views.InboxAction) (Outcome, error) {
	in := messaging.InboxSetRequest{Items: []string{position.Item}, State: api.InboxOpen}
	switch what {
	case views.MarkDone:
		in.State, in.Seen = api.InboxDone, r.postedSeen()
	case views.Snooze:
		until, err := snoozeEnd(r.Now, r.Posted.Get("when"))
		if err != nil {
			return Outcome{}, err
		}
		in.State, in.Seen, in.Until = api.InboxSnoozed, r.postedSeen(), until.UTC().Format(time.RFC3339)
	}
	changed, err := messaging.InboxSet.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	switch {
	case changed.Newer > 0:
		return Outcome{To: position.Path(position.Item), Toast: "This has news since you saw it, so it stays as it was"}, nil
	case what == views.Reopen:
		toast := doneOrAlready(changed.Effect, "It is open again", "That was already open, or is settled")
		return Outcome{To: views.Inbox.Path(position.Item), Toast: toast}, nil
	case changed.Unchanged:
		return Outcome{To: r.nextInboxPath(ctx, position), Toast: "That was already " + string(in.State) + ", or is settled"}, nil
	}
	// It needs no toast, since the offer to undo it says that it is done.
	return Outcome{To: r.nextInboxPath(ctx, position, "undo", position.Item)}, nil
}

func snoozeEnd(now time.Time, when string) (time.Time, error) {
	for _, choice := range views.SnoozeChoices(now) {
		if when != "" && choice.Value == when {
			return choice.Until, nil
		}
	}
	return time.Time{}, api.Invalid("when", "That time has passed, or is not on offer. Choose another.")
}

// nextInboxPath is where an action on an item leads: to the one that followed it, or to the first if that has gone too.
func (r *Request) nextInboxPath(ctx context.Context, position views.InboxPosition, pairs ...string) string {
	// The action stands whether or not this answers, and the list's own page says if it does not.
	list, _ := messaging.InboxList.Do(ctx, r.Messaging, inboxListRequest(position))
	others := slices.DeleteFunc(list.Items, func(item api.InboxItem) bool { return item.ID == position.Item })
	return position.Path(views.NextItem(others, position.Item, position.Next), pairs...)
}
