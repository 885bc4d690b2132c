package messaging

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

// errUnreachable is the same for a private participant as for none, so that a stranger cannot tell them apart.
var errUnreachable = wire.ErrParticipantNotFound.New("Nobody that you can reach has that handle. A handle is written account/name.")

func directMark(a, b party) string { return min(a.id, b.id) + " " + max(a.id, b.id) }

// sharesPrivateChannelSQL is true when a participant is in a private channel that an account is in too.
func sharesPrivateChannelSQL(participant, account string) string {
	return `EXISTS (SELECT FROM readers r JOIN members m USING (channel_id)
		WHERE r.account_id = ` + account + ` AND r.kind = 'private' AND r.until_seq IS NULL AND m.participant_id = ` + participant + `)`
}

// admit applies the rule for who may message whom, and returns their conversation's id, or "" if they have none yet.
func admit(ctx context.Context, db postgres.DB, from, to party) (channel string, err error) {
	var known bool
	err = db.QueryRow(ctx, `
		SELECT coalesce(c.id, ''), $3 OR EXISTS (SELECT FROM members WHERE channel_id = c.id AND participant_id = $2 AND wrote)
			OR `+sharesPrivateChannelSQL("$2", "$4")+`
		FROM (SELECT) one LEFT JOIN channels c ON lower(c.mark) = $1`,
		directMark(from, to), to.id, from.account == to.account, from.account).Scan(&channel, &known)
	switch {
	case err != nil:
	case !known && to.visibility != wire.Public:
		err = errUnreachable.At("to")
	case !known && channel == "" && to.admits == wire.AdmitsTeam:
		err = wire.ErrNotAdmitted.New("%s takes new conversations only from its team.", to.handle).At("to")
	default:
		err = to.mustBeLive("to")
	}
	return channel, err
}

// openDirect returns the conversation of two participants, made now unless another call got there first.
func openDirect(ctx context.Context, tx pgx.Tx, from, to party) (channel string, err error) {
	err = tx.QueryRow(ctx, `
		INSERT INTO channels (id, kind, mark, creator_id) VALUES ($1, 'direct', $2, $3)
		ON CONFLICT (lower(mark)) DO UPDATE SET kind = 'direct' RETURNING id`,
		secret.NewID(channelPrefix), directMark(from, to), from.id).Scan(&channel)
	if err != nil {
		return "", err
	}
	return channel, cmp.Or(addMember(ctx, tx, channel, from), addMember(ctx, tx, channel, to))
}

// counterpart returns the other member of a direct conversation.
func counterpart(ctx context.Context, db postgres.DB, p place) (other party, err error) {
	err = db.QueryRow(ctx, `
		SELECT `+partyColumns+` FROM members m JOIN participants p ON p.id = m.participant_id
		WHERE m.channel_id = $1 AND p.id <> $2`, p.ID, p.actor.id).Scan(other.targets()...)
	return other, err
}
