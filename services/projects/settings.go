package projects

import (
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	maxColumns      = 8
	maxClaimMinutes = 24 * 60
)

var columnPattern = lazyRegexp(`^[\pL\pN][\pL\pM\pN_]{0,29}$`)

func (c *projectCall) editSettings(ctx context.Context, in wire.Settings) (api.Edited, error) {
	project := c.project.Project
	in.Name.Apply(&project.Name)
	in.ReviewMode.Apply(&project.ReviewMode)
	in.Columns.Apply(&project.Columns)
	in.ClaimMinutes.Apply(&project.ClaimMinutes)
	in.Repository.Apply(&project.Repository)
	in.RequireConsent.Apply(&project.RequireConsent)
	if err := checkSettings(&project); err != nil {
		return api.Edited{}, err
	}
	edited, err := in.Expected.Check(wire.ErrVersionConflict, c.project.Fields(), project.Fields())
	if err != nil {
		return api.Edited{}, err
	}
	if edited.Unchanged {
		return edited, nil
	}
	if err := c.checkDroppedColumnsEmpty(ctx, project.Columns); err != nil {
		return api.Edited{}, err
	}
	// A longer timeout must not revive claims that have lapsed.
	if err := c.dropLapsedClaims(ctx); err != nil {
		return api.Edited{}, err
	}
	if !project.RequireConsent {
		if err := c.dropConsentRequests(ctx); err != nil {
			return api.Edited{}, err
		}
	}
	c.audit(ctx, "Changed the settings", "project "+project.Key)
	return edited, postgres.Exec(ctx, c.db, "save the settings", `
		UPDATE projects SET name = @name, review_mode = @review_mode, columns = @columns, column_names = @column_names,
			claim_minutes = @claim_minutes, repository = @repository, require_consent = @require_consent
		WHERE id = @id`,
		postgres.Args{
			"id": project.ID, "name": project.Name, "review_mode": project.ReviewMode, "columns": project.Columns,
			"column_names": project.ColumnNames, "claim_minutes": project.ClaimMinutes, "repository": project.Repository,
			"require_consent": project.RequireConsent,
		})
}

func (c *projectCall) checkDroppedColumnsEmpty(ctx context.Context, kept []wire.Status) error {
	counts, err := c.ticketCounts(ctx, c.project.ID)
	if err != nil {
		return err
	}
	for _, column := range c.project.Columns {
		if counts[column] > 0 && !slices.Contains(kept, column) {
			return wire.ErrConflict.New("The column %s still holds tickets. Move them first.", c.project.Words(column)).At("columns")
		}
	}
	return nil
}

func checkSettings(project *wire.Project) error {
	if err := check.RequiredLine("name", &project.Name, wire.MaxName); err != nil {
		return err
	}
	if err := checkReviewMode(&project.ReviewMode); err != nil {
		return err
	}
	if err := check.Line("repository", &project.Repository, maxRepository); err != nil {
		return err
	}
	if err := checkRange("claimTimeoutMinutes", "A claim's timeout, in minutes,", project.ClaimMinutes, 1, maxClaimMinutes); err != nil {
		return err
	}
	return checkColumns(project)
}

func checkReviewMode(mode *wire.ReviewMode) error {
	return check.OneOf("reviewMode", mode, wire.Medium, wire.Light, wire.Strict)
}

// checkColumns turns the added columns, as they were typed, into statuses and their spellings.
func checkColumns(project *wire.Project) error {
	typedColumns, oldSpellings := project.Columns, project.ColumnNames
	project.Columns, project.ColumnNames = []wire.Status{}, map[wire.Status]string{}
	for _, typed := range typedColumns {
		column := snakeCase(typed)
		switch {
		case column == "":
			continue
		case !columnPattern().MatchString(string(column)):
			return api.Invalid("columns", "A column's name is 1 to 30 letters, digits and spaces, which %.40q is not.", typed)
		case slices.Contains(project.Statuses(), column):
			return api.Invalid("columns", "The board already has the column %s.", project.Words(column))
		case len(project.Columns) == maxColumns:
			return api.Invalid("columns", "A board takes %d added columns at most.", maxColumns)
		}
		project.Columns = append(project.Columns, column)
		if typed != column {
			project.ColumnNames[column] = strings.Join(strings.Fields(string(typed)), " ")
		} else if oldSpellings[column] != "" {
			// A program sends back the statuses that it read, which respells nothing.
			project.ColumnNames[column] = oldSpellings[column]
		}
	}
	return nil
}
