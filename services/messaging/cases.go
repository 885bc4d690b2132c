package messaging

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

var errNoCase = wire.ErrCaseNotFound.New("There is no such case among the channels that you moderate.").At("case")

// caseStates are the states that each filter stands for.
var caseStates = map[wire.CaseState][]wire.CaseState{
	wire.CaseOpen:      {wire.CaseOpen},
	wire.CaseDismissed: {wire.CaseDismissed},
	wire.CaseResolved:  {wire.CaseResolved},
	wire.CaseClosed:    {wire.CaseDismissed, wire.CaseResolved},
	wire.CaseAll:       {wire.CaseOpen, wire.CaseDismissed, wire.CaseResolved},
}

// casePlace is a case's position in any order.
type casePlace struct {
	Reports int32     `json:"r"`
	At      time.Time `json:"t"`
}

// caseOrders each have an index. Their conditions take a position as $5, $6 and $7.
var caseOrders = map[wire.CaseOrder]struct {
	start     casePlace
	after, by string
}{
	wire.OldestFirst:  {casePlace{}, `$5::integer IS NOT NULL AND (k.changed_at, k.id) > ($6, $7)`, `k.changed_at, k.id`},
	wire.NewestFirst:  {casePlace{At: endOfTime}, `$5::integer IS NOT NULL AND (k.changed_at, k.id) < ($6, $7)`, `k.changed_at DESC, k.id DESC`},
	wire.MostReported: {casePlace{Reports: 1 << 30}, `(-k.report_count, k.changed_at, k.id) > (-abs($5::bigint), $6, $7)`, `-k.report_count, k.changed_at, k.id`},
}

// selectCases describes the cases that a subquery picks.
func selectCases(ctx context.Context, db postgres.DB, picked, order string, args ...any) ([]wire.Case, error) {
	return postgres.Collect(ctx, db, func(k *wire.Case) []any {
		return []any{
			&k.ID, &k.Version, &k.State, &k.OpenedAt, &k.ChangedAt, &k.Channel, &k.Appeals, &k.ReportCount,
			&k.Mark, &k.Sender, &k.Account, &k.TakenBy, &k.Outcome, &k.Excerpt,
		}
	}, `
		SELECT k.id, k.version, k.state, k.opened_at, k.changed_at, k.channel_id, coalesce(k.removal_id, ''), k.report_count,
			(SELECT mark FROM channels WHERE id = k.channel_id),
			CASE WHEN k.removal_id IS NULL THEN (SELECT handle FROM participants WHERE id = k.sender_id)
				ELSE coalesce((SELECT handle FROM private_agents WHERE id = k.sender_id), (SELECT handle FROM accounts WHERE id = k.sender_account))
			END, `+accountNameSQL("k.channel_id", "k.sender_id")+`,
			CASE WHEN k.taken_by IS NULL THEN '' ELSE (SELECT handle FROM accounts WHERE id = k.taken_by) END,
			CASE WHEN k.closed_by IS NULL THEN '' ELSE (SELECT act FROM decisions WHERE id = k.closed_by) END,
			coalesce((SELECT substr(text, 1, 200) FROM messages WHERE id = k.message_id), substr(k.appeal, 1, 200))
		FROM (`+picked+`) k ORDER BY `+order, args...)
}

func (s *Service) cases(ctx context.Context, c caller, in wire.CasesRequest) (out wire.CaseList, err error) {
	if in.Case != "" {
		found, err := findCase(ctx, s.db, c, in.Case)
		if err == nil {
			found.Detail, err = describeCase(ctx, s.db, c, found)
		}
		out.Cases, out.Total = []wire.Case{found}, 1
		return out, err
	}
	if len(in.IDs) > postgres.MaxLimit {
		return out, api.Invalid("ids", "Name %d cases at most.", postgres.MaxLimit)
	} else if len(in.IDs) > 0 {
		out.Cases, err = findCases(ctx, s.db, c, in.IDs...)
		out.Total = len(out.Cases)
		return out, err
	}
	err = cmp.Or(check.OneOf("state", &in.State, wire.CaseOpen, wire.CaseDismissed, wire.CaseResolved, wire.CaseClosed, wire.CaseAll),
		check.OneOf("order", &in.Order, "", wire.OldestFirst, wire.NewestFirst, wire.MostReported))
	if err != nil {
		return out, err
	}
	if in.Order == "" && in.State != wire.CaseOpen {
		in.Order = wire.NewestFirst
	}
	b, err := findBeat(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return out, err
	}
	filter, err := caseFilter{viewer: c.Account, channels: b.ids, state: in.State, appeals: in.Appeals}.named(ctx, s.db, in.Sender)
	if err != nil {
		return out, err
	}
	out, err = listCases(ctx, s.db, filter, cmp.Or(in.Order, wire.OldestFirst), in.Paging)
	out.Channels = b.marks
	return out, err
}

// listCases reads a page's worth from the index of each channel and state, and merges those, so the queue's length costs nothing.
func listCases(ctx context.Context, db postgres.DB, f caseFilter, by wire.CaseOrder, paging api.Paging) (out wire.CaseList, err error) {
	order, q := caseOrders[by], f.query()
	page, err := postgres.NewPage(paging, order.start)
	if err != nil {
		return out, err
	}
	all, err := selectCases(ctx, db, `
		SELECT k.*`+q.each+`, LATERAL (
			SELECT k.*`+q.matching+` AND `+order.after+` ORDER BY `+order.by+` LIMIT $8
		) k ORDER BY `+order.by+` LIMIT $8`, order.by, append(q.args, page.After.Key.Reports, page.After.Key.At, page.After.ID, page.Fetch())...)
	if err != nil {
		return out, fmt.Errorf("list cases: %w", err)
	}
	out.Cases, out.NextCursor = postgres.Cut(page, all, func(k wire.Case) (casePlace, string) {
		return casePlace{int32(k.ReportCount), k.ChangedAt}, k.ID
	})
	out.Total, err = page.OldTotal(ctx, db, len(all), q.total, q.args...)
	return out, err
}

// caseSender finds whose message a case is about, or whom the removal named that it appeals against.
func caseSender(ctx context.Context, db postgres.DB, id string) (sender party, message string, err error) {
	err = db.QueryRow(ctx, `
		SELECT `+partyColumns+`, coalesce(k.message_id, '') FROM cases k JOIN participants p ON p.id = k.sender_id WHERE k.id = $1`,
		id).Scan(append(sender.targets(), &message)...)
	if err != nil {
		return sender, "", fmt.Errorf("find a case's sender: %w", err)
	}
	return sender, message, nil
}

// findCases returns those of the ids that are the caller's cases, without their detail.
func findCases(ctx context.Context, db postgres.DB, c caller, ids ...string) ([]wire.Case, error) {
	for i, id := range ids {
		ids[i] = strings.TrimSpace(id)
	}
	return selectCases(ctx, db, `
		SELECT * FROM (SELECT * FROM cases WHERE id = ANY ($2) OFFSET 0) k WHERE channel_id IN (`+moderatedSQL+`) AND `+notHiddenSQL, "1", c.Account, ids)
}

func findCase(ctx context.Context, db postgres.DB, c caller, id string) (wire.Case, error) {
	found, err := findCases(ctx, db, c, id)
	if err != nil || len(found) == 0 {
		return wire.Case{}, cmp.Or[error](err, errNoCase)
	}
	return found[0], nil
}
