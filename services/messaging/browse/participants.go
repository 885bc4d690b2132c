package browse

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *service) participants(ctx context.Context, c core.Caller, in wire.ParticipantsRequest) (wire.ParticipantList, error) {
	// As with history, one AI session must not follow what the others say.
	if in.LastWords && c.Who&api.Owner == 0 {
		return wire.ParticipantList{}, api.Errorf(http.StatusForbidden, "Only the owner may ask for `last_words`.").At("last_words")
	}
	ids, paged, err := pickParticipants(ctx, s.db, c.Account, in)
	if err != nil {
		return wire.ParticipantList{}, err
	}
	out := wire.ParticipantList{Paged: paged, Channels: []wire.Channel{}}
	var accounts []wire.Account
	batch := &pgx.Batch{}
	records := core.QueueRecords(batch, ids, core.RecordDetail{Keys: !in.Brief, Activity: in.Activity})
	var words queuedWords
	if in.LastWords {
		words.queue(batch, c.Account, ids)
	}
	postgres.Queue(batch, &accounts, "read an account", `
		SELECT * FROM account_details WHERE id = @account`,
		postgres.Args{"account": c.Account})
	// Only the whole list comes with the channels.
	if in.Limit == 0 && in.Participant == "" {
		postgres.Queue(batch, &out.Channels, "list private channels", `
			SELECT c.* FROM readers r JOIN channel_details c ON c.id = r.channel_id
			WHERE r.account_id = @account AND r.kind = 'private' AND r.until_seq IS NULL ORDER BY c.mark`,
			postgres.Args{"account": c.Account})
	}
	if err := postgres.Send(ctx, s.db, "describe participants", batch); err != nil {
		return wire.ParticipantList{}, err
	}
	out.Participants = records.Records()
	words.addTo(out.Participants)
	if len(accounts) > 0 {
		out.Account = accounts[0]
	}
	return out, nil
}

// pickParticipants returns the ids that a request asks for: one participant's, or a page's.
func pickParticipants(ctx context.Context, db postgres.DB, account string, in wire.ParticipantsRequest) ([]string, api.Paged, error) {
	if in.Participant == "" {
		return listParticipants(ctx, db, account, in)
	}
	p, err := core.FindOwn(ctx, db, account, "participant", in.Participant)
	if err != nil {
		return nil, api.Paged{}, err
	}
	return []string{p.ID}, api.Paged{Total: 1}, nil
}

func checkParticipants(in *wire.ParticipantsRequest) error {
	if err := check.OneOf("kind", &in.Kind, "", wire.Standing, wire.Session); err != nil {
		return err
	}
	err := check.OneOf("order", &in.Order,
		wire.ByName, wire.ByActivity, wire.ByLastRead, wire.ByLastSend, wire.ByNewest, wire.ByNeed, wire.ByState)
	if err != nil {
		return err
	}
	if err := check.OneOf("presence", &in.Presence, "", wire.Connected, wire.Away, wire.Stopped, wire.Unattended); err != nil {
		return err
	}
	if err := checkStateFilter(in); err != nil {
		return err
	}
	return check.Line("query", &in.Query, fold.MaxQuery)
}

// sortedParticipant is a participant's place in a list: after those with a later time, and then by a text.
type sortedParticipant struct {
	ID       string
	SortTime time.Time
	SortText string
}

func listParticipants(ctx context.Context, db postgres.DB, account string, in wire.ParticipantsRequest) ([]string, api.Paged, error) {
	page, err := postgres.NewPageOrAll(in.Paging, endOfTime)
	if err != nil {
		return nil, api.Paged{}, err
	}
	if err := checkParticipants(&in); err != nil {
		return nil, api.Paged{}, err
	}
	list := listLive
	if in.State != "" {
		list = listSessions
	}
	rows, total, err := list(ctx, db, account, in, page)
	if err != nil {
		return nil, api.Paged{}, err
	}
	paged := api.Paged{Total: total}
	rows, paged.NextCursor = postgres.Cut(page, rows, func(p sortedParticipant) (time.Time, string) { return p.SortTime, p.SortText })
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return ids, paged, nil
}

// listLive reads one page of the agents and sessions that have not ended, and their total.
func listLive(
	ctx context.Context, db postgres.DB, account string, in wire.ParticipantsRequest, page postgres.Page[time.Time],
) ([]sortedParticipant, int, error) {
	filter := postgres.Args{"account": account, "kind": in.Kind, "presence": in.Presence, "words": fold.Patterns(check.Bare(in.Query))}
	var rows []sortedParticipant
	batch := &pgx.Batch{}
	queueSorted(batch, &rows, filter, in, page)
	var counters []struct{ Total int }
	if in.Query == "" && in.Presence == "" {
		postgres.Queue(batch, &counters, "count participants", `
			SELECT CASE @kind WHEN 'standing' THEN agents WHEN 'session' THEN sessions ELSE agents + sessions END AS total
			FROM accounts WHERE id = @account`,
			postgres.Args{"account": account, "kind": in.Kind})
	}
	if err := postgres.Send(ctx, db, "list participants", batch); err != nil {
		return nil, 0, err
	}
	if len(counters) > 0 && !page.HoldsAll(len(rows)) {
		return rows, counters[0].Total, nil
	}
	total, err := page.Total(ctx, db, len(rows), "count matching participants", `
		SELECT count(*) FROM participants_of(@account, @kind, @presence, @words)`, filter)
	return rows, total, err
}

// queueSorted adds the statement that reads one page. The two orders that have an index have their own.
func queueSorted(
	batch *pgx.Batch, rows *[]sortedParticipant, filter postgres.Args, in wire.ParticipantsRequest, page postgres.Page[time.Time],
) {
	args := postgres.With(filter, postgres.Args{"after": page.After.ID, "limit": page.Fetch()})
	// No two live participants share a handle, so by name that is the whole position.
	if in.Order == wire.ByName && in.Presence == "" {
		// Getting ready to filter by presence would be a third of the usual list's time.
		delete(args, "presence")
		postgres.Queue(batch, rows, "list all participants by name", `
			SELECT id, name_key AS sort_text FROM participants_of(@account, @kind, '', @words)
			WHERE name_key COLLATE "C" > @after ORDER BY name_key COLLATE "C" LIMIT @limit`, args)
		return
	}
	if in.Order == wire.ByName {
		postgres.Queue(batch, rows, "list participants by name", `
			SELECT id, name_key AS sort_text FROM participants_of(@account, @kind, @presence, @words)
			WHERE name_key COLLATE "C" > @after ORDER BY name_key COLLATE "C" LIMIT @limit`, args)
		return
	}
	args["before"] = page.After.Key
	if in.Order == wire.ByNewest {
		postgres.Queue(batch, rows, "list participants by age", `
			SELECT id, created_at AS sort_time, id AS sort_text FROM participants_of(@account, @kind, @presence, @words)
			WHERE (created_at, id) < (@before, @after) ORDER BY created_at DESC, id DESC LIMIT @limit`, args)
		return
	}
	args["order"] = in.Order
	// By activity, those who are connected come first, by counting as a thousand years later.
	// By need, sessions at a prompt and then those in use are later still.
	postgres.Queue(batch, rows, "list participants by a time", `
		SELECT id, sort_time, id AS sort_text FROM (
			SELECT id, CASE
				WHEN @order = 'last_read' THEN coalesce(last_read, 'epoch')
				WHEN @order = 'last_send' THEN coalesce(last_send, 'epoch')
				WHEN @order = 'need' AND id IN (SELECT id FROM sessions_of(@account, 'waiting', '{}')) THEN '9000-01-01Z'
				WHEN @order = 'need' AND id IN (SELECT id FROM sessions_of(@account, 'any', '{}') WHERE state IN ('working', 'idle'))
					THEN '8000-01-01Z'
				WHEN id IN (SELECT participant_id FROM waits WHERE account_id = @account)
					THEN greatest(last_read, last_send, created_at) + interval '8760000 hours'
				ELSE greatest(last_read, last_send, created_at) END AS sort_time
			FROM participants_of(@account, @kind, @presence, @words)
		) p
		WHERE (sort_time, id) < (@before, @after) ORDER BY sort_time DESC, id DESC LIMIT @limit`, args)
}
