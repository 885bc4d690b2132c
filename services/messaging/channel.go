package messaging

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const maxChannelDescription = 120

const channelColumns = `c.id, c.kind, c.name, CASE WHEN c.kind = 'direct' THEN '' ELSE c.mark END, c.mode, c.description,
	(SELECT count(*) FROM members WHERE channel_id = c.id AND NOT dormant), c.listed`

func channelTargets(c *wire.Channel) []any {
	return []any{&c.ID, &c.Kind, &c.Name, &c.Mark, &c.Mode, &c.Description, &c.MemberCount, &c.Listed}
}

// place is a channel, and how one participant stands in it.
type place struct {
	wire.Channel
	actor                              party
	owner                              string
	lastSeq                            int64
	member, creator, poster, moderator bool
	// readable is how far the actor's account may read: nil if it was never let in.
	readable *int64
	// left says that the account was in the channel, and no longer is.
	left bool
	// putOut says that it left against its will.
	putOut bool
	// welcome says that the actor's account is in the channel, owns it, or holds an invitation, accepted or not.
	welcome bool
	// invited says that it is outside, with an invitation that it has not answered.
	invited bool
}

// inside reports whether the actor's account is in the channel, or owns it.
func (p place) inside() bool { return p.readable != nil && !p.left }

func (p place) label() string { return cmp.Or(p.Mark, "this conversation") }

// isAll reports whether this is an account's own channel, whose members are settled by the account's.
func (p place) isAll() bool {
	return p.Kind == wire.PrivateChannel && strings.EqualFold(p.Name, wire.AllChannel)
}

// ownedBy reports whether the caller is the channel's owner, signed in.
func (p place) ownedBy(c caller) bool { return c.signedIn() && p.owner == c.Account }

func (p place) mustBeMember() error {
	if !p.member && p.Kind == wire.DirectChannel {
		return wire.ErrNotAMember.New("That conversation is between two others. Write to one of them, or act as one with `as`.").At("channel")
	}
	if !p.member && p.putOut {
		return wire.ErrNotAMember.New("%s is no longer in %s, since its account was removed from it.", p.actor.handle, p.label()).At("channel")
	}
	if !p.member {
		return wire.ErrNotAMember.New("%s is not in %s. Join it first.", p.actor.handle, p.label()).At("channel")
	}
	return nil
}

// mustTakePart is mustBeMember, but an owner takes part wherever one of the account's participants does.
func (p place) mustTakePart(c caller) error {
	if p.ownedBy(c) || c.Who == api.Owner && p.inside() {
		return nil
	}
	return p.mustBeMember()
}

var errDirect = api.Invalid("channel", "A direct conversation always has its two members, and no settings.")

func noChannel(name string) error {
	return wire.ErrChannelNotFound.New("No channel that you can reach is called %.80q. A private one is written account/#name. It may be a participant's handle: "+
		"find it with directory, and message it with send.", name).At("channel")
}

// findPlace looks up a channel. One that the actor's account has never been let into looks as if it did not exist.
func findPlace(ctx context.Context, db postgres.DB, actor party, name string) (place, error) {
	key := parseAddress(name).key
	mark := key
	if !strings.Contains(key, "#") {
		mark = "#" + key
	}
	p := place{actor: actor}
	var pending *bool // It is nil with no invitation.
	err := db.QueryRow(ctx, `
		SELECT `+channelColumns+`, coalesce(c.owner_id, ''), c.last_seq, m.channel_id IS NOT NULL,
			coalesce(m.creator, false), coalesce(m.poster, false), coalesce(m.moderator, false),
			CASE WHEN r.channel_id IS NOT NULL THEN coalesce(r.until_seq, c.last_seq) END, r.until_seq IS NOT NULL,
			coalesce(r.put_out, false), (SELECT bool_or(NOT accepted) FROM invitations WHERE channel_id = c.id AND account_id = $4)
		FROM channels c
		LEFT JOIN members m ON m.channel_id = c.id AND m.participant_id = $3
		LEFT JOIN readers r ON r.channel_id = c.id AND r.account_id = $4
		WHERE c.id = (SELECT id FROM channels WHERE id = $1 UNION ALL SELECT id FROM channels WHERE lower(mark) = $2 LIMIT 1)`,
		key, mark, actor.id, actor.account,
	).Scan(append(channelTargets(&p.Channel),
		&p.owner, &p.lastSeq, &p.member, &p.creator, &p.poster, &p.moderator, &p.readable, &p.left, &p.putOut, &pending)...)
	p.welcome, p.invited = p.inside() || pending != nil, !p.inside() && pending != nil && *pending
	// Guests share an account, so only its own conversation exists for one.
	if err == nil && (p.Kind != wire.PublicChannel && p.readable == nil && !p.welcome || actor.kind == wire.Guest && !p.member) {
		err = pgx.ErrNoRows
	}
	if !p.inside() && !p.invited {
		hideFromOutside(&p.Channel)
	}
	return p, postgres.IfMissing(err, noChannel(name))
}

// hideFromOutside leaves out what a private channel has become since an account left it.
func hideFromOutside(c *wire.Channel) {
	if c.Kind == wire.PrivateChannel {
		c.Description, c.MemberCount, c.Mode = "", 0, wire.Open
	}
}

// place finds the channel that a call names, for the participant that it acts as.
func (s *Service) place(ctx context.Context, c caller, in wire.ChannelRequest) (place, error) {
	actor, err := s.actor(ctx, c, in.Acting)
	if err != nil {
		return place{}, err
	}
	return findPlace(ctx, s.db, actor, in.Channel)
}

// inPlace runs a change with the channel locked, so that who is in it cannot change between a check and the act.
func (s *Service) inPlace(ctx context.Context, c caller, in wire.ChannelRequest, change func(pgx.Tx, place) error) error {
	found, err := s.place(ctx, c, in)
	if err != nil {
		return err
	}
	return postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM channels WHERE id = $1 FOR NO KEY UPDATE`, found.ID); err != nil {
			return err
		}
		p, err := findPlace(ctx, tx, found.actor, found.ID)
		if err != nil {
			return err
		}
		return change(tx, p)
	})
}

// channelChange is a change to a locked channel. It reports whether there was anything to do.
type channelChange func(pgx.Tx, place) (changed bool, err error)

// changeChannel is inPlace for a call on a channel of many that answers with the channel as it ends up.
func (s *Service) changeChannel(ctx context.Context, c caller, in wire.ChannelRequest, change channelChange) (wire.ChannelAnswer, error) {
	var out wire.ChannelAnswer
	err := s.inPlace(ctx, c, in, func(tx pgx.Tx, p place) error {
		if p.Kind == wire.DirectChannel {
			return errDirect
		}
		changed, err := change(tx, p)
		if err != nil {
			return err
		}
		out.Channel, out.Unchanged = p.Channel, !changed
		if !changed {
			return nil
		}
		if err := tellReaders(ctx, tx, p.ID); err != nil {
			return err
		}
		return describeChannel(ctx, tx, p.ID, &out.Channel)
	})
	return out, err
}

// tellReaders announces a change to a channel's members or settings.
func tellReaders(ctx context.Context, db postgres.DB, channel string) error {
	_, err := db.Exec(ctx, `
		SELECT `+tellAccountSQL("account_id", wire.EventChannel, "channel_id")+`
		FROM (SELECT account_id, channel_id FROM readers UNION ALL SELECT account_id, channel_id FROM invitations) concerned WHERE channel_id = $1`, channel)
	return err
}

func describeChannel(ctx context.Context, db postgres.DB, id string, into *wire.Channel) error {
	return db.QueryRow(ctx, `SELECT `+channelColumns+` FROM channels c WHERE id = $1`, id).Scan(channelTargets(into)...)
}
