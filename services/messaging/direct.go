package messaging

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

// errUnreachable is the same for a private participant as for none, so that a stranger cannot tell them apart.
var errUnreachable = wire.ErrParticipantNotFound.New("Nobody that you can reach has that handle. A handle is written account/name, and directory finds the public ones.")

func directMark(a, b party) string { return min(a.id, b.id) + " " + max(a.id, b.id) }

// sharesPrivateChannelSQL is true when a participant is in a private channel that an account is in too.
func sharesPrivateChannelSQL(participant, account string) string {
	return `EXISTS (SELECT FROM readers r JOIN members shared USING (channel_id)
		WHERE r.account_id = ` + account + ` AND r.kind = 'private' AND r.until_seq IS NULL AND shared.participant_id = ` + participant + `)`
}

// findRecipient is findParty for a message: an account's handle leads to the agent that answers for it,
// unless the owner has written to this sender in person, whose reply is then the owner's.
func findRecipient(ctx context.Context, db postgres.DB, from party, name string) (party, error) {
	to, err := findParty(ctx, db, "to", name)
	key := parseAddress(name).key
	switch {
	case err != nil:
	case !to.namesOwner && to.account != from.account && strings.Contains(key, "/"):
		// Trying account/name must not reveal whose a global agent is.
		err = errUnreachable.At("to")
	case to.kind == wire.Human && key != to.id:
		err = db.QueryRow(ctx, `
			SELECT `+partyColumns+` FROM participants p WHERE account_id = $1 AND answers AND id <> $2
				AND NOT EXISTS (SELECT FROM channels c JOIN members m ON m.channel_id = c.id WHERE lower(c.mark) = $3 AND m.participant_id = $4 AND m.wrote)`,
			to.account, from.id, directMark(from, to), to.id).Scan(to.targets()...)
		err = postgres.IfMissing(err, nil)
	}
	return to, err
}

// blockKey is what an account blocks to be rid of this sender.
func (p party) blockKey() string {
	if p.kind == wire.Guest {
		return p.id
	}
	return p.account
}

// admit applies the rule for who may message whom, and returns their conversation's id, or "" if they have none yet.
func admit(ctx context.Context, db postgres.DB, from, to party) (channel string, err error) {
	var known, onTeam, blocked, listening bool
	own := from.account == to.account && from.kind != wire.Guest
	err = db.QueryRow(ctx, `
		SELECT coalesce(c.id, ''),
			$3 OR EXISTS (SELECT FROM members WHERE channel_id = c.id AND participant_id = $2 AND wrote) OR `+sharesPrivateChannelSQL("$2", "$4")+`,
			$5 <> '' AND EXISTS (SELECT FROM readers WHERE channel_id = $5 AND account_id = $4 AND until_seq IS NULL),
			NOT $3 AND EXISTS (SELECT FROM blocks WHERE account_id = $6 AND blocked_id = $7), `+connectedSQL("$2")+`
		FROM (SELECT) one LEFT JOIN channels c ON lower(c.mark) = $1`,
		directMark(from, to), to.id, own, from.account, to.team, to.account, from.blockKey()).Scan(&channel, &known, &onTeam, &blocked, &listening)
	known = known || onTeam
	switch {
	case err != nil:
	case !known && to.visibility != wire.Public && !to.answers:
		err = errUnreachable.At("to")
	case to.ended:
		err = to.mustBeLive("to")
	case blocked:
		err = wire.ErrNotAdmitted.New("%s does not take your messages.", to.handle).At("to")
	case to.oneWay != "":
		err = wire.ErrOneWay.New("%s is one-way and takes no messages. Its owner says: %s", to.handle, to.oneWay).At("to")
	case channel == "" && to.admits == wire.AdmitsTeam && !own && !onTeam:
		err = wire.ErrNotAdmitted.New("%s takes new conversations only from its team.", to.handle).At("to")
	case channel == "" && from.kind == wire.Guest && from.listener.number != 0:
		err = wire.ErrNotAdmitted.New("A guest has one conversation. Start another with the guest call.").At("to")
	case channel == "" && from.kind == wire.Guest && to.admits != wire.AdmitsEveryone:
		err = wire.ErrNotAdmitted.New("%s takes messages only from those with an account.", to.handle).At("to")
	case !to.queues && !listening:
		err = wire.ErrNobodyListening.New("Nothing is listening for %s, and it keeps no queue. Try again later.", to.handle).At("to")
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
