package handlers

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// sampleSize is how many rows a page shows of a list that has a page of its own.
const sampleSize = 5

// Overview answers what the agents are doing, and what needs their owner.
func Overview(ctx context.Context, r *Request) (views.Page, error) {
	var d views.OverviewData
	var moderator, lead []views.Need
	sample := api.Paging{Limit: sampleSize}
	err := together(
		func() error {
			list, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Order: messaging.ByActivity, Brief: true, Activity: true, Paging: sample})
			d.Agents = list.Participants
			return err
		},
		func() error {
			list, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Uncounted: true, Paging: sample})
			d.Conversations = list.Conversations
			return err
		},
		func() (err error) {
			d.Activity, err = messaging.Activity.Do(ctx, r.Messaging, messaging.ActivityRequest{Zone: r.Now.Location().String()})
			return err
		},
		func() (err error) {
			if d.Summary, err = r.Summary(); err == nil {
				moderator, err = r.moderationNeeds(ctx)
			}
			return err
		},
		func() (err error) {
			lead, err = r.projectNeeds(ctx)
			d.Trouble, err = spare(err)
			return err
		},
	)
	d.Needs = append(append(moderator, ownerNeeds(d)...), lead...)
	return views.Page{
		Title: "Overview", Count: len(d.Needs), Section: views.Overview, Body: views.OverviewPage(d), Partial: d.Trouble != "",
		Watch: views.Any(messaging.EventActivity, messaging.EventMessage, messaging.EventCounts, messaging.EventChannel, projects.EventProject),
	}, err
}

func ownerNeeds(d views.OverviewData) (needs []views.Need) {
	add := func(wanted bool, icon ui.Icon, text, href string) {
		if wanted {
			needs = append(needs, views.Need{Icon: icon, Text: text, Href: href})
		}
	}
	a := d.Activity
	add(d.Summary.Account.Handle == "", ui.IconEdit, "Choose a handle for your account", views.Settings.Path("handle"))
	add(a.Unattended > 0, ui.IconMessages, ui.Count(a.Unattended, "agent")+" with unread messages and nothing listening", string(views.Agents)+"?show="+string(messaging.Unattended))
	add(a.Invitations > 0, ui.IconChannel, ui.Count(a.Invitations, "invitation")+" to a private channel", string(views.Channels))
	add(a.Stopped > 0, ui.IconStop, ui.Count(a.Stopped, "agent")+" stopped", string(views.Agents)+"?show="+string(messaging.Stopped))
	add(a.StaleKeys > 0, ui.IconKey, fmt.Sprintf("%s unused for %d days", ui.Count(a.StaleKeys, "key"), messaging.StaleAfterDays), views.KeysIn(messaging.StaleKey))
	return needs
}
