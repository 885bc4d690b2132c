package messaging

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// publicSQL is all that is public, as one table. What is unlisted answers only to its exact name.
const publicSQL = `(
	SELECT 'standing' AS kind, p.id, p.handle, lower(p.handle) AS key, true AS listed, p.folded, '' AS about, p.id AS profile_id, ` + ownerSQL + ` AS owner, 0 AS members
	FROM participants p WHERE visibility = 'public' AND ended_at IS NULL AND kind = 'standing'
	UNION ALL
	SELECT 'account', p.id, a.handle, lower(p.handle), NOT a.unlisted, '', '', p.id, '', 0 FROM accounts a JOIN participants p ON p.account_id = a.id AND p.kind = 'human'
	UNION ALL
	SELECT 'channel', c.id, c.mark, lower(c.name) COLLATE "C", c.listed, c.folded, c.description, NULL, '', (SELECT count(*) FROM members WHERE channel_id = c.id AND NOT dormant)
	FROM channels c WHERE c.kind = 'public' AND c.owner_id IS NOT NULL
) entry`

// lookup answers anyone at all, so an unlisted account is not even confirmed to exist.
func (s *Service) lookup(ctx context.Context, c caller, in wire.LookupRequest) (out wire.PublicPage, err error) {
	notPublic := api.Errorf(http.StatusNotFound, "Nothing public has that name.")
	name := parseAddress(in.Handle)
	if name.key == "" || name.key == "#" {
		return out, notPublic
	}
	found, err := s.directory(ctx, c, wire.DirectoryRequest{Handle: in.Handle})
	i := slices.IndexFunc(found.Results, func(e wire.Entry) bool { return name.isMark() == (e.Kind == wire.ChannelEntry) })
	if i < 0 {
		return out, cmp.Or[error](err, notPublic)
	}
	if out.Entry = found.Results[i]; out.Kind != wire.AccountEntry {
		err := s.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM accounts WHERE handle = $1 AND NOT unlisted)`, out.Owner).Scan(&out.OwnerListed)
		return out, err
	}
	var account string
	if err := s.db.QueryRow(ctx, `SELECT id FROM accounts WHERE handle = $1 AND NOT unlisted`, out.Handle).Scan(&account); err != nil {
		return wire.PublicPage{}, postgres.IfMissing(err, notPublic)
	}
	out.Agents, err = postgres.Collect(ctx, s.db, func(e *wire.Entry) []any {
		return append([]any{&e.Kind, &e.ID, &e.Handle}, profileTargets(&e.Profile)...)
	}, `
		SELECT kind, id, handle, `+profileColumns+` FROM participants
		WHERE account_id = $1 AND ended_at IS NULL AND kind = 'standing' AND visibility = 'public' AND (NOT global OR owner_visibility = 'public')
		ORDER BY lower(handle) LIMIT $2`, account, postgres.MaxLimit)
	return out, err
}

func (s *Service) directory(ctx context.Context, c caller, in wire.DirectoryRequest) (out wire.DirectoryList, err error) {
	page, err := postgres.NewPage(in.Paging, "")
	err = cmp.Or(err, check.Line("query", &in.Query, fold.MaxQuery), check.OneOf("kind", &in.Kind, "", wire.AccountEntry, wire.Standing, wire.ChannelEntry))
	if err != nil {
		return out, err
	}
	exact := parseAddress(in.Handle).key
	if name, isMark := strings.CutPrefix(exact, "#"); isMark {
		exact, in.Kind = name, wire.ChannelEntry
	}
	query := fold.Text(check.Bare(in.Query))
	// An exact name has a statement of its own, whose plan can use the names' indexes.
	shown := `$2 = '' AND listed`
	if exact != "" {
		shown = `key = $2`
	}
	matching := ` FROM ` + publicSQL + ` WHERE $1 IN ('', kind) AND ` + shown + ` AND lower(handle) || ' ' || folded LIKE ALL ($3)`
	args := []any{in.Kind, exact, fold.Patterns(query)}
	type row struct {
		wire.Entry
		rank, about string
	}
	// The name itself is the best match, then a name that holds the words. A global agent comes before an account of the same name.
	rows, err := postgres.Collect(ctx, s.db, func(r *row) []any {
		return append([]any{&r.rank, &r.Kind, &r.ID, &r.Handle, &r.Owner, &r.MemberCount, &r.about}, profileTargets(&r.Profile)...)
	}, `
		SELECT rank, found.kind, found.id, found.handle, owner, members, about, `+profileColumns+` FROM (SELECT * FROM (
			SELECT *, (CASE WHEN $4 IN (key, split_part(key, '/', 2)) AND $4 <> '' THEN '0' WHEN lower(handle) LIKE ALL ($3) THEN '1' ELSE '2' END
				|| key || ' ' || (kind <> 'standing')) COLLATE "C" AS rank`+matching+`
		) ranked WHERE (rank, id) > ($5, $6) ORDER BY rank, id LIMIT $7) found
		JOIN participants p ON p.id = coalesce(profile_id, (SELECT creator_id FROM channels WHERE id = found.id))
		ORDER BY rank, found.id`, append(args, strings.TrimPrefix(query, "#"), page.After.Key, page.After.ID, page.Fetch())...)
	if err == nil {
		out.Total, err = page.OldTotal(ctx, s.db, len(rows), `SELECT count(*)`+matching, args...)
	}
	rows, out.NextCursor = postgres.Cut(page, rows, func(r row) (string, string) { return r.rank, r.ID })
	out.Results = make([]wire.Entry, len(rows))
	for i, r := range rows {
		if r.Kind != wire.Standing {
			r.Profile = wire.Profile{Description: r.about}
		}
		out.Results[i] = r.Entry
	}
	if err != nil || c.Who != api.Owner {
		return out, err
	}
	return out, s.addStandings(ctx, c.Account, out.Results)
}

// addStandings marks the channels that an account's owner has joined, or cannot.
func (s *Service) addStandings(ctx context.Context, account string, entries []wire.Entry) error {
	channels := map[string]*wire.Entry{}
	for i, e := range entries {
		if e.Kind == wire.ChannelEntry {
			channels[e.ID] = &entries[i]
		}
	}
	if len(channels) == 0 {
		return nil
	}
	standings, err := postgres.Collect(ctx, s.db, func(e *wire.Entry) []any { return []any{&e.ID, &e.Joined, &e.Removed} }, `
		SELECT c.id, `+joinedSQL+`, standing.removed FROM channels c`+standingSQL+`WHERE c.id = ANY ($2)`,
		account, slices.Collect(maps.Keys(channels)))
	if err != nil {
		return fmt.Errorf("reading how the account stands in public channels: %w", err)
	}
	for _, e := range standings {
		channels[e.ID].Joined, channels[e.ID].Removed = e.Joined, e.Removed
	}
	return nil
}
