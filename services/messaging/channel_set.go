package messaging

import (
	"cmp"
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
)

// maxNamed bounds a channel's posters, and its moderators.
const maxNamed = 100

func (s *Service) channelSet(ctx context.Context, c caller, in wire.ChannelSetRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		if !p.creator && (c.Who() == api.Agent || p.owner != c.Account) {
			return api.Errorf(http.StatusForbidden, "Only the creator or the owner of %s changes its settings.", p.Mark)
		}
		if in.Moderators.Sent && p.Kind != wire.PublicChannel {
			return api.Invalid("moderators", "Only a public channel has moderators.")
		}
		in.Mode.Apply(&p.Mode)
		in.Description.Apply(&p.Description)
		err := cmp.Or(check.OneOf("mode", &p.Mode, wire.Open, wire.Announce), check.Line("description", &p.Description, maxChannelDescription))
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE channels SET mode = $2, description = $3 WHERE id = $1`, p.ID, p.Mode, p.Description); err != nil {
			return err
		}
		return cmp.Or(nameMembers(ctx, tx, p, "poster", in.Posters), nameMembers(ctx, tx, p, "moderator", in.Moderators))
	})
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
		if err != nil {
			return err
		}
		standing, err := findPlace(ctx, tx, named, p.ID)
		if err != nil || !standing.member {
			return api.Invalid(field, "%s is not in %s, and must join before it is named.", named.handle, p.Mark)
		}
		ids = append(ids, named.id)
	}
	_, err := tx.Exec(ctx, `
		UPDATE members SET `+role+` = NOT `+role+` WHERE channel_id = $1 AND `+role+` <> (participant_id = ANY ($2))
		RETURNING `+tellAccountSQL("account_id", wire.EventCase, "channel_id"), p.ID, ids)
	return err
}
