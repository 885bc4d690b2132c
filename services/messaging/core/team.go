package core

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// An agent's team is the accounts in one of its owner's private channels. They can attach to it, and while it is shared they see it.

var errNotATeam = api.Invalid("team", "An agent's team is a private channel that its account owns, written account/#name.")

// setTeam names an agent's team, or with "" none. Naming another shares the agent, and naming the same again changes nothing.
func setTeam(ctx context.Context, tx pgx.Tx, agent Participant, name string) error {
	team, err := findTeam(ctx, tx, agent, name)
	if err != nil {
		return err
	}
	if team == agent.Team {
		return nil
	}
	err = postgres.Exec(ctx, tx, "set an agent's team", `
		UPDATE participants SET team_id = nullif(@team, ''), shared = @team <> '' WHERE id = @id`,
		postgres.Args{"id": agent.ID, "team": team})
	if err != nil {
		return err
	}
	return detachOutsiders(ctx, tx, nil, agent.ID)
}

// setShared says whether the team that an agent has by now sees it.
func setShared(ctx context.Context, tx pgx.Tx, agent Participant, shared bool) error {
	set, err := postgres.Affected(ctx, tx, "set whether an agent is shared", `
		UPDATE participants SET shared = @shared WHERE id = @id AND team_id IS NOT NULL`,
		postgres.Args{"id": agent.ID, "shared": shared})
	if err != nil {
		return err
	}
	if shared && set == 0 {
		return api.Invalid("team", "%s has no team to share it with. Name one in `team`.", agent.Handle)
	}
	return nil
}

// findTeam returns the id of a channel that may be the agent's team, or "" for no name.
func findTeam(ctx context.Context, db postgres.DB, agent Participant, name string) (string, error) {
	if strings.TrimSpace(name) == "" {
		return "", nil
	}
	team, err := FindChannel(ctx, db, agent, name)
	if wire.ErrChannelNotFound.Is(err) {
		return "", errNotATeam
	}
	if err != nil {
		return "", err
	}
	if agent.Kind != wire.Standing || team.Kind != wire.PrivateChannel || team.Owner != agent.Account {
		return "", errNotATeam
	}
	return team.ID, nil
}

// opensToTeam reports whether an edit lets more accounts read what an agent has been told.
func opensToTeam(ctx context.Context, db postgres.DB, agent Participant, in wire.ProfileSetRequest) (bool, error) {
	if !in.Team.Sent {
		return agent.Team != "" && in.Shared.Value, nil
	}
	team, err := findTeam(ctx, db, agent, in.Team.Value)
	if err != nil {
		return false, err
	}
	return team != "" && (team != agent.Team || in.Shared.Value), nil
}

// notifyTeams tells those who see an agent of its direct messages in a batch.
func notifyTeams(ctx context.Context, tx pgx.Tx, batch []queuedMessage) error {
	var sides, channels []string
	for _, m := range batch {
		if m.Recipient != "" {
			sides = append(sides, m.Sender, m.Recipient)
			channels = append(channels, m.Channel, m.Channel)
		}
	}
	return postgres.Exec(ctx, tx, "tell teams of their agents' messages", `
		SELECT notify_team(side, 'message', channel)
		FROM (SELECT DISTINCT * FROM unnest(@sides::text[], @channels::text[]) m (side, channel)) m
		WHERE (SELECT shared FROM participants WHERE id = side)`,
		postgres.Args{"sides": sides, "channels": channels})
}
