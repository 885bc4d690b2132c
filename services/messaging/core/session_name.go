package core

import (
	"cmp"
	"context"
	"regexp"
	"slices"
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

// reservedNames lists those of ended sessions that a message may still be meant for, and that must not reach a new one: a session that
// has only just ended, or one that has been in a conversation and can be resumed.
func reservedNames(ctx context.Context, db postgres.DB, owner Participant) ([]string, error) {
	return postgres.Values[string](ctx, db, "list the names of ended sessions", `
		SELECT lower(p.name) FROM participants p
		WHERE p.account_id = @account AND p.kind = 'session' AND p.ended_at > now() - interval '8 days' AND (
			p.ended_at > now() - interval '1 hour'
			OR p.resumable AND EXISTS (
				SELECT FROM members m JOIN channels c ON c.id = m.channel_id
				WHERE m.participant_id = p.id AND c.kind = 'direct' OFFSET 0))`,
		postgres.Args{"account": owner.Account})
}

// freeSessionName returns the first name for a repository's branch that is neither taken nor reserved.
func freeSessionName(ctx context.Context, db postgres.DB, owner Participant, repository, branch string) (string, error) {
	reserved, err := reservedNames(ctx, db, owner)
	if err != nil {
		return "", err
	}
	for first := 1; ; first += namesAtOnce {
		names := make([]string, namesAtOnce)
		for i := range names {
			names[i] = sessionName(repository, branch, first+i)
		}
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(reserved, name) })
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
