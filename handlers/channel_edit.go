package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ChannelEditForm shows a channel's settings for editing.
func ChannelEditForm(ctx context.Context, r *Request) (views.Page, error) {
	info, err := r.loadChannelInfo(ctx, r.Param("channel"))
	if err != nil {
		return views.Page{}, err
	}
	form := r.editForm(info.Channel.Fields())
	return dialog(views.Channels, "Edit "+info.Channel.Mark, views.ChannelEditForm(form, info.Channel)), nil
}

// ChannelEdit saves the settings that were edited.
func ChannelEdit(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.ChannelSetRequest{
		ChannelRequest: r.addressedChannel(),
		Expected:       r.expectedVersions(),
		Description:    edited[string](r, "description"),
		Mode:           edited[messaging.Mode](r, "mode"),
	}
	if listed := editedAs(r, "listed", isTicked); listed.Sent {
		in.Listed = &listed.Value
	}
	saved, err := messaging.ChannelSet.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	return r.stayOnMembersPage(doneOrAlready(saved.Effect, "Saved "+saved.Channel.Mark, "Nothing changed in "+saved.Channel.Mark)), nil
}
