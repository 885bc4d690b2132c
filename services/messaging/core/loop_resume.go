package core

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// An owner resumes and allows only their own agents, since only those spend their money.

// loopResume answers alike for a loop that has been resumed, another account's and none.
func (s *Service) loopResume(ctx context.Context, c Caller, in wire.LoopResumeRequest) (api.Effect, error) {
	id := strings.ToLower(strings.TrimSpace(in.Loop))
	if !isID(id, loopPrefix) {
		return api.Effect{}, api.Invalid("loop", "Send a loop's id, which the call loops lists.")
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (api.Effect, error) {
		if err := lockLoops(ctx, tx); err != nil {
			return api.Effect{}, err
		}
		type side struct{ Channel, Handle string }
		resumed, err := postgres.Rows[side](ctx, tx, "resume a loop", `
			UPDATE loop_sides SET paused = false WHERE account_id = @account AND loop_id = @id AND paused
			RETURNING channel_id AS channel, (SELECT handle FROM participants WHERE id = participant_id) AS handle`,
			postgres.Args{"account": c.Account, "id": id})
		if err != nil {
			return api.Effect{}, err
		}
		if len(resumed) == 0 {
			return api.Effect{Unchanged: true}, nil
		}
		var channels, handles []string
		for _, side := range resumed {
			channels, handles = append(channels, side.Channel), append(handles, side.Handle)
		}
		slices.Sort(handles)
		action := "Resumed a loop"
		if in.Allow {
			action = "Resumed a loop, and allowed it"
			if _, err := addAllowances(ctx, tx, c.Account, channels); err != nil {
				return api.Effect{}, err
			}
		}
		audit.Note(ctx, action, strings.Join(handles[:min(len(handles), 5)], ", "))
		return api.Effect{}, announceLoops(ctx, tx, channels)
	})
}

func (s *Service) loopAllow(ctx context.Context, c Caller, in wire.LoopAllowRequest) (api.Effect, error) {
	channel, err := findReadable(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return api.Effect{}, err
	}
	change, action := withdrawAllowances, "Withdrew an allowance for loops"
	if in.Allowed {
		change, action = addAllowances, "Allowed loops"
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (api.Effect, error) {
		if err := lockLoops(ctx, tx); err != nil {
			return api.Effect{}, err
		}
		changed, err := change(ctx, tx, c.Account, []string{channel.ID})
		if err != nil {
			return api.Effect{}, err
		}
		if changed == 0 {
			return api.Effect{Unchanged: true}, nil
		}
		title, err := ChannelTitle(ctx, tx, c.Account, channel.ID)
		if err != nil {
			return api.Effect{}, err
		}
		audit.Note(ctx, action, title)
		// An account that has left the channel is no longer told of it as a reader.
		err = postgres.Exec(ctx, tx, "announce an allowance", `SELECT notify_account(@account, 'loop', @channel)`,
			postgres.Args{"account": c.Account, "channel": channel.ID})
		if err != nil {
			return api.Effect{}, err
		}
		return api.Effect{}, announceLoops(ctx, tx, []string{channel.ID})
	})
}

// addAllowances also resumes the account's own in those channels. It counts the allowances that are new.
func addAllowances(ctx context.Context, tx pgx.Tx, account string, channels []string) (int, error) {
	type counts struct{ Added, Earlier int }
	allowances, err := postgres.Row[counts](ctx, tx, "allow loops", `
		WITH resumed AS (
			UPDATE loop_sides SET paused = false WHERE account_id = @account AND channel_id = ANY (@channels) AND paused
		), added AS (
			INSERT INTO loop_allowances (account_id, channel_id) SELECT @account, unnest(@channels::text[])
			ON CONFLICT DO NOTHING RETURNING 1
		)
		SELECT (SELECT count(*) FROM added) AS added, (SELECT count(*) FROM loop_allowances WHERE account_id = @account) AS earlier`,
		postgres.Args{"account": account, "channels": channels})
	if err != nil {
		return 0, err
	}
	if allowances.Added+allowances.Earlier > wire.MaxAllowances {
		return 0, api.Invalid("channel", "An account has %d allowances at most. Withdraw one first.", wire.MaxAllowances)
	}
	return allowances.Added, nil
}

func withdrawAllowances(ctx context.Context, tx pgx.Tx, account string, channels []string) (int, error) {
	return postgres.Affected(ctx, tx, "withdraw an allowance", `
		DELETE FROM loop_allowances WHERE account_id = @account AND channel_id = ANY (@channels)`,
		postgres.Args{"account": account, "channels": channels})
}
