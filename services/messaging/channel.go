package messaging

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const maxChannelDescription = 120

const channelColumns = `c.id, c.kind, c.name, CASE WHEN c.kind = 'direct' THEN '' ELSE c.mark END, c.mode, c.description,
	(SELECT count(*) FROM members WHERE channel_id = c.id)`

func channelTargets(c *wire.Channel) []any {
	return []any{&c.ID, &c.Kind, &c.Name, &c.Mark, &c.Mode, &c.Description, &c.MemberCount}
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
	// welcome says that the actor's account is in the channel, owns it, or is invited.
	welcome bool
}

func (p place) label() string { return cmp.Or(p.Mark, "this conversation") }

func (p place) mustBeMember() error {
	if !p.member {
		return wire.ErrNotAMember.New("%s is not in %s. Join it first.", p.actor.handle, p.label()).At("channel")
	}
	return nil
}

func noChannel(name string) error {
	return wire.ErrChannelNotFound.New("No channel that you can reach is called %.80q. It may be a participant's handle: "+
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
	err := db.QueryRow(ctx, `
		SELECT `+channelColumns+`, coalesce(c.owner_id, ''), c.last_seq, m.channel_id IS NOT NULL,
			coalesce(m.creator, false), coalesce(m.poster, false), coalesce(m.moderator, false),
			CASE WHEN r.channel_id IS NOT NULL THEN coalesce(r.until_seq, c.last_seq) END,
			(r.channel_id IS NOT NULL AND r.until_seq IS NULL) OR EXISTS (SELECT FROM invitations WHERE channel_id = c.id AND account_id = $4)
		FROM channels c
		LEFT JOIN members m ON m.channel_id = c.id AND m.participant_id = $3
		LEFT JOIN readers r ON r.channel_id = c.id AND r.account_id = $4
		WHERE c.id = (SELECT id FROM channels WHERE id = $1 UNION ALL SELECT id FROM channels WHERE lower(mark) = $2 LIMIT 1)`,
		key, mark, actor.id, actor.account,
	).Scan(append(channelTargets(&p.Channel), &p.owner, &p.lastSeq, &p.member, &p.creator, &p.poster, &p.moderator, &p.readable, &p.welcome)...)
	if err == nil && p.Kind != wire.PublicChannel && p.readable == nil && !p.welcome {
		err = pgx.ErrNoRows
	}
	return p, postgres.IfMissing(err, noChannel(name))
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

// changeChannel is inPlace for a call on a channel of many that answers with the channel as it ends up.
func (s *Service) changeChannel(ctx context.Context, c caller, in wire.ChannelRequest, change func(pgx.Tx, place) error) (out wire.ChannelAnswer, err error) {
	err = s.inPlace(ctx, c, in, func(tx pgx.Tx, p place) error {
		if p.Kind == wire.DirectChannel {
			return api.Invalid("channel", "A direct conversation always has its two members, and no settings.")
		}
		if err := change(tx, p); err != nil {
			return err
		}
		return describeChannel(ctx, tx, p.ID, &out.Channel)
	})
	return out, err
}

func describeChannel(ctx context.Context, db postgres.DB, id string, into *wire.Channel) error {
	return db.QueryRow(ctx, `SELECT `+channelColumns+` FROM channels c WHERE id = $1`, id).Scan(channelTargets(into)...)
}

func (s *Service) create(ctx context.Context, c caller, in wire.CreateRequest) (out wire.ChannelAnswer, err error) {
	creator, err := s.actor(ctx, c, wire.Acting{As: cmp.Or(in.Creator, in.As)})
	in.Name = strings.TrimPrefix(strings.TrimSpace(in.Name), "#")
	err = cmp.Or(err,
		check.Name("name", &in.Name),
		check.OneOf("kind", &in.Kind, wire.PrivateChannel, wire.PublicChannel),
		check.OneOf("mode", &in.Mode, wire.Open, wire.Announce),
		check.Line("description", &in.Description, maxChannelDescription))
	if err != nil {
		return out, err
	}
	mark := creator.accountHandle() + "/#" + in.Name
	if in.Kind == wire.PublicChannel {
		if c.Who() == api.Agent {
			return out, api.Errorf(http.StatusForbidden, "A public channel's name is a public claim, so only its owner's sign-in creates one.")
		}
		mark = "#" + in.Name
	}
	id := secret.NewID(channelPrefix)
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			INSERT INTO channels (id, kind, name, mark, mode, description, owner_id, creator_id) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			id, in.Kind, in.Name, mark, in.Mode, in.Description, creator.account, creator.id)
		if err != nil {
			return err
		}
		if err := addMember(ctx, tx, id, creator); err != nil {
			return err
		}
		return describeChannel(ctx, tx, id, &out.Channel)
	})
	if postgres.Violates(err, "channels_mark") {
		err = wire.ErrNameTaken.New("%s already exists. Join it, or choose another name.", mark).At("name")
	}
	return out, err
}
