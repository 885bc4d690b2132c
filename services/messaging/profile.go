package messaging

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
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
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		if out, err = editProfile(ctx, tx, p.id, in); err != nil {
			return err
		}
		if out.Unchanged {
			return errUnchanged
		}
		return nil
	})
	if err != nil && !errors.Is(err, errUnchanged) {
		return out, err
	}
	if !c.signedIn() {
		out.Participant = withoutKeys(out.Participant)
		// A version would confirm a guess at what its holder is not shown.
		delete(out.Versions, "team")
	}
	return out, nil
}

// errUnchanged undoes a transaction that rewrote what was there, and with it the events.
var errUnchanged = errors.New("nothing changed")

// editProfile compares what is stored before and after it writes, so that versions are of fields as they were tidied.
func editProfile(ctx context.Context, tx pgx.Tx, id string, in wire.ProfileSetRequest) (out wire.ParticipantAnswer, err error) {
	var p party
	err = tx.QueryRow(ctx, `SELECT `+partyColumns+` FROM participants p WHERE id = $1 FOR NO KEY UPDATE`, id).Scan(p.targets()...)
	if err != nil {
		return out, fmt.Errorf("locking a participant: %w", err)
	}
	if err := p.mustBeLive("participant"); err != nil {
		return out, err
	}
	before, err := record(ctx, tx, id)
	if err != nil {
		return out, fmt.Errorf("reading a profile: %w", err)
	}
	profile := before.Profile
	in.Apply(&profile)
	if err := saveProfile(ctx, tx, p, profile); err != nil {
		return out, err
	}
	if in.Name.Sent {
		if err := rename(ctx, tx, p, in.Name.Value); err != nil {
			return out, err
		}
	}
	if in.Team.Sent {
		if err := setTeam(ctx, tx, p, in.Team.Value); err != nil {
			return out, err
		}
	}
	if out.Participant, err = record(ctx, tx, id); err != nil {
		return out, fmt.Errorf("reading the saved profile: %w", err)
	}
	if out.Edited, err = in.Expected.Check(wire.ErrStale, before.Fields(), out.Participant.Fields()); err != nil || out.Unchanged {
		return out, err
	}
	action := "Changed a profile"
	if now := out.Participant.Visibility; now != before.Visibility {
		action += ", making it " + string(now)
	}
	audit.Note(ctx, action, p.handle)
	return out, nil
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
