package messaging

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// maxHolders bounds a channel's posters, and its moderators.
const maxHolders = 100

func (s *Service) roleSet(ctx context.Context, c caller, in wire.RoleRequest) (out wire.MemberAnswer, err error) {
	if err := check.OneOf("role", &in.Role, wire.Poster, wire.Moderator); err != nil {
		return out, err
	}
	out.ChannelAnswer, err = s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) (bool, error) {
		if err := maySet(c, p, wire.ChannelSetRequest{Moderators: api.Field[[]string]{Sent: in.Role == wire.Moderator}}); err != nil {
			return false, err
		}
		member, err := findMember(ctx, tx, p, "participant", in.Participant)
		if err != nil {
			return false, err
		}
		out.Handle = member.handle
		changed, err := setRole(ctx, tx, p, in.Role, `$3::boolean`, `participant_id = $2`, member.id, in.Holds)
		if err != nil || !changed {
			return false, err
		}
		if !in.Holds {
			audit.Note(ctx, fmt.Sprintf("Removed as %s of %s", in.Role, p.Mark), member.handle)
			return true, nil
		}
		audit.Note(ctx, fmt.Sprintf("Made a %s of %s", in.Role, p.Mark), member.handle)
		var holders int
		err = tx.QueryRow(ctx, `SELECT count(*) FROM members WHERE channel_id = $1 AND `+string(in.Role), p.ID).Scan(&holders)
		if err != nil {
			return false, fmt.Errorf("counting a role's holders: %w", err)
		}
		return true, checkHolders("role", in.Role, holders)
	})
	return out, err
}

// replaceHolders gives a role to the members named, and to no others.
func replaceHolders(ctx context.Context, tx pgx.Tx, p place, role wire.Role, names api.Field[[]string]) (changed bool, err error) {
	if !names.Sent {
		return false, nil
	}
	field := string(role) + "s"
	if err := checkHolders(field, role, len(names.Value)); err != nil {
		return false, err
	}
	ids := []string{}
	for _, name := range names.Value {
		member, err := findMember(ctx, tx, p, field, name)
		if err != nil {
			return false, err
		}
		ids = append(ids, member.id)
	}
	return setRole(ctx, tx, p, role, `(participant_id = ANY ($2))`, `true`, ids)
}

// setRole sets a role, which is a column of members, to the SQL value holds for the members that match a condition. $1 is the channel.
func setRole(ctx context.Context, tx pgx.Tx, p place, role wire.Role, holds, condition string, args ...any) (changed bool, err error) {
	set, err := tx.Exec(ctx, fmt.Sprintf(
		`UPDATE members SET %[1]s = %[2]s WHERE channel_id = $1 AND %[3]s AND %[1]s <> %[2]s RETURNING %[4]s`,
		role, holds, condition, tellAccountSQL("account_id", wire.EventCase, "channel_id")), append([]any{p.ID}, args...)...)
	if err != nil {
		return false, fmt.Errorf("setting a role: %w", err)
	}
	return set.RowsAffected() > 0, nil
}

func checkHolders(field string, role wire.Role, holders int) error {
	if holders > maxHolders {
		return api.Invalid(field, "A channel may name %d %ss at most.", maxHolders, role)
	}
	return nil
}

// findMember answers alike for someone outside the channel and for nobody.
func findMember(ctx context.Context, tx pgx.Tx, p place, field, name string) (member party, err error) {
	err = tx.QueryRow(ctx, `
		SELECT `+partyColumns+` FROM participants p JOIN members m ON m.participant_id = p.id AND m.channel_id = $2 WHERE `+namedSQL,
		parseAddress(name).key, p.ID).Scan(member.targets()...)
	if name = check.Bare(name); isID(name, participantPrefix) {
		name = "That member"
	}
	return member, postgres.IfMissing(err, api.Invalid(field, "%.80s is not in %s, and must join before it is named.", name, p.Mark))
}
