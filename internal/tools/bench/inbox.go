package main

import (
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

// inboxGoal is in milliseconds.
const inboxGoal = 5

// addInbox puts questions and messages above what the cases and tickets have put in the owner's inbox, so that its first page is mixed.
func (f *fixture) addInbox(s *script) {
	for i := range 5 {
		agent := newAgent(s, f.owner, fmt.Sprint("writer-", i), messaging.Profile{})
		do(s, messaging.Send, agent, messaging.SendRequest{To: "acme", Text: sentence})
		asked := do(s, messaging.Send, agent, messaging.SendRequest{Text: sentence, Choices: []string{"Yes", "No"}})
		f.ids["question item"] = string(api.InboxQuestion) + "-" + asked.Message.ID
	}
	f.ids["item"] = string(api.InboxReport) + "-" + openCase
}

func (f *fixture) inboxTargets(*script) []target {
	items := []string{f.ids["item"]}
	reopen := undo(messaging.InboxSet, f.owner, messaging.InboxSetRequest{Items: items, State: api.InboxOpen})
	return []target{
		read(messaging.InboxList, f.owner, messaging.InboxListRequest{}),
		read(messaging.InboxList, f.owner, messaging.InboxListRequest{Item: f.ids["question item"]}).with("one item"),
		write(messaging.InboxSet, f.owner, after(reopen, messaging.InboxSetRequest{Items: items, State: api.InboxDone})),
	}
}

func (o *outcome) judgeInbox(large *outcome) {
	for _, name := range []string{restName(messaging.InboxList.Spec), "page /me/inbox"} {
		if r, measured := large.result(name); measured {
			o.judge("The large set's inbox: "+name, fmt.Sprint(inboxGoal, " ms"), ms(r.median) < inboxGoal, "%.1f ms", ms(r.median))
		}
	}
}
