package handlers

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ChannelDeleteForm asks before a conversation or a channel is deleted.
func ChannelDeleteForm(ctx context.Context, r *Request) (views.Page, error) {
	info, err := r.loadChannelInfo(ctx, r.Param("channel"))
	if err != nil {
		return views.Page{}, err
	}
	pane := views.MessagePane{HistoryPage: info}
	if !pane.MayDelete() && r.Refusal == nil {
		why := "Only its owner deletes " + info.Channel.Mark + ". You can leave it, and erase your own messages there."
		return dialog(views.Channels, "Not yours to delete", views.NothingToDo(why, nil, pane.Path())), nil
	}
	return dialog(r.addressedSection(), pane.DeleteLabel()+"?", views.ChannelDeleteForm(r.form(nil), pane)), nil
}

// ChannelDelete deletes it. A repeat finds it done.
func ChannelDelete(ctx context.Context, r *Request) (Outcome, error) {
	deleted, err := messaging.ChannelDelete.Do(ctx, r.Messaging, messaging.ChannelDeleteRequest{Channel: r.Param("channel")})
	if err != nil {
		return Outcome{}, err
	}
	list := string(r.addressedSection())
	switch {
	case deleted.Unchanged:
		return Outcome{To: list, Toast: "That was deleted already"}, nil
	case deleted.Replacement != "":
		return Outcome{To: views.Channels.Path(deleted.Replacement), Toast: "Emptied " + deleted.Mark}, nil
	case deleted.Mark != "":
		return Outcome{To: list, Toast: "Deleted " + deleted.Mark}, nil
	case deleted.OtherSideKeeps:
		return Outcome{To: list, Toast: "Deleted the conversation. The other side keeps its own messages"}, nil
	}
	return Outcome{To: list, Toast: "Deleted the conversation"}, nil
}

func (r *Request) addressedSection() views.Section {
	if strings.HasPrefix(r.Path, string(views.Channels)) {
		return views.Channels
	}
	return views.Messages
}
