package projects

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// wordIndex finds rows by the runs of two and three characters in their words: see the SQL function index_entries.
// It names every row that holds some words, and a few that do not.
type wordIndex struct {
	step string
	// sample gives the text of the first @sampled rows of @projects, in the order of a list.
	sample string
	// Words are common if they are in so many of the sampled rows. Reading in order then fills a page before the index has answered.
	common, sampled int
	// lookUp names the rows of @projects that have all of @runs, or are too long to be indexed.
	lookUp string
}

var ticketIndex = wordIndex{
	step: "look words up in the tickets' index", common: 20, sampled: 100,
	sample: `
		SELECT folded FROM unnest(@projects::uuid[]) project,
			LATERAL (SELECT folded FROM tickets WHERE project_id = project ORDER BY position LIMIT @sampled) first
		LIMIT @sampled`,
	lookUp: `
		SELECT ticket_id FROM ticket_runs
		WHERE runs @> @runs::text[] AND runs && @projects::uuid[]::text[] OR runs && ARRAY(SELECT 'long ' || unnest(@projects))`,
}

// ledgerIndex is asked about one project.
var ledgerIndex = wordIndex{
	step: "look words up in the ledger's index", common: 8, sampled: 200,
	sample: `SELECT folded FROM ledger WHERE project_id = (@projects::uuid[])[1] ORDER BY position DESC LIMIT @sampled`,
	lookUp: `
		SELECT position FROM ledger
		WHERE index_entries(folded, project_id) COLLATE "C" @> (@runs::text[] || @projects::uuid[]::text[])
			OR index_entries(folded, project_id) COLLATE "C" && ARRAY(SELECT 'long ' || unnest(@projects))`,
}

// findCandidates asks an index which rows of some projects may hold every word of a query.
// It returns nil if the index is no help: the words are too short or too common, or it names more than most.
func findCandidates[ID any](
	ctx context.Context, db postgres.DB, index wordIndex, projectIDs []string, query string, most int,
) ([]ID, error) {
	runs := longestRuns(query)
	if len(runs) == 0 {
		return nil, nil
	}
	candidates, err := postgres.Value[[]ID](ctx, db, index.step, `
		SELECT CASE WHEN @common > (SELECT count(*) FROM (`+index.sample+`) sample WHERE has_words(folded, @patterns))
			THEN ARRAY(`+index.lookUp+` LIMIT @limit) END`,
		postgres.Args{
			"projects": projectIDs, "runs": runs, "patterns": fold.Patterns(query),
			"common": index.common, "sampled": index.sampled, "limit": most + 1,
		})
	if err != nil {
		return nil, err
	}
	if len(candidates) > most {
		return nil, nil
	}
	return candidates, nil
}

// longestRuns leaves out the runs of two characters that one of three holds. They would narrow nothing, and are the slowest to look up.
func longestRuns(query string) (runs []string) {
	for _, word := range fold.Words(query) {
		letters := []rune(word)
		if len(letters) == 2 {
			runs = append(runs, word)
		}
		for start := range len(letters) - 2 {
			runs = append(runs, string(letters[start:start+3]))
		}
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}
