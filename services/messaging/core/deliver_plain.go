package core

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

// mayPostSQL is Channel.mayPost for an agent or a session, @sender, in the row of channels that is in scope.
const mayPostSQL = `EXISTS (
	SELECT FROM members
	WHERE channel_id = channels.id AND participant_id = @sender AND (channels.mode <> 'announce' OR poster OR creator))`

// postPlainly is the quick way for an agent's plain message to a channel of many: one look-up, and one round trip that locks and posts.
// It refuses with wire.ErrChannelNotFound whatever else the request turns out to be, having stored nothing.
func (s *Service) postPlainly(ctx context.Context, sender Participant, in outgoing) (wire.Sent, error) {
	key := NameKey(in.Channel)
	channel, err := postgres.Value[string](ctx, s.db, "find a channel to post in", `
		SELECT id FROM channels
		WHERE id = (SELECT id FROM channels WHERE id = @id UNION ALL SELECT id FROM channels WHERE lower(mark) = @mark LIMIT 1)
			AND kind <> 'direct' AND `+mayPostSQL,
		postgres.Args{"id": key, "mark": asMark(key), "sender": sender.ID})
	if err != nil {
		return wire.Sent{}, postgres.IfMissing(err, errNoChannel(in.Channel))
	}
	draft, _, err := newDraft(ctx, s.db, sender, channel, in.SendRequest)
	if err != nil {
		return wire.Sent{}, err
	}
	draft.watch, draft.unlocked = in.watch, true
	return share.InTurn(ctx, &s.channelTurns, channel, func() (wire.Sent, error) {
		return postgres.Retrying(func() (wire.Sent, error) { return Post(ctx, s.db, draft) })
	})
}
