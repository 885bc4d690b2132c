package messaging

import (
	"cmp"
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/fold"
)

// maxNamed bounds a channel's posters, and its moderators.
const maxNamed = 100

func (s *Service) channelSet(ctx context.Context, c caller, in wire.ChannelSetRequest) (wire.ChannelAnswer, error) {
	c = c.orOwner()
	// The name check is another server's, so it is asked before the channel is locked.
	found, err := s.place(ctx, c, in.ChannelRequest)
	if err = cmp.Or(err, maySet(c, found, in), check.Line("description", &in.Description.Value, maxChannelDescription)); err != nil {
		return wire.ChannelAnswer{}, err
	}
	if description := in.Description.Value; found.Kind == wire.PublicChannel && description != "" && description != found.Description {
		if err := s.checkName(ctx, "description", found.Name, description); err != nil {
			return wire.ChannelAnswer{}, err
		}
	}
	return s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		if in.Listed != nil {
			p.Listed = *in.Listed
		}
		in.Mode.Apply(&p.Mode)
		in.Description.Apply(&p.Description)
		if err := cmp.Or(maySet(c, p, in), check.OneOf("mode", &p.Mode, wire.Open, wire.Announce)); err != nil {
			return err
		}
		audit.Note(ctx, "Changed a channel's settings", p.Mark)
		_, err := tx.Exec(ctx, `UPDATE channels SET mode = $2, description = $3, folded = $4, listed = $5 WHERE id = $1`,
			p.ID, p.Mode, p.Description, fold.Text(p.Description), p.Listed)
		if err != nil {
			return err
		}
		return cmp.Or(nameMembers(ctx, tx, p, "poster", in.Posters), nameMembers(ctx, tx, p, "moderator", in.Moderators))
	})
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

// nameMembers replaces the members that hold a role, which is a column of members.
func nameMembers(ctx context.Context, tx pgx.Tx, p place, role string, names api.Field[[]string]) error {
	if !names.Sent {
		return nil
	}
	field := role + "s"
	if len(names.Value) > maxNamed {
		return api.Invalid(field, "A channel may name %d %s at most.", maxNamed, field)
	}
	ids := []string{}
	for _, name := range names.Value {
		named, err := findParty(ctx, tx, field, name)
		var standing place
		if err == nil {
			standing, err = findPlace(ctx, tx, named, p.ID)
		}
		if api.HasStatus(err, http.StatusInternalServerError) {
			return err
		}
		if !standing.member {
			return api.Invalid(field, "%.80s is not in %s, and must join before it is named.", name, p.Mark)
		}
		ids = append(ids, named.id)
	}
	_, err := tx.Exec(ctx, `
		UPDATE members SET `+role+` = NOT `+role+` WHERE channel_id = $1 AND `+role+` <> (participant_id = ANY ($2))
		RETURNING `+tellAccountSQL("account_id", wire.EventCase, "channel_id"), p.ID, ids)
	return err
}
