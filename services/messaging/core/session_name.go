package core

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// leastRepository is how much of a name the repository keeps, however long the branch is.
	leastRepository = 13
	namesAtOnce     = 32
)

var notInName = regexp.MustCompile(`[^a-z0-9_]+`)

// sessionName names the nth session on a repository's branch: shop-main, then shop-main-2. Any text gives a valid name.
func sessionName(repository, branch string, nth int) string {
	suffix := ""
	if nth > 1 {
		suffix = "-" + strconv.Itoa(nth)
	}
	room := wire.MaxName - len(suffix)
	if slug(branch) == "" {
		return cmp.Or(shorten(repository, room), "session") + suffix
	}
	room -= len("-")
	first := cmp.Or(shorten(repository, leastRepository), "session")
	second := shorten(branch, room-len(first))
	// The repository may have what the branch left.
	first = cmp.Or(shorten(repository, room-len(second)), first)
	return first + "-" + second + suffix
}

// shorten fits a path such as feature/pay-12-refunds into so many characters. What tells it from others is the start of its last part.
func shorten(path string, limit int) string {
	name := slug(path)
	for len(name) > limit {
		_, path, _ = strings.Cut(path, "/")
		rest := slug(path)
		if rest == "" {
			return cutAtWord(name, limit)
		}
		name = rest
	}
	return name
}

// cutAtWord cuts a longer slug. It keeps to whole words unless that would lose half of what fits.
func cutAtWord(name string, limit int) string {
	if end := strings.LastIndex(name[:limit+1], "-"); end > limit/2 {
		return name[:end]
	}
	return name[:limit]
}

// slug keeps what a name may hold, in lower case and without accents, with one hyphen for each run of anything else.
func slug(text string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	return strings.Trim(notInName.ReplaceAllString(unaccented, "-"), "-")
}

// freeSessionName returns the first name for a repository's branch that none of the owner's participants has.
func freeSessionName(ctx context.Context, db postgres.DB, owner Participant, repository, branch string) (string, error) {
	for first := 1; ; first += namesAtOnce {
		names := make([]string, namesAtOnce)
		for i := range names {
			names[i] = sessionName(repository, branch, first+i)
		}
		name, err := firstFreeName(ctx, db, owner, names)
		if !postgres.Missing(err) {
			return name, err
		}
	}
}

// firstFreeName's error is postgres.Missing if all are taken.
func firstFreeName(ctx context.Context, db postgres.DB, owner Participant, names []string) (string, error) {
	return postgres.Value[string](ctx, db, "find a free name", `
		SELECT wanted.name FROM unnest(@names::text[]) WITH ORDINALITY wanted (name, place)
		WHERE NOT EXISTS (SELECT FROM participants WHERE lower(path) = lower(@account || '/' || wanted.name) AND ended_at IS NULL OFFSET 0)
		ORDER BY place LIMIT 1`,
		postgres.Args{"account": owner.Path, "names": names})
}
