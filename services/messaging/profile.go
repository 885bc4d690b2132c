package messaging

import (
	"context"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/fold"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const profileColumns = `title, description, website, social, image, tags, visibility, owner_visibility, admits, one_way, capacity, queue, global`

// profileTargets serves both to scan profileColumns and to store them.
func profileTargets(p *wire.Profile) []any {
	return []any{
		&p.Title, &p.Description, &p.Website, (*[]string)(&p.Social), &p.Image, &p.Tags,
		&p.Visibility, &p.OwnerVisibility, &p.Admits, &p.OneWay, &p.Capacity, &p.Queue, &p.Global,
	}
}

func (s *Service) profileSet(ctx context.Context, c caller, in wire.ProfileSetRequest) (out wire.ParticipantAnswer, err error) {
	p, err := s.subject(ctx, c, in.Participant, in.As)
	switch {
	case err != nil:
		return out, err
	case p.listener.number != 0 && p.listener.holder != p.account:
		return out, api.Errorf(http.StatusForbidden, "Only the account that owns %s changes its profile.", p.handle)
	case c.Who != api.Owner && (in.Global.Sent || in.Team.Sent || in.OwnerVisibility.Sent):
		return out, api.Errorf(http.StatusForbidden, "Only the owner changes `global`, `team` and `owner_visibility`, in the dashboard.")
	}
	action := "Changed a profile"
	if in.Visibility.Value != "" {
		action += ", making it " + string(in.Visibility.Value)
	}
	audit.Note(ctx, action, p.handle)
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		var profile wire.Profile
		err := tx.QueryRow(ctx, `SELECT `+profileColumns+` FROM participants WHERE id = $1 FOR NO KEY UPDATE`, p.id).Scan(profileTargets(&profile)...)
		if err != nil {
			return err
		}
		in.Title.Apply(&profile.Title)
		in.Description.Apply(&profile.Description)
		in.Website.Apply(&profile.Website)
		in.Social.Apply(&profile.Social)
		in.Image.Apply(&profile.Image)
		in.Tags.Apply(&profile.Tags)
		in.Visibility.Apply(&profile.Visibility)
		in.Admits.Apply(&profile.Admits)
		in.OwnerVisibility.Apply(&profile.OwnerVisibility)
		in.OneWay.Apply(&profile.OneWay)
		in.Capacity.Apply(&profile.Capacity)
		in.Queue.Apply(&profile.Queue)
		in.Global.Apply(&profile.Global)
		if err = saveProfile(ctx, tx, p, profile); err == nil && in.Name.Sent {
			err = rename(ctx, tx, p, in.Name.Value)
		}
		if err == nil && in.Team.Sent {
			err = setTeam(ctx, tx, p, in.Team.Value)
		}
		if err == nil {
			out.Participant, err = record(ctx, tx, p.id)
		}
		return err
	})
	if !c.signedIn() {
		out.Participant = withoutKeys(out.Participant)
	}
	return out, err
}

// saveProfile checks and stores a whole profile.
func saveProfile(ctx context.Context, tx pgx.Tx, p party, profile wire.Profile) error {
	if err := checkProfile(p.kind, &profile); err != nil {
		return err
	}
	if profile.Global {
		_, name, _ := strings.Cut(p.path, "/")
		if err := claimName(ctx, tx, p.account, "global", name); err != nil {
			return err
		}
	}
	words := fold.Text(strings.Join(append([]string{profile.Title, profile.Description}, profile.Tags...), " "))
	var answers bool
	err := tx.QueryRow(ctx, `
		UPDATE participants SET (folded, `+profileColumns+`) = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) WHERE id = $1
		RETURNING answers, `+tellAccountSQL("account_id", wire.EventParticipant, "id"), append([]any{p.id, words}, profileTargets(&profile)...)...).Scan(&answers, nil)
	if answers && profile.OneWay != "" {
		return api.Invalid("one_way", "%s answers for its account, so it cannot be one-way. Name another with `answered_by` first.", p.handle)
	}
	if err != nil || p.handle == p.path {
		return err
	}
	return releaseNames(ctx, tx, p.account)
}

// setTeam names the private channel whose accounts may attach to an agent, or with "" none.
func setTeam(ctx context.Context, tx pgx.Tx, agent party, name string) error {
	var team place
	if strings.TrimSpace(name) != "" {
		var err error
		if team, err = findPlace(ctx, tx, agent, name); err != nil && !wire.ErrChannelNotFound.Is(err) {
			return err
		}
		if err != nil || agent.kind != wire.Standing || team.Kind != wire.PrivateChannel || team.owner != agent.account {
			return api.Invalid("team", "An agent's team is a private channel that its account owns, written account/#name.")
		}
	}
	if team.ID == agent.team {
		return nil
	}
	if _, err := tx.Exec(ctx, `UPDATE participants SET team_id = nullif($2, '') WHERE id = $1`, agent.id, team.ID); err != nil {
		return err
	}
	return detachOutsiders(ctx, tx, `p.id = $1`, agent.id)
}
