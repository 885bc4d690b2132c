package core

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// screenedAtOnce is about how many messages one statement looks through.
const screenedAtOnce = 5000

// messageRun is some of one channel's messages, by their numbers.
type messageRun struct {
	Channel string `json:"channel"`
	After   int64  `json:"after"`
	Through int64  `json:"through"`
}

// screenHistory refuses to open an agent to a team while a message that it can read holds a live credential.
// Within one account those are delivered, and a team would read them in the dashboard or by attaching.
func (s *Service) screenHistory(ctx context.Context, agent Participant) error {
	runs, err := postgres.Rows[messageRun](ctx, s.db, "list what an agent can read", `
		SELECT c.id AS channel, after, least(after + @size, c.last_seq) AS through
		FROM members m, LATERAL (SELECT id, kind, last_seq FROM channels WHERE id = m.channel_id OFFSET 0) c,
			generate_series(0, c.last_seq - 1, @size::bigint) after
		WHERE m.participant_id = @agent AND NOT m.deleted AND c.kind <> 'public'`,
		postgres.Args{"agent": agent.ID, "size": screenedAtOnce})
	if err != nil {
		return err
	}
	for len(runs) > 0 {
		taken := 0
		for messages := int64(0); taken < len(runs) && messages < screenedAtOnce; taken++ {
			messages += runs[taken].Through - runs[taken].After
		}
		if err := s.screenRuns(ctx, agent, runs[:taken]); err != nil {
			return err
		}
		runs = runs[taken:]
	}
	return nil
}

func (s *Service) screenRuns(ctx context.Context, agent Participant, runs []messageRun) error {
	type suspects struct {
		Channel string
		Words   []string
	}
	found, err := postgres.Rows[suspects](ctx, s.db, "look for credentials in earlier messages", `
		SELECT run.channel, array_agg(DISTINCT 'mdk_' || left(rest, 60)) AS words
		FROM json_to_recordset(@runs) AS run (channel text, after bigint, through bigint), LATERAL (
			SELECT string_to_table(said, 'mdk_') AS rest
			FROM shown_messages, LATERAL (SELECT lower(concat(text, ' ', choices) COLLATE "C") AS said) folded
			WHERE channel_id = run.channel AND seq > run.after AND seq <= run.through AND strpos(said, 'mdk_') > 0
		) m
		WHERE length(rest) > 40 GROUP BY 1`,
		postgres.Args{"runs": runs})
	if err != nil {
		return err
	}
	for _, in := range found {
		live, err := s.findLiveCredentials(ctx, leaks.OwnHashes(in.Words...))
		if err != nil {
			return err
		}
		if len(live) > 0 {
			return refuseToShare(ctx, s.db, agent, in.Channel, live[0])
		}
	}
	return nil
}

func refuseToShare(ctx context.Context, db postgres.DB, agent Participant, channel string, live leaks.Credential) error {
	where, err := ChannelTitle(ctx, db, agent.Account, channel)
	if err != nil {
		return err
	}
	which := "Another account's credential"
	if live.Account == agent.Account {
		which = leaks.Mask(live.Title)
	}
	return wire.ErrSecretRefused.New("%s still works, and is in a message that the team would read (%s). Nothing was saved. "+
		"Rotate or end it, or erase that message, and then share %s.", which, where, agent.Handle).At("team")
}
