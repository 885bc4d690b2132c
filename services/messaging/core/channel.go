package core

import (
	"cmp"
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Channel is a channel, and how one participant stands in it.
type Channel struct {
	wire.Channel
	Actor Participant `db:"-"`
	// Owner is an account's id.
	Owner   string
	LastSeq int64
	// These are about the actor.
	Member, Creator, Poster, Moderator bool
	// TakenOver says that the actor's owner has taken over its conversation.
	TakenOver bool

	// The rest is about the actor's account. ReadableTo is the last number that it may read, and nil if it was never let in.
	ReadableTo *int64
	// Left says that it was in the channel and no longer is, and Removed that this was against its will.
	Left, Removed bool
	// HasInvitation says that it holds one, and Unanswered that it has not accepted that.
	HasInvitation, Unanswered bool
}

// inside reports whether the actor's account is in the channel, or owns it.
func (ch Channel) inside() bool { return ch.ReadableTo != nil && !ch.Left }

// Welcome reports whether the actor's account is in the channel, owns it, or holds an invitation, accepted or not.
func (ch Channel) Welcome() bool { return ch.inside() || ch.HasInvitation }

// invited reports whether the actor's account is outside, with an invitation that it has not answered.
func (ch Channel) invited() bool { return !ch.inside() && ch.Unanswered }

// exists reports whether the actor may know of the channel. Guests share an account, so each knows only its own conversation.
func (ch Channel) exists() bool {
	if ch.Actor.Kind == wire.Guest && !ch.Member {
		return false
	}
	return ch.Kind == wire.PublicChannel || ch.ReadableTo != nil || ch.HasInvitation
}

// Label names the channel in a sentence.
func (ch Channel) Label() string { return cmp.Or(ch.Mark, "this conversation") }

// isAll reports whether this is an account's own channel, whose members are settled by the account's.
func (ch Channel) isAll() bool {
	return ch.Kind == wire.PrivateChannel && strings.EqualFold(ch.Name, wire.AllChannel)
}

// ownedBy reports whether the caller is the channel's owner, signed in.
func (ch Channel) ownedBy(c Caller) bool { return c.SignedIn() && ch.Owner == c.Account }

// MustBeMember refuses an actor that is not in the channel.
func (ch Channel) MustBeMember() error {
	switch {
	case ch.Member:
		return nil
	case ch.Kind == wire.DirectChannel:
		return wire.ErrNotAMember.New("That conversation is between two others. Write to one of them, or act as one with `as`.").
			At("channel")
	case ch.Removed:
		return wire.ErrNotAMember.New("%s is no longer in %s, since its account was removed from it.", ch.Actor.Handle, ch.Label()).
			At("channel")
	}
	return wire.ErrNotAMember.New("%s is not in %s. Join it first.", ch.Actor.Handle, ch.Label()).At("channel")
}

// NobodyInside is the refusal for an account that has never been in the channel.
func (ch Channel) NobodyInside() error {
	return wire.ErrNotAMember.New("None of your agents or sessions is in %s. Join it first.", ch.Mark).At("channel")
}

// mustTakePart is MustBeMember, but an owner takes part wherever one of the account's participants does.
func (ch Channel) mustTakePart(c Caller) error {
	if ch.ownedBy(c) || c.Who == api.Owner && ch.inside() {
		return nil
	}
	return ch.MustBeMember()
}

var errDirect = api.Invalid("channel", "A direct conversation always has its two members, and no settings.")

func errNoChannel(name string) error {
	return wire.ErrChannelNotFound.New("No channel that you can reach is called %.80q. A private one is written account/#name. "+
		"It may be a participant's handle: find it with directory, and message it with send.", name).At("channel")
}

// FindChannel looks up a channel. One that the actor's account has never been let into looks as if it did not exist.
func FindChannel(ctx context.Context, db postgres.DB, actor Participant, name string) (Channel, error) {
	key := NameKey(name)
	channel, err := postgres.Row[Channel](ctx, db, "find a channel", `
		SELECT details.*, coalesce(c.owner_id, '') AS owner, c.last_seq,
			m.channel_id IS NOT NULL AS member, m.taken_over_until IS NOT NULL AS taken_over,
			coalesce(m.creator, false) AS creator, coalesce(m.poster, false) AS poster, coalesce(m.moderator, false) AS moderator,
			CASE WHEN r.channel_id IS NOT NULL THEN coalesce(r.until_seq, c.last_seq) END AS readable_to,
			r.until_seq IS NOT NULL AS left, coalesce(r.removed, false) AS removed,
			i.has_invitation, i.unanswered
		FROM channels c
		JOIN channel_details details USING (id)
		LEFT JOIN members m ON m.channel_id = c.id AND m.participant_id = @actor
		LEFT JOIN readers r ON r.channel_id = c.id AND r.account_id = @account
		CROSS JOIN LATERAL (
			SELECT count(*) > 0 AS has_invitation, count(*) FILTER (WHERE NOT accepted) > 0 AS unanswered
			FROM invitations WHERE channel_id = c.id AND account_id = @account
		) i
		WHERE c.id = (SELECT id FROM channels WHERE id = @id UNION ALL SELECT id FROM channels WHERE lower(mark) = @mark LIMIT 1)`,
		postgres.Args{"id": key, "mark": asMark(key), "actor": actor.ID, "account": actor.Account})
	if postgres.Missing(err) {
		return Channel{}, errNoChannel(name)
	}
	if err != nil {
		return Channel{}, err
	}
	channel.Actor = actor
	if !channel.exists() {
		return Channel{}, errNoChannel(name)
	}
	if !channel.inside() && !channel.invited() {
		HideFromOutside(&channel.Channel)
	}
	return channel, nil
}

// HideFromOutside leaves out what a private channel has become since an account left it.
func HideFromOutside(channel *wire.Channel) {
	if channel.Kind == wire.PrivateChannel {
		channel.Description, channel.MemberCount, channel.Mode = "", 0, wire.Open
	}
}

// RequestedChannel finds the channel that a call names, for the participant that it acts as.
func (s *Service) RequestedChannel(ctx context.Context, c Caller, in wire.ChannelRequest) (Channel, error) {
	actor, err := s.Actor(ctx, c, in.Acting)
	if err != nil {
		return Channel{}, err
	}
	return FindChannel(ctx, s.db, actor, in.Channel)
}

func describeChannel(ctx context.Context, db postgres.DB, id string) (wire.Channel, error) {
	return postgres.Row[wire.Channel](ctx, db, "describe a channel", `
		SELECT * FROM channel_details WHERE id = @id`,
		postgres.Args{"id": id})
}

// ChannelTitle names a channel or a conversation for an account's audit log.
func ChannelTitle(ctx context.Context, db postgres.DB, account, channel string) (string, error) {
	return postgres.Value[string](ctx, db, "name a channel", `SELECT title FROM channel_title(@account, @channel)`,
		postgres.Args{"account": account, "channel": channel})
}
