package messaging

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

func (s *Service) channelSet(ctx context.Context, c caller, in wire.ChannelSetRequest) (wire.ChannelEdited, error) {
	c = c.orOwner()
	var out wire.ChannelEdited
	if err := s.checkChannelSet(ctx, c, &in); err != nil {
		return out, err
	}
	saved, err := s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) (changed bool, err error) {
		if err := maySet(c, p, in); err != nil {
			return false, err
		}
		after := p.Channel
		in.Apply(&after)
		if out.Edited, err = in.Expected.Check(wire.ErrStale, p.Fields(), after.Fields()); err != nil {
			return false, err
		}
		posters, err := replaceHolders(ctx, tx, p, wire.Poster, in.Posters)
		if err != nil {
			return false, err
		}
		moderators, err := replaceHolders(ctx, tx, p, wire.Moderator, in.Moderators)
		if err != nil || out.Unchanged && !posters && !moderators {
			return false, err
		}
		audit.Note(ctx, "Changed a channel's settings", p.Mark)
		_, err = tx.Exec(ctx, `UPDATE channels SET mode = $2, description = $3, folded = $4, listed = $5 WHERE id = $1`,
			p.ID, after.Mode, after.Description, fold.Text(after.Description), after.Listed)
		return true, err
	})
	out.Channel, out.Effect = saved.Channel, saved.Effect
	return out, err
}

// checkChannelSet runs before the channel is locked, since the name check is another server's.
func (s *Service) checkChannelSet(ctx context.Context, c caller, in *wire.ChannelSetRequest) error {
	found, err := s.place(ctx, c, in.ChannelRequest)
	if err != nil {
		return err
	}
	if err := maySet(c, found, *in); err != nil {
		return err
	}
	if err := check.OneOf("mode", &in.Mode.Value, wire.Open, wire.Announce); err != nil {
		return err
	}
	if err := check.Line("description", &in.Description.Value, maxChannelDescription); err != nil {
		return err
	}
	if description := in.Description.Value; found.Kind == wire.PublicChannel && description != "" && description != found.Description {
		return s.checkName(ctx, "description", found.Name, description)
	}
	return nil
}

func maySet(c caller, p place, in wire.ChannelSetRequest) error {
	switch {
	case p.Kind == wire.DirectChannel:
		return errDirect
	case !p.creator && !p.ownedBy(c):
		return api.Errorf(http.StatusForbidden, "Only the creator or the owner of %s changes its settings.", p.Mark)
	case p.Kind != wire.PublicChannel && (in.Moderators.Sent || in.Listed != nil):
		return api.Errorf(http.StatusBadRequest, "Only a public channel has `moderators` and is `listed`.")
	case in.Listed != nil && !p.ownedBy(c):
		return api.Errorf(http.StatusForbidden, "Only its owner's sign-in lists or unlists %s.", p.Mark)
	}
	return nil
}
