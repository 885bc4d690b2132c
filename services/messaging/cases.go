package messaging

import (
	"cmp"
	"context"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const maxCaseReports = 100

var errNoCase = wire.ErrCaseNotFound.New("There is no such case among the channels that you moderate.").At("case")

// selectCases describes the cases that a subquery picks.
func selectCases(ctx context.Context, db postgres.DB, picked, order string, args ...any) ([]wire.Case, error) {
	return postgres.Collect(ctx, db, func(k *wire.Case) []any {
		return append(messageTargets(&k.Message), &k.ID, &k.Version, &k.State, &k.OpenedAt, &k.ChangedAt, &k.Mark, &k.ReportCount)
	}, `
		SELECT `+excerptColumns+`, k.id, k.version, k.state, k.opened_at, k.changed_at, c.mark, (SELECT count(*) FROM reports WHERE case_id = k.id)
		FROM (`+picked+`) k JOIN channels c ON c.id = k.channel_id JOIN messages m ON m.id = k.message_id`+withSender+order, args...)
}

func (s *Service) cases(ctx context.Context, c caller, in wire.CasesRequest) (out wire.CaseList, err error) {
	if in.Case != "" {
		found, err := findCase(ctx, s.db, c, in.Case)
		out.Cases, out.Total = []wire.Case{found}, 1
		return out, err
	}
	if err := check.OneOf("state", &in.State, wire.CaseOpen, wire.CaseClosed); err != nil {
		return out, err
	}
	start, matching := time.Time{}, ` FROM visible_cases k WHERE viewer = $1 AND (state = 'open') = true`
	after, order := ` AND (k.changed_at, k.id) > ($2, $3)`, ` ORDER BY k.changed_at, k.id`
	if in.State == wire.CaseClosed {
		start, matching = endOfTime, ` FROM visible_cases k WHERE viewer = $1 AND (state = 'open') = false`
		after, order = ` AND (k.changed_at, k.id) < ($2, $3)`, ` ORDER BY k.changed_at DESC, k.id DESC`
	}
	page, err := postgres.NewPage(in.Paging, start)
	if err != nil {
		return out, err
	}
	if err := s.db.QueryRow(ctx, `SELECT count(*)`+matching, c.Account).Scan(&out.Total); err != nil {
		return out, err
	}
	all, err := selectCases(ctx, s.db, `SELECT *`+matching+after+order+` LIMIT $4`, order, c.Account, page.After.Key, page.After.ID, page.Fetch())
	out.Cases, out.NextCursor = postgres.Cut(page, all, func(k wire.Case) (time.Time, string) { return k.ChangedAt, k.ID })
	return out, err
}

// findCase returns one of the caller's cases with its detail.
func findCase(ctx context.Context, db postgres.DB, c caller, id string) (wire.Case, error) {
	found, err := selectCases(ctx, db, `SELECT * FROM visible_cases WHERE viewer = $1 AND id = $2`, "", c.Account, id)
	if err != nil || len(found) == 0 {
		return wire.Case{}, cmp.Or[error](err, errNoCase)
	}
	k, d := found[0], &wire.CaseDetail{}
	k.Detail = d
	var account, owner string
	err = db.QueryRow(ctx, `
		SELECT a.id, a.handle, c.owner_id FROM cases k JOIN accounts a ON a.id = k.sender_account JOIN channels c ON c.id = k.channel_id
		WHERE k.id = $1`, id).Scan(&account, &d.Account, &owner)
	if err != nil {
		return k, err
	}
	d.Removable = removable(account, owner, c)
	if d.Members, err = countMembers(ctx, db, k.Message.Channel, account); err != nil {
		return k, err
	}
	if d.Removal, err = presentRemoval(ctx, db, k.Message.Channel, account); err != nil {
		return k, err
	}
	d.Reports, err = postgres.Collect(ctx, db, func(r *wire.CaseReport) []any { return []any{&r.Reporter, &r.Note, &r.At} }, `
		SELECT p.handle, r.note, r.at FROM reports r JOIN participants p ON p.id = r.reporter_id WHERE case_id = $1 ORDER BY r.at LIMIT $2`, id, maxCaseReports)
	if err != nil {
		return k, err
	}
	d.Decisions, err = postgres.Collect(ctx, db, func(v *wire.Decision) []any { return []any{&v.Act, &v.By, &v.At, &v.Reason, &v.Until} }, `
		SELECT d.act, p.handle, d.at, d.reason, d.until FROM decisions d JOIN participants p ON p.id = d.actor_id WHERE case_id = $1 ORDER BY d.id`, id)
	return k, err
}
