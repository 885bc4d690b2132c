package projects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/unicode/norm"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	maxName = 100
	// maxProjects bounds the list, which is not paged.
	maxProjects     = 500
	maxColumns      = 8
	maxClaimMinutes = 24 * 60
)

var (
	keyPattern    = regexp.MustCompile(`^[A-Z][A-Z0-9]{1,9}$`)
	columnPattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_]{0,29}$`)
	notLetters    = regexp.MustCompile(`[^A-Z]+`)
)

// listingSQL follows SELECT, and lists the projects of the account $1.
const listingSQL = `p.id, p.name, p.key, p.review_mode, m.role, p.created_at, p.columns, p.column_names, p.claim_minutes, p.repository,
		p.brief_version, b.saved_at, coalesce(b.author, ''), p.brief_unread, coalesce(n.open, 0), coalesce(n.in_review, 0)
	FROM members m JOIN projects p ON p.id = m.project_id
	LEFT JOIN briefs b ON b.project_id = p.id AND b.version = p.brief_version,
	LATERAL (SELECT sum(tickets) FILTER (WHERE status NOT IN ('done', 'cancelled')) open, sum(tickets) FILTER (WHERE status = 'in_review') in_review
		FROM tallies WHERE scope_id = p.id) n
	WHERE m.account_id = $1`

func listingTargets(l *wire.Listing) []any {
	return []any{&l.ID, &l.Name, &l.Key, &l.ReviewMode, &l.Role, &l.CreatedAt, &l.Columns, &l.ColumnNames, &l.ClaimMinutes, &l.Repository,
		&l.BriefVersion, &l.BriefUpdatedAt, &l.BriefUpdatedBy, &l.BriefUnread, &l.Open, &l.InReview}
}

func (s *Service) list(ctx context.Context, c caller, _ api.None) (out wire.ProjectList, err error) {
	out.Projects, err = Of(ctx, s.DB, c.Account)
	return out, err
}

// Of lists an account's projects, by name.
func Of(ctx context.Context, db postgres.DB, account string) ([]wire.Listing, error) {
	return postgres.Collect(ctx, db, listingTargets, `SELECT `+listingSQL+` ORDER BY lower(p.name), p.key`, account)
}

func (v *visit) show(context.Context, api.None) (wire.Listing, error) { return v.project, nil }

func checkReviewMode(mode *wire.ReviewMode) error {
	return check.OneOf("reviewMode", mode, wire.Medium, wire.Light, wire.Strict)
}

func (s *Service) create(ctx context.Context, c caller, in wire.CreateRequest) (out wire.Created, err error) {
	err = cmp.Or(check.RequiredLine("name", &in.Name, maxName), checkReviewMode(&in.ReviewMode), check.Line("clientId", &in.ClientID, maxReplayKey))
	if err != nil {
		return out, err
	}
	if in.Key = strings.ToUpper(strings.TrimSpace(in.Key)); in.Key != "" && !keyPattern.MatchString(in.Key) {
		return out, api.Invalid("key", "A key is 2 to 10 letters (A to Z) and digits, and starts with a letter, such as APP.")
	}
	var made wire.Listing
	err = postgres.Tx(ctx, s.DB, func(tx pgx.Tx) error {
		if err := roomForProject(ctx, tx, c.Account); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, `SELECT id FROM projects WHERE created_by = $1 AND client_id = $2`, c.Account, in.ClientID).Scan(&made.ID)
		if out.Unchanged = !errors.Is(err, pgx.ErrNoRows); !out.Unchanged {
			made.ID, err = s.insertProject(ctx, tx, c, in)
		}
		if err != nil {
			return err
		}
		err = tx.QueryRow(ctx, `SELECT `+listingSQL+` AND p.id = $2`, c.Account, made.ID).Scan(listingTargets(&made)...)
		return postgres.IfMissing(err, errNoProject)
	})
	if postgres.Violates(err, "projects_key") {
		return out, wire.ErrConflict.New("You already have a project with the key %s. Choose another.", in.Key).At("key")
	}
	out.Project = made.Project
	return out, err
}

func (s *Service) insertProject(ctx context.Context, tx pgx.Tx, c caller, in wire.CreateRequest) (id string, err error) {
	handle, err := s.accounts.Handle(ctx, tx, c.Account)
	if err != nil {
		return "", err
	}
	taken, err := postgres.Collect(ctx, tx, postgres.Column[string], `
		SELECT key FROM projects WHERE created_by = $1 UNION SELECT key FROM members JOIN projects ON id = project_id WHERE account_id = $1`, c.Account)
	if err != nil {
		return "", fmt.Errorf("list the keys in use: %w", err)
	}
	err = tx.QueryRow(ctx, `
		WITH p AS (INSERT INTO projects (name, key, review_mode, created_by, client_id) VALUES ($1, $2, $3, $4, nullif($7, '')) RETURNING id)
		INSERT INTO members (project_id, account_id, name, role) SELECT id, $4, $5, $6 FROM p RETURNING project_id`,
		in.Name, cmp.Or(in.Key, freeKey(in.Name, taken)), in.ReviewMode, c.Account, handle, wire.Lead, in.ClientID).Scan(&id)
	if err != nil {
		return "", fmt.Errorf("add a project: %w", err)
	}
	audit.Note(ctx, "Created a project", in.Name)
	return id, tellMembers(ctx, tx, id, wire.EventProject)
}

// roomForProject lets an account gain one project at a time, up to the limit.
func roomForProject(ctx context.Context, tx pgx.Tx, account string) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, accountTopic+account); err != nil {
		return err
	}
	return below(ctx, tx, maxProjects, "A person may be in %d projects at most.", `members WHERE account_id = $1`, account)
}

// below refuses if some rows have reached their limit.
func below(ctx context.Context, db postgres.DB, limit int, refusal, rows string, args ...any) error {
	var n int
	if err := db.QueryRow(ctx, `SELECT count(*) FROM `+rows, args...).Scan(&n); err != nil || n < limit {
		return err
	}
	return api.Errorf(http.StatusBadRequest, refusal, limit)
}

// freeKey makes a key from a name's first letters, numbered if that one is taken.
func freeKey(name string, taken []string) string {
	letters := notLetters.ReplaceAllString(strings.ToUpper(norm.NFKD.String(name)), "")
	if len(letters) < 2 {
		letters = "PRJ"
	}
	stem := letters[:min(len(letters), 3)]
	key := stem
	for n := 2; slices.Contains(taken, key); n++ {
		key = stem + strconv.Itoa(n)
	}
	return key
}

func (v *visit) configure(ctx context.Context, in wire.Settings) (out api.Edited, err error) {
	p := v.project.Project
	in.Name.Apply(&p.Name)
	in.ReviewMode.Apply(&p.ReviewMode)
	in.Columns.Apply(&p.Columns)
	in.ClaimMinutes.Apply(&p.ClaimMinutes)
	in.Repository.Apply(&p.Repository)
	err = cmp.Or(
		check.RequiredLine("name", &p.Name, maxName), checkReviewMode(&p.ReviewMode), check.Line("repository", &p.Repository, maxRepository),
		between("claimTimeoutMinutes", "A claim's timeout, in minutes,", p.ClaimMinutes, 1, maxClaimMinutes), checkColumns(&p))
	if err != nil {
		return out, err
	}
	if out, err = in.Expected.Check(wire.ErrVersionConflict, v.project.Fields(), p.Fields()); err != nil || out.Unchanged {
		return out, err
	}
	counts, err := v.tally(ctx, p.ID)
	if err != nil {
		return out, err
	}
	for _, column := range v.project.Columns {
		if counts[column] > 0 && !slices.Contains(p.Columns, column) {
			return out, wire.ErrConflict.New("The column %s still holds tickets. Move them first.", v.project.Words(column)).At("columns")
		}
	}
	// A longer timeout must not revive claims that have lapsed.
	if err := v.dropLapsed(ctx); err != nil {
		return out, err
	}
	v.note(ctx, "Changed the settings", "project "+p.Key)
	return out, v.exec(ctx, `UPDATE projects SET name = $2, review_mode = $3, columns = $4, claim_minutes = $5, repository = $6, column_names = $7 WHERE id = $1`,
		p.ID, p.Name, p.ReviewMode, p.Columns, p.ClaimMinutes, p.Repository, p.ColumnNames)
}

func checkColumns(p *wire.Project) error {
	typed, spelled := p.Columns, p.ColumnNames
	p.Columns, p.ColumnNames = []wire.Status{}, map[wire.Status]string{}
	for _, name := range typed {
		switch column := asStatus(name); {
		case column == "":
		case !columnPattern.MatchString(string(column)):
			return api.Invalid("columns", "A column's name is 1 to 30 letters, digits and spaces, which %.40q is not.", name)
		case slices.Contains(p.Statuses(), column):
			return api.Invalid("columns", "The board already has the column %s.", p.Words(column))
		case len(p.Columns) == maxColumns:
			return api.Invalid("columns", "A board takes %d added columns at most.", maxColumns)
		default:
			p.Columns = append(p.Columns, column)
			if name != column {
				p.ColumnNames[column] = strings.Join(strings.Fields(string(name)), " ")
			} else if spelled[column] != "" {
				// A program sends back the statuses that it read, which respells nothing.
				p.ColumnNames[column] = spelled[column]
			}
		}
	}
	return nil
}
