package projects

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// Words are common if they are in so many of the newest entries. Reading in order then fills a page before the index has answered.
	commonEntries, sampledEntries = 8, 200
	// mostEntries is how many the index may name.
	mostEntries = 20_000
)

// narrowToCandidates asks the index which entries may hold every word of the filter's query.
// It leaves the filter as it is if the index is no help: the words are too short or too common, or one ticket's entries are fewer.
func (c *projectCall) narrowToCandidates(ctx context.Context, filter ledgerFilter) (ledgerFilter, error) {
	if filter.query == "" || filter.ticketID != "" {
		return filter, nil
	}
	positions, err := postgres.Value[[]int64](ctx, c.db, "look words up in the ledger's index", `
		SELECT CASE WHEN cardinality(wanted) > 0 AND @common > (
			SELECT count(*) FROM (SELECT folded FROM ledger WHERE project_id = @project ORDER BY position DESC LIMIT @sampled) newest
			WHERE has_words(folded, @patterns)
		) THEN ARRAY(
			SELECT position FROM ledger
			WHERE index_entries(folded, project_id) COLLATE "C" @> (wanted || @project::text)
				OR index_entries(folded, project_id) COLLATE "C" && ARRAY['long ' || @project::text]
			LIMIT @limit
		) END
		FROM (SELECT runs_of(@words) AS wanted OFFSET 0) query`,
		postgres.Args{
			"project": c.project.ID, "words": strings.Join(fold.Words(filter.query), " "), "patterns": fold.Patterns(filter.query),
			"sampled": sampledEntries, "common": commonEntries, "limit": mostEntries + 1,
		})
	if err != nil {
		return ledgerFilter{}, err
	}
	if len(positions) <= mostEntries {
		filter.candidates = positions
	}
	return filter, nil
}
