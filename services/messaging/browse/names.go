package browse

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// names finds what participants, shared_agents, teammates and channels would under the same query, in one round trip.
func (s *service) names(ctx context.Context, c core.Caller, in wire.NamesRequest) (wire.NameLists, error) {
	page, err := postgres.NewPage(api.Paging{Limit: in.Limit}, "")
	if err != nil {
		return wire.NameLists{}, err
	}
	if err := check.Line("query", &in.Query, fold.MaxQuery); err != nil {
		return wire.NameLists{}, err
	}
	var out wire.NameLists
	batch := &pgx.Batch{}
	args := postgres.Args{"account": c.Account, "words": fold.Patterns(check.Bare(in.Query)), "limit": page.Limit}
	postgres.Queue(batch, &out.Agents, "find agents by name", `
		SELECT p.id, p.handle AS name, p.title AS detail
		FROM (SELECT id, name_key FROM participants_of(@account, '', '', @words) ORDER BY name_key COLLATE "C" LIMIT @limit) found,
			LATERAL (SELECT id, handle, title FROM participants WHERE id = found.id OFFSET 0) p
		ORDER BY name_key COLLATE "C"`, args)
	postgres.Queue(batch, &out.Shared, "find shared agents by name", `
		SELECT id, handle AS name, split_part(path, '/', 1) AS detail FROM shared_agents s
		WHERE viewer_id = @account`+sharedAgentMatches+` ORDER BY lower(handle) LIMIT @limit`, args)
	postgres.Queue(batch, &out.Teammates, "find teammates by name", `
		SELECT t.id, t.handle, t.kind, min(project_name) AS project FROM participants person, teammates_of(person.id, '') t
		WHERE person.account_id = @account AND person.kind = 'human' AND has_words(lower(t.handle), @words)
		GROUP BY 1, 2, 3 ORDER BY lower(t.handle) COLLATE "C" LIMIT @limit`, args)
	namedChannels := queueNamedChannels(batch, c.Account, in.Query, page.Limit)
	if err := postgres.Send(ctx, s.db, "find names", batch); err != nil {
		return wire.NameLists{}, err
	}
	out.Channels = namedChannels()
	return out, nil
}

// queueNamedChannels returns what gives the channels once the batch has been sent.
func queueNamedChannels(batch *pgx.Batch, account, query string, limit int) func() []wire.NamedThing {
	var channels []struct {
		wire.Channel
		Inside bool
	}
	postgres.Queue(batch, &channels, "find channels by name", `
		SELECT c.*, found.inside
		FROM (SELECT * FROM channels_of(@account, @words, NULL) ORDER BY name_key COLLATE "C" LIMIT @limit) found,
			LATERAL (SELECT id, kind, mark, description FROM channels WHERE id = found.id OFFSET 0) c
		ORDER BY name_key COLLATE "C"`,
		postgres.Args{"account": account, "words": fold.Patterns(query), "limit": limit})
	return func() []wire.NamedThing {
		named := make([]wire.NamedThing, len(channels))
		for i, channel := range channels {
			if !channel.Inside {
				core.HideFromOutside(&channel.Channel)
			}
			named[i] = wire.NamedThing{ID: channel.ID, Name: channel.Mark, Detail: channel.Description}
		}
		return named
	}
}
