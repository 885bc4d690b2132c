package projects

import (
	"cmp"
	"context"
	"net/http"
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

// maxProjects bounds the list, which is not paged.
const maxProjects = 500

var (
	keyPattern = lazyRegexp(`^[A-Z][A-Z0-9]{1,9}$`)
	notLetters = lazyRegexp(`[^A-Z]+`)
)

// projectRow is a row of the view project_listings.
type projectRow struct {
	wire.Listing
	AccountID  string
	BriefBlank bool
}

// findProject finds one that the account is in.
func findProject(ctx context.Context, db postgres.DB, account, id string) (projectRow, error) {
	project, err := postgres.Row[projectRow](ctx, db, "find a project", `
		SELECT * FROM project_listings WHERE account_id = @account AND id = @id`,
		postgres.Args{"account": account, "id": asID(id)})
	return project, postgres.IfMissing(err, errNoProject)
}

// ListActive lists an account's projects that are not archived, by name.
func ListActive(ctx context.Context, db postgres.DB, account string) ([]wire.Listing, error) {
	list, err := listProjectsOf(ctx, db, account)
	return list.Projects, err
}

func listProjectsOf(ctx context.Context, db postgres.DB, account string) (wire.ProjectList, error) {
	rows, err := postgres.Rows[projectRow](ctx, db, "list an account's projects", `
		SELECT * FROM project_listings WHERE account_id = @account ORDER BY lower(name), key`,
		postgres.Args{"account": account})
	if err != nil {
		return wire.ProjectList{}, err
	}
	list := wire.ProjectList{Projects: []wire.Listing{}}
	for _, row := range rows {
		if row.Archived {
			list.Archived = append(list.Archived, row.Listing)
		} else {
			list.Projects = append(list.Projects, row.Listing)
		}
	}
	return list, nil
}

func (s *Service) listProjects(ctx context.Context, c caller, _ api.None) (wire.ProjectList, error) {
	return listProjectsOf(ctx, s.DB, c.Account)
}

func (c *projectCall) getProject(context.Context, api.None) (wire.Listing, error) {
	return c.project, nil
}

func checkCreateRequest(in *wire.CreateRequest) error {
	if err := check.RequiredLine("name", &in.Name, wire.MaxName); err != nil {
		return err
	}
	if err := checkReviewMode(&in.ReviewMode); err != nil {
		return err
	}
	if err := check.Line("clientId", &in.ClientID, wire.MaxReplayKey); err != nil {
		return err
	}
	in.Key = strings.ToUpper(strings.TrimSpace(in.Key))
	if in.Key != "" && !keyPattern().MatchString(in.Key) {
		return api.Invalid("key", "A key is 2 to 10 letters (A to Z) and digits, and starts with a letter, such as APP.")
	}
	return nil
}

// createProject creates one with the caller as its lead. A repeat gets the same one.
func (s *Service) createProject(ctx context.Context, c caller, in wire.CreateRequest) (wire.Created, error) {
	if err := checkCreateRequest(&in); err != nil {
		return wire.Created{}, err
	}
	out, err := postgres.InTx(ctx, s.DB, func(tx pgx.Tx) (wire.Created, error) {
		if err := checkProjectLimit(ctx, tx, c.Account); err != nil {
			return wire.Created{}, err
		}
		id, err := postgres.Value[string](ctx, tx, "look for the same project", `
			SELECT id FROM projects WHERE created_by = @account AND client_id = @client_id`,
			postgres.Args{"account": c.Account, "client_id": in.ClientID})
		isNew := postgres.Missing(err)
		if isNew {
			id, err = s.insertProject(ctx, tx, c.Account, in)
		}
		if err != nil {
			return wire.Created{}, err
		}
		project, err := findProject(ctx, tx, c.Account, id)
		if err != nil {
			return wire.Created{}, err
		}
		return wire.Created{Effect: api.Effect{Unchanged: !isNew}, Project: project.Project}, nil
	})
	if postgres.Violates(err, "projects_key") {
		return wire.Created{}, wire.ErrConflict.New("You already have a project with the key %s. Choose another.", in.Key).At("key")
	}
	return out, err
}

// insertProject returns the new project's id.
func (s *Service) insertProject(ctx context.Context, tx pgx.Tx, account string, in wire.CreateRequest) (string, error) {
	handle, err := s.accounts.Handle(ctx, tx, account)
	if err != nil {
		return "", err
	}
	takenKeys, err := postgres.Values[string](ctx, tx, "list the keys in use", `
		SELECT key FROM projects WHERE created_by = @account
		UNION SELECT key FROM members JOIN projects ON id = project_id WHERE account_id = @account`,
		postgres.Args{"account": account})
	if err != nil {
		return "", err
	}
	id, err := postgres.Value[string](ctx, tx, "create a project", `
		WITH created AS (
			INSERT INTO projects (name, key, review_mode, created_by, client_id)
			VALUES (@name, @key, @review_mode, @account, nullif(@client_id, ''))
			RETURNING id
		)
		INSERT INTO members (project_id, account_id, name, role) SELECT id, @account, @handle, @role FROM created
		RETURNING project_id`,
		postgres.Args{
			"name": in.Name, "key": cmp.Or(in.Key, freeKey(in.Name, takenKeys)), "review_mode": in.ReviewMode, "client_id": in.ClientID,
			"account": account, "handle": handle, "role": wire.Lead,
		})
	if err != nil {
		return "", err
	}
	if err := publishRoster(ctx, tx, s.setRoster, id); err != nil {
		return "", err
	}
	audit.Note(ctx, "Created a project", in.Name)
	return id, announceToMembers(ctx, tx, id, wire.EventProject)
}

// checkProjectLimit lets an account gain one project at a time, up to the limit. Its lock lasts as long as the transaction.
func checkProjectLimit(ctx context.Context, tx pgx.Tx, account string) error {
	err := postgres.Exec(ctx, tx, "lock an account's projects", `SELECT pg_advisory_xact_lock(hashtextextended(@name, 0))`,
		postgres.Args{"name": accountTopic + account})
	if err != nil {
		return err
	}
	projects, err := postgres.Value[int](ctx, tx, "count an account's projects", `SELECT count(*) FROM members WHERE account_id = @account`,
		postgres.Args{"account": account})
	if err != nil {
		return err
	}
	if projects >= maxProjects {
		return api.Errorf(http.StatusBadRequest, "A person may be in %d projects at most.", maxProjects)
	}
	return nil
}

// freeKey derives a key from a name's first letters, numbered if that one is taken.
func freeKey(name string, taken []string) string {
	letters := notLetters().ReplaceAllString(strings.ToUpper(norm.NFKD.String(name)), "")
	if len(letters) < 2 {
		letters = "PRJ"
	}
	prefix := letters[:min(len(letters), 3)]
	key := prefix
	for i := 2; slices.Contains(taken, key); i++ {
		key = prefix + strconv.Itoa(i)
	}
	return key
}
