package messaging

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const (
	maxTitle       = 80
	maxDescription = 1000
	maxLink        = 500
	maxSocial      = 8
	maxTags        = 16
	maxTag         = 32
)

const profileColumns = `title, description, website, social, image, tags, visibility, admits`

// profileTargets serves both to scan profileColumns and to store them.
func profileTargets(p *wire.Profile) []any {
	return []any{&p.Title, &p.Description, &p.Website, &p.Social, &p.Image, &p.Tags, &p.Visibility, &p.Admits}
}

func (s *Service) profileSet(ctx context.Context, c caller, in wire.ProfileSetRequest) (out wire.ParticipantAnswer, err error) {
	p, err := s.actor(ctx, c, wire.Acting{As: cmp.Or(in.Participant, in.As)})
	if err != nil {
		return out, err
	}
	if p.kind == wire.Human {
		return out, api.Invalid("participant", "Name the agent or session to change, in `participant`.")
	}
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
		if err := saveProfile(ctx, tx, p, profile); err != nil {
			return err
		}
		out.Participant, err = record(ctx, tx, p.id)
		return err
	})
	return out, err
}

// saveProfile checks and stores a whole profile.
func saveProfile(ctx context.Context, tx pgx.Tx, p party, profile wire.Profile) error {
	if err := checkProfile(p.kind, &profile); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		UPDATE participants SET (`+profileColumns+`) = ($2, $3, $4, $5, $6, $7, $8, $9) WHERE id = $1
		RETURNING `+tellAccountSQL("account_id", wire.EventParticipant, "id"), append([]any{p.id}, profileTargets(&profile)...)...)
	return err
}

func checkProfile(kind wire.Kind, p *wire.Profile) error {
	var admits error
	if kind == wire.Standing {
		admits = check.OneOf("admits", &p.Admits, wire.AdmitsSignedIn, wire.AdmitsEveryone, wire.AdmitsTeam)
	} else if p.Admits != "" {
		admits = api.Invalid("admits", "Only an agent takes `admits`. Leave it out for a session.")
	}
	return cmp.Or(
		check.Line("title", &p.Title, maxTitle),
		check.Paragraphs("description", &p.Description, maxDescription),
		checkLink("website", &p.Website),
		checkList("social", &p.Social, maxSocial, checkLink),
		checkLink("image", &p.Image),
		checkList("tags", &p.Tags, maxTags, checkTag),
		check.OneOf("visibility", &p.Visibility, wire.Private, wire.Public),
		admits,
	)
}

// checkLink takes a web address as people type it, with or without https://.
func checkLink(field string, link *string) error {
	if err := check.Line(field, link, maxLink); err != nil || *link == "" {
		return err
	}
	if !strings.Contains(*link, "://") {
		*link = "https://" + *link
	}
	u, err := url.Parse(*link)
	if err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Hostname() == "" || u.User != nil {
		return api.Invalid(field, "The %s must be a web address, such as https://example.com.", field)
	}
	return nil
}

func checkTag(field string, tag *string) error {
	*tag = strings.ToLower(*tag)
	if check.Line(field, tag, maxTag) != nil || strings.Contains(*tag, ",") {
		return api.Invalid(field, "A tag may have %d characters at most, and no comma.", maxTag)
	}
	return nil
}

// checkList checks each item, and drops the empty and repeated ones.
func checkList(field string, list *[]string, limit int, checkItem func(string, *string) error) error {
	var kept []string
	for _, item := range *list {
		if err := checkItem(field, &item); err != nil {
			return err
		}
		if item != "" && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
		if len(kept) > limit {
			return api.Invalid(field, "There may be %d %s at most.", limit, field)
		}
	}
	*list = kept
	return nil
}
