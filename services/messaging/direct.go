package messaging

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// errUnreachable is the same for a private participant as for none, so that a stranger cannot tell them apart.
var errUnreachable = wire.ErrParticipantNotFound.New("Nobody that you can reach has that handle. A handle is written account/name, and the directory lists the public ones.")

func directMark(a, b party) string { return min(a.id, b.id) + " " + max(a.id, b.id) }

// sharesPrivateChannelSQL is true when a participant is in a private channel that an account is in too.
func sharesPrivateChannelSQL(participant, account string) string {
	return `EXISTS (SELECT FROM readers r JOIN members shared USING (channel_id)
		WHERE r.account_id = ` + account + ` AND r.kind = 'private' AND r.until_seq IS NULL AND shared.participant_id = ` + participant + `)`
}

// recipient is a participant, and how it stands to one that writes to it.
type recipient struct {
	party
	// channel is their conversation's id, or "" if they have none yet.
	channel                           string
	known, onTeam, blocked, listening bool
}

// recipientSQL reads a participant p for the sender whose id, account and blockKey are $2, $3 and $4. A condition on p completes it.
var recipientSQL = `
	SELECT ` + partyColumns + `, coalesce(c.id, ''),
		p.account_id = $4 OR EXISTS (SELECT FROM members WHERE channel_id = c.id AND participant_id = p.id AND wrote) OR ` + sharesPrivateChannelSQL("p.id", "$3") + `,
		p.team_id IS NOT NULL AND EXISTS (SELECT FROM readers WHERE channel_id = p.team_id AND account_id = $3 AND until_seq IS NULL),
		p.account_id <> $4 AND EXISTS (SELECT FROM blocks WHERE account_id = p.account_id AND blocked_id = $4), ` + connectedSQL("p.id") + `
	FROM participants p LEFT JOIN channels c ON lower(c.mark) = least(p.id COLLATE "C", $2) || ' ' || greatest(p.id COLLATE "C", $2) WHERE `

func (to *recipient) columns() []any {
	return append(to.targets(), &to.channel, &to.known, &to.onTeam, &to.blocked, &to.listening)
}

func (to *recipient) find(ctx context.Context, db postgres.DB, from party, condition, key string, more ...any) error {
	args := append([]any{key, from.id, from.account, from.blockKey()}, more...)
	return db.QueryRow(ctx, recipientSQL+condition, args...).Scan(to.columns()...)
}

// findRecipient is findParty for a message: an account's handle leads to the agent that answers for it,
// unless the owner has written to this sender in person, whose reply is then the owner's.
func findRecipient(ctx context.Context, db postgres.DB, from party, name string) (to recipient, err error) {
	key := parseAddress(name).key
	switch err = to.find(ctx, db, from, namedSQL, key); {
	case err != nil:
		err = postgres.IfMissing(err, errUnreachable.At("to"))
	case !to.namesOwner && to.account != from.account && strings.Contains(key, "/"):
		// Trying account/name must not reveal whose a global agent is.
		err = errUnreachable.At("to")
	case to.kind == wire.Human && key != to.id:
		err = postgres.IfMissing(to.find(ctx, db, from, `
			p.account_id = $1 AND p.answers AND p.id <> $2 AND NOT EXISTS (SELECT FROM members WHERE channel_id = $5 AND participant_id = $6 AND wrote)`,
			to.account, to.channel, to.id), nil)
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

// admit is takes for a participant that has been found already. It also returns their conversation's id, if they have one.
func admit(ctx context.Context, db postgres.DB, from, other party) (channel string, err error) {
	var to recipient
	if err := to.find(ctx, db, from, `p.id = $1`, other.id); err != nil {
		return "", err
	}
	return to.channel, to.takes(from)
}

// takes is the rule for who may message whom.
func (to recipient) takes(from party) (err error) {
	switch {
	case !to.known && !to.onTeam && to.visibility != wire.Public && !to.answers:
		err = errUnreachable.At("to")
	case to.ended:
		err = to.mustBeLive("to")
	case to.blocked:
		err = wire.ErrNotAdmitted.New("%s does not take your messages.", to.handle).At("to")
	case to.oneWay != "":
		err = wire.ErrOneWay.New("%s is one-way and takes no messages. Its owner says: %s", to.handle, to.oneWay).At("to")
	case to.channel == "" && to.admits == wire.AdmitsTeam && to.account != from.blockKey() && !to.onTeam:
		err = wire.ErrNotAdmitted.New("%s takes new conversations only from its team.", to.handle).At("to")
	case to.channel == "" && from.kind == wire.Guest && from.listener.number != 0:
		err = wire.ErrNotAdmitted.New("A guest has one conversation. Start another with the guest call.").At("to")
	case to.channel == "" && from.kind == wire.Guest && to.admits != wire.AdmitsEveryone:
		err = wire.ErrNotAdmitted.New("%s takes messages only from those with an account.", to.handle).At("to")
	case !to.queues && !to.listening:
		err = wire.ErrNobodyListening.New("Nothing is listening for %s, and it keeps no queue. Try again later.", to.handle).At("to")
	}
	return err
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
