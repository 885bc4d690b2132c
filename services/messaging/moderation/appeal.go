package moderation

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *service) appeal(ctx context.Context, c core.Caller, in wire.AppealRequest) (wire.Appealed, error) {
	channelID, err := postgres.Value[string](ctx, s.db, "find an account's removal", `
		SELECT channel_id FROM removals WHERE id = @id AND account_id = @account`,
		postgres.Args{"id": in.Removal, "account": c.Account})
	if err != nil {
		return wire.Appealed{}, postgres.IfMissing(err, errNoRemoval)
	}
	if err := check.Paragraphs("text", &in.Text, wire.MaxAppeal); err != nil {
		return wire.Appealed{}, err
	}
	if in.Text == "" {
		return wire.Appealed{}, api.Invalid("text", "Say why the removal should be lifted.")
	}
	request := wire.ChannelRequest{Channel: channelID}
	return core.WithChannelLocked(ctx, s.core, c, request, func(tx pgx.Tx, channel core.Channel) (wire.Appealed, error) {
		removal, err := describeRemoval(ctx, tx, forTheRemoved, in.Removal)
		if err != nil {
			return wire.Appealed{}, err
		}
		switch {
		case removal.Appeal != nil && removal.Appeal.Outcome == "" && removal.Appeal.Text == in.Text:
			return wire.Appealed{Removal: removal, Effect: api.Effect{Unchanged: true}}, nil
		case removal.Appeal != nil:
			return wire.Appealed{}, wire.ErrAlreadyDone.New("You have appealed against this removal already, and each has one appeal.")
		case removal.State != wire.RemovalCurrent:
			return wire.Appealed{}, wire.ErrStale.New("This removal is no longer in force, so there is nothing to appeal against.")
		}
		audit.Note(ctx, "Appealed against a removal", channel.Mark)
		return openAppeal(ctx, tx, c.Account, removal, in.Text)
	})
}

func openAppeal(ctx context.Context, tx pgx.Tx, account string, removal wire.Removal, text string) (wire.Appealed, error) {
	// Its sender is whom the removal named, since the owner in person may be a secret.
	err := postgres.Exec(ctx, tx, "open an appeal's case", `
		INSERT INTO cases (id, channel_id, removal_id, appeal, sender_id, sender_account, hidden)
		SELECT @id, channel_id, id, @text, participant_id, account_id, true FROM removals WHERE id = @removal`,
		postgres.Args{"id": secret.NewID(casePrefix), "removal": removal.ID, "text": text})
	if err != nil {
		return wire.Appealed{}, err
	}
	if err := notifyOfAct(ctx, tx, removal.Channel, account); err != nil {
		return wire.Appealed{}, err
	}
	appealed, err := describeRemoval(ctx, tx, forTheRemoved, removal.ID)
	if err != nil {
		return wire.Appealed{}, err
	}
	return wire.Appealed{Removal: appealed}, nil
}
