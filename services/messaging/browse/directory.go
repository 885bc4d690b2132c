package browse

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

var errNotPublic = api.Errorf(http.StatusNotFound, "Nothing public has that name.")

// lookup answers anyone at all, so an unlisted account is not even confirmed to exist.
func (s *service) lookup(ctx context.Context, c core.Caller, in wire.LookupRequest) (wire.PublicPage, error) {
	key := core.NameKey(in.Handle)
	if key == "" || key == "#" {
		return wire.PublicPage{}, errNotPublic
	}
	found, err := s.directory(ctx, c, wire.DirectoryRequest{Handle: in.Handle})
	if err != nil {
		return wire.PublicPage{}, err
	}
	i := slices.IndexFunc(found.Results, func(e wire.Entry) bool { return core.IsMark(key) == (e.Kind == wire.ChannelEntry) })
	if i < 0 {
		return wire.PublicPage{}, errNotPublic
	}
	entry := found.Results[i]
	if entry.Kind == wire.AccountEntry {
		return accountPage(ctx, s.db, entry)
	}
	_, err = findListedAccount(ctx, s.db, entry.Owner)
	if err != nil && !postgres.Missing(err) {
		return wire.PublicPage{}, err
	}
	return wire.PublicPage{Entry: entry, OwnerListed: !postgres.Missing(err)}, nil
}

func findListedAccount(ctx context.Context, db postgres.DB, handle string) (id string, err error) {
	return postgres.Value[string](ctx, db, "find a listed account", `
		SELECT id FROM accounts WHERE handle = @handle AND NOT unlisted`,
		postgres.Args{"handle": handle})
}

func accountPage(ctx context.Context, db postgres.DB, entry wire.Entry) (wire.PublicPage, error) {
	account, err := findListedAccount(ctx, db, entry.Handle)
	if err != nil {
		return wire.PublicPage{}, postgres.IfMissing(err, errNotPublic)
	}
	agents, err := postgres.Rows[wire.Entry](ctx, db, "list an account's public agents", `
		SELECT kind, id, handle, title, description, website, social, image, tags,
			visibility, owner_visibility, admits, one_way, capacity, queue, global
		FROM participants p
		WHERE account_id = @account AND ended_at IS NULL AND kind = 'standing' AND visibility = 'public' AND NOT has_private_owner(p)
		ORDER BY lower(handle) LIMIT @limit`,
		postgres.Args{"account": account, "limit": postgres.MaxLimit})
	if err != nil {
		return wire.PublicPage{}, err
	}
	return wire.PublicPage{Entry: entry, Agents: agents}, nil
}

// rankedEntry is an entry's kind, id and handle, with its place among the results.
type rankedEntry struct {
	wire.Entry
	Rank string
}

// directory searches all that is public. What is unlisted answers only to its exact name.
func (s *service) directory(ctx context.Context, c core.Caller, in wire.DirectoryRequest) (wire.DirectoryList, error) {
	page, err := postgres.NewPage(in.Paging, "")
	if err != nil {
		return wire.DirectoryList{}, err
	}
	if err := check.Line("query", &in.Query, fold.MaxQuery); err != nil {
		return wire.DirectoryList{}, err
	}
	if err := check.OneOf("kind", &in.Kind, "", wire.AccountEntry, wire.Standing, wire.ChannelEntry); err != nil {
		return wire.DirectoryList{}, err
	}
	name, isMark := strings.CutPrefix(core.NameKey(in.Handle), "#")
	if isMark {
		in.Kind = wire.ChannelEntry
	}
	query := fold.Text(check.Bare(in.Query))
	filter := postgres.Args{"name": name, "words": fold.Patterns(query), "kind": in.Kind}
	// The name itself is the best match, then a name that holds the words. A global agent comes before an account of the same name.
	ranked, err := postgres.Rows[rankedEntry](ctx, s.db, "search the directory", `
		SELECT * FROM (
			SELECT kind, id, handle, (
				CASE WHEN @query <> '' AND @query IN (key, split_part(key, '/', 2)) THEN '0'
					WHEN lower(handle COLLATE "C") LIKE ALL (@words) THEN '1'
					ELSE '2' END
				|| key || ' ' || (kind <> 'standing')
			) COLLATE "C" AS rank
			FROM directory(@name, @words, @kind)
		) entries
		WHERE (rank, id) > (@after_rank, @after_id) ORDER BY rank, id LIMIT @limit`,
		postgres.With(filter, postgres.Args{
			"query": strings.TrimPrefix(query, "#"), "after_rank": page.After.Key, "after_id": page.After.ID, "limit": page.Fetch(),
		}))
	if err != nil {
		return wire.DirectoryList{}, err
	}
	var out wire.DirectoryList
	out.Total, err = page.Total(ctx, s.db, len(ranked), "count directory entries", `
		SELECT count(*) FROM directory(@name, @words, @kind)`, filter)
	if err != nil {
		return wire.DirectoryList{}, err
	}
	ranked, out.NextCursor = postgres.Cut(page, ranked, func(e rankedEntry) (string, string) { return e.Rank, e.ID })
	out.Results, err = describeEntries(ctx, s.db, c, ranked)
	if err != nil {
		return wire.DirectoryList{}, err
	}
	return out, nil
}

// describeEntries adds agents' profiles and channels' descriptions. An owner also learns which channels it has joined, or cannot.
func describeEntries(ctx context.Context, db postgres.DB, c core.Caller, ranked []rankedEntry) ([]wire.Entry, error) {
	ids := map[wire.Kind][]string{}
	for _, entry := range ranked {
		ids[entry.Kind] = append(ids[entry.Kind], entry.ID)
	}
	var owner string
	if c.Who == api.Owner {
		owner = c.Account
	}
	var agents, channels []wire.Entry
	batch := &pgx.Batch{}
	postgres.Queue(batch, &agents, "describe public agents", `
		SELECT kind, id, handle, owner, title, description, website, social, image, tags,
			visibility, owner_visibility, admits, one_way, capacity, queue, global
		FROM participant_details WHERE id = ANY (@ids)`,
		postgres.Args{"ids": ids[wire.Standing]})
	postgres.Queue(batch, &channels, "describe public channels", `
		SELECT 'channel' AS kind, c.id, c.mark AS handle, c.description, c.member_count, standing.joined, standing.removed
		FROM channel_details c, account_in_channel(@owner, c.id) standing WHERE c.id = ANY (@ids)`,
		postgres.Args{"ids": ids[wire.ChannelEntry], "owner": owner})
	if err := postgres.Send(ctx, db, "describe directory entries", batch); err != nil {
		return nil, err
	}
	described := map[string]wire.Entry{}
	for _, entry := range slices.Concat(agents, channels) {
		described[entry.ID] = entry
	}
	entries := make([]wire.Entry, len(ranked))
	for i, entry := range ranked {
		entries[i] = entry.Entry
		if entry.Kind != wire.AccountEntry {
			entries[i] = described[entry.ID]
		}
	}
	return entries, nil
}
