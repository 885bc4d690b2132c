package projects

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const (
	maxName = 100
	// maxProjects bounds the list, which is not paged.
	maxProjects = 500
)

var (
	keyPattern = regexp.MustCompile(`^[A-Z][A-Z0-9]{1,9}$`)
	notLetters = regexp.MustCompile(`[^A-Z]+`)

	errNoProject = api.Errorf(http.StatusNotFound, "You are in no project with that id.")
)

const (
	listingColumns = `p.id, p.name, p.key, p.review_mode, m.role, p.created_at, p.brief_version, b.saved_at, coalesce(b.author, '')`
	projectsOfSQL  = ` FROM members m JOIN projects p ON p.id = m.project_id
		LEFT JOIN briefs b ON b.project_id = p.id AND b.version = p.brief_version WHERE m.account_id = $1`
)

func listingTargets(p *wire.Project, stamp *wire.BriefStamp) []any {
	return []any{&p.ID, &p.Name, &p.Key, &p.ReviewMode, &p.Role, &p.CreatedAt, &stamp.BriefVersion, &stamp.BriefUpdatedAt, &stamp.BriefUpdatedBy}
}

func (s *Service) list(ctx context.Context, c caller, _ api.None) (out wire.ProjectList, err error) {
	out.Projects, err = Of(ctx, s.db, c.Account)
	return out, err
}

// Of lists an account's projects, by name.
func Of(ctx context.Context, db postgres.DB, account string) ([]wire.Listing, error) {
	return postgres.Collect(ctx, db, func(l *wire.Listing) []any { return listingTargets(&l.Project, &l.BriefStamp) },
		`SELECT `+listingColumns+projectsOfSQL+` ORDER BY lower(p.name), p.key`, account)
}

func (s *Service) create(ctx context.Context, c caller, in wire.CreateRequest) (out wire.Project, err error) {
	err = cmp.Or(
		check.RequiredLine("name", &in.Name, maxName),
		check.OneOf("reviewMode", &in.ReviewMode, wire.Medium, wire.Light, wire.Strict))
	if err != nil {
		return out, err
	}
	out = wire.Project{Name: in.Name, Key: cmp.Or(strings.ToUpper(strings.TrimSpace(in.Key)), keyFor(in.Name)), ReviewMode: in.ReviewMode, Role: wire.Lead}
	if !keyPattern.MatchString(out.Key) {
		return out, api.Invalid("key", "A key is 2 to 10 letters (A to Z) and digits, and starts with a letter, such as APP.")
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			WITH p AS (
				INSERT INTO projects (name, key, review_mode, created_by) SELECT $1, $2, $3, $4
				WHERE (SELECT count(*) FROM members WHERE account_id = $4) < $7 RETURNING id, created_at
			), lead AS (
				INSERT INTO members (project_id, account_id, name, role) SELECT id, $4, $5, $6 FROM p
			)
			SELECT id, created_at FROM p`, out.Name, out.Key, out.ReviewMode, c.Account, c.Login, out.Role, maxProjects).Scan(&out.ID, &out.CreatedAt)
		if err != nil {
			return postgres.IfMissing(err, api.Errorf(http.StatusBadRequest, "A person may be in %d projects at most.", maxProjects))
		}
		return tellMembers(ctx, tx, out.ID)
	})
	if postgres.Violates(err, "projects_key") {
		err = wire.ErrConflict.New("You already have a project with the key %s. Choose another.", out.Key).At("key")
	}
	return out, err
}

// keyFor makes a key from a name's first letters.
func keyFor(name string) string {
	letters := notLetters.ReplaceAllString(strings.ToUpper(name), "")
	return letters[:min(len(letters), 3)]
}

// projectID returns the project that the request picked, which the caller may or may not be in.
func (c caller) projectID() (id pgtype.UUID, err error) {
	if c.project == "" {
		return id, api.Errorf(http.StatusBadRequest, "Pick a project with the header `%s: ID`. GET %sproject lists yours.", wire.ProjectHeader, wire.Prefix)
	}
	if id.Scan(c.project) != nil {
		return id, errNoProject
	}
	return id, nil
}
