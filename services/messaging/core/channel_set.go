package core

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) channelSet(ctx context.Context, c Caller, in wire.ChannelSetRequest) (wire.ChannelEdited, error) {
	c = c.OrOwner()
	if err := s.checkChannelSet(ctx, c, &in); err != nil {
		return wire.ChannelEdited{}, err
	}
	var edited api.Edited
	saved, err := s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, channel Channel) (changed bool, err error) {
		if err := maySet(c, channel, in); err != nil {
			return false, err
		}
		after := channel.Channel
		in.Apply(&after)
		edited, err = in.Expected.Check(wire.ErrStale, channel.Fields(), after.Fields())
		if err != nil {
			return false, err
		}
		postersChanged, err := replaceHolders(ctx, tx, channel, wire.Poster, in.Posters)
		if err != nil {
			return false, err
		}
		moderatorsChanged, err := replaceHolders(ctx, tx, channel, wire.Moderator, in.Moderators)
		if err != nil {
			return false, err
		}
		if edited.Unchanged && !postersChanged && !moderatorsChanged {
			return false, nil
		}
		audit.Note(ctx, "Changed a channel's settings", channel.Mark)
		return true, saveChannel(ctx, tx, after)
	})
	if err != nil {
		return wire.ChannelEdited{}, err
	}
	edited.Effect = saved.Effect
	return wire.ChannelEdited{Channel: saved.Channel, Edited: edited}, nil
}

func saveChannel(ctx context.Context, tx pgx.Tx, channel wire.Channel) error {
	return postgres.Exec(ctx, tx, "save a channel's settings", `
		UPDATE channels SET mode = @mode, description = @description, folded = @folded, listed = @listed WHERE id = @id`,
		postgres.Args{
			"id": channel.ID, "mode": channel.Mode, "listed": channel.Listed,
			"description": channel.Description, "folded": fold.Text(channel.Description),
		})
}

// checkChannelSet runs before the channel is locked, since the name check is another server's.
func (s *Service) checkChannelSet(ctx context.Context, c Caller, in *wire.ChannelSetRequest) error {
	channel, err := s.RequestedChannel(ctx, c, in.ChannelRequest)
	if err != nil {
		return err
	}
	if err := maySet(c, channel, *in); err != nil {
		return err
	}
	if err := check.OneOf("mode", &in.Mode.Value, wire.Open, wire.Announce); err != nil {
		return err
	}
	if err := check.Line("description", &in.Description.Value, wire.MaxChannelDescription); err != nil {
		return err
	}
	description := in.Description.Value
	if channel.Kind != wire.PublicChannel || description == "" || description == channel.Description {
		return nil
	}
	return checkPublicName(ctx, s.nameCheckURL, "description", publicName{Name: channel.Name, Description: description})
}

func maySet(c Caller, channel Channel, in wire.ChannelSetRequest) error {
	switch {
	case channel.Kind == wire.DirectChannel:
		return errDirect
	case !channel.Creator && !channel.ownedBy(c):
		return api.Errorf(http.StatusForbidden, "Only the creator or the owner of %s changes its settings.", channel.Mark)
	case channel.Kind != wire.PublicChannel && (in.Moderators.Sent || in.Listed != nil):
		return api.Errorf(http.StatusBadRequest, "Only a public channel has `moderators` and is `listed`.")
	case in.Listed != nil && !channel.ownedBy(c):
		return api.Errorf(http.StatusForbidden, "Only its owner's sign-in lists or unlists %s.", channel.Mark)
	}
	return nil
}
