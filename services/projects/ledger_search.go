package projects

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Words are common if they are in commonEntries of the newest sampledEntries. Reading in order then fills a page before the index answers.
const sampledEntries, commonEntries = 200, 8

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
			"sampled": sampledEntries, "common": commonEntries, "limit": manyCandidates + 1,
		})
	if err != nil {
		return ledgerFilter{}, err
	}
	if len(positions) <= manyCandidates {
		filter.candidates = positions
	}
	return filter, nil
}
