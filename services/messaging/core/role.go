package core

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) roleSet(ctx context.Context, c Caller, in wire.RoleRequest) (out wire.MemberAnswer, err error) {
	if err := check.OneOf("role", &in.Role, wire.Poster, wire.Moderator); err != nil {
		return wire.MemberAnswer{}, err
	}
	out.ChannelAnswer, err = s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, channel Channel) (bool, error) {
		asChannelSet := wire.ChannelSetRequest{Moderators: api.Field[[]string]{Sent: in.Role == wire.Moderator}}
		if err := maySet(c, channel, asChannelSet); err != nil {
			return false, err
		}
		member, err := findMember(ctx, tx, channel, "participant", in.Participant)
		if err != nil {
			return false, err
		}
		out.Handle = member.Handle
		return changeRole(ctx, tx, channel, member, in)
	})
	return out, err
}

func changeRole(ctx context.Context, tx pgx.Tx, channel Channel, member Participant, in wire.RoleRequest) (changed bool, err error) {
	holders, err := listHolders(ctx, tx, channel.ID, in.Role)
	if err != nil {
		return false, err
	}
	if slices.Contains(holders, member.ID) == in.Holds {
		return false, nil
	}
	if in.Holds {
		if err := checkHolders("role", in.Role, len(holders)+1); err != nil {
			return false, err
		}
		audit.Note(ctx, fmt.Sprintf("Made a %s of %s", in.Role, channel.Mark), member.Handle)
	} else {
		audit.Note(ctx, fmt.Sprintf("Removed as %s of %s", in.Role, channel.Mark), member.Handle)
	}
	return true, setRole(ctx, tx, channel.ID, in.Role, []string{member.ID}, in.Holds)
}

// replaceHolders gives a role to the members named, and to no others.
func replaceHolders(ctx context.Context, tx pgx.Tx, channel Channel, role wire.Role, names api.Field[[]string]) (changed bool, err error) {
	if !names.Sent {
		return false, nil
	}
	field := string(role) + "s"
	if err := checkHolders(field, role, len(names.Value)); err != nil {
		return false, err
	}
	var wanted []string
	for _, name := range names.Value {
		member, err := findMember(ctx, tx, channel, field, name)
		if err != nil {
			return false, err
		}
		wanted = append(wanted, member.ID)
	}
	holders, err := listHolders(ctx, tx, channel.ID, role)
	if err != nil {
		return false, err
	}
	gained, lost := without(wanted, holders), without(holders, wanted)
	if err := setRole(ctx, tx, channel.ID, role, gained, true); err != nil {
		return false, err
	}
	if err := setRole(ctx, tx, channel.ID, role, lost, false); err != nil {
		return false, err
	}
	return len(gained)+len(lost) > 0, nil
}

func without(ids, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(unwanted, id) })
}

func listHolders(ctx context.Context, tx pgx.Tx, channel string, role wire.Role) ([]string, error) {
	return postgres.Values[string](ctx, tx, "list a role's holders", `
		SELECT participant_id FROM members
		WHERE channel_id = @channel AND (@role = 'poster' AND poster OR @role = 'moderator' AND moderator)`,
		postgres.Args{"channel": channel, "role": role})
}

func setRole(ctx context.Context, tx pgx.Tx, channel string, role wire.Role, members []string, holds bool) error {
	return postgres.Exec(ctx, tx, "set a role", `
		UPDATE members SET
			poster = CASE @role WHEN 'poster' THEN @holds ELSE poster END,
			moderator = CASE @role WHEN 'moderator' THEN @holds ELSE moderator END
		WHERE channel_id = @channel AND participant_id = ANY (@members)
		RETURNING notify_account(account_id, 'case', channel_id)`,
		postgres.Args{"channel": channel, "role": role, "members": members, "holds": holds})
}

func checkHolders(field string, role wire.Role, holders int) error {
	if holders > wire.MaxHolders {
		return api.Invalid(field, "A channel may name %d %ss at most.", wire.MaxHolders, role)
	}
	return nil
}

// findMember answers alike for someone outside the channel and for nobody.
func findMember(ctx context.Context, tx pgx.Tx, channel Channel, field, name string) (Participant, error) {
	member, err := postgres.Row[Participant](ctx, tx, "find a member", `
		SELECT p.* FROM participant_facts p JOIN members m ON m.participant_id = p.id AND m.channel_id = @channel
		WHERE p.id = (SELECT id FROM participant_named(@name))`,
		postgres.Args{"channel": channel.ID, "name": NameKey(name)})
	if !postgres.Missing(err) {
		return member, err
	}
	name = check.Bare(name)
	if isID(name, participantPrefix) {
		name = "That member"
	}
	return Participant{}, api.Invalid(field, "%.80s is not in %s, and must join before it is named.", name, channel.Mark)
}
