package messaging

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	// currentSQL is true of a removal r that is in force.
	currentSQL      = `(r.ended_at IS NULL AND coalesce(r.until > now(), true))`
	longestFirstSQL = `r.until DESC NULLS FIRST, r.at DESC`
)

// removalReader is the columns of a removal that depend on who reads it: its account, its moderator, and whether the account was a member.
type removalReader string

// Only moderators know which of them acted. They get an alias for a private owner, and cannot test a guess at one by its membership.
var (
	forModerators = removalReader(accountNameSQL("r.channel_id", "r.participant_id") + `,
		(SELECT handle FROM participants WHERE id = r.actor_id), false`)
	forTheRemoved = removalReader(`(SELECT handle FROM accounts WHERE id = r.account_id), '',
		EXISTS (SELECT FROM readers WHERE channel_id = r.channel_id AND account_id = r.account_id)`)
)

var errNoRemoval = api.Errorf(http.StatusNotFound, "There is no such removal.").At("removal")

// selectRemovals describes the removals r that match a condition, which may end with an order and a limit.
func selectRemovals(ctx context.Context, db postgres.DB, reader removalReader, condition string, args ...any) ([]wire.Removal, error) {
	return postgres.Collect(ctx, db, func(r *wire.Removal) []any {
		return []any{
			&r.ID, &r.Channel, &r.Reason, &r.At, &r.Until, &r.State, &r.EndedAt, &r.Mark, &r.Account, &r.By, &r.WasMember, &r.Agent, &r.Appeal,
		}
	}, `
		SELECT r.id, r.channel_id, r.reason, r.at, r.until,
			CASE WHEN `+currentSQL+` THEN 'current' WHEN r.until <= coalesce(r.ended_at, now()) THEN 'expired' WHEN r.lifted THEN 'lifted' ELSE 'replaced' END,
			CASE WHEN NOT `+currentSQL+` THEN least(r.ended_at, r.until) END,
			(SELECT mark FROM channels WHERE id = r.channel_id), `+string(reader)+`,
			coalesce((SELECT handle FROM private_agents WHERE id = r.participant_id), ''),
			(SELECT json_build_object('case', k.id, 'text', k.appeal, 'at', `+utcSQL("k.opened_at")+`, 'outcome', d.act, 'answer', d.reason, 'answered_at', `+utcSQL("d.at")+`)
				FROM cases k LEFT JOIN decisions d ON d.id = k.closed_by WHERE k.removal_id = r.id)
		FROM removals r WHERE `+condition, args...)
}

// utcSQL writes a time for JSON, which would otherwise take the database's zone.
func utcSQL(column string) string {
	return `to_char(` + column + ` AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`
}

// findRemoval returns nil if none matches.
func findRemoval(ctx context.Context, db postgres.DB, reader removalReader, condition string, args ...any) (*wire.Removal, error) {
	found, err := selectRemovals(ctx, db, reader, condition, args...)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// presentRemoval returns the longest that bars an account from a channel, as that account may read it, or nil.
func presentRemoval(ctx context.Context, db postgres.DB, channel, account string) (*wire.Removal, error) {
	return findRemoval(ctx, db, forTheRemoved,
		`r.channel_id = $1 AND r.account_id = $2 AND `+currentSQL+` ORDER BY `+longestFirstSQL+` LIMIT 1`, channel, account)
}

func (s *Service) removals(ctx context.Context, c caller, in wire.RemovalsRequest) (out wire.RemovalList, err error) {
	page, err := postgres.NewPage(in.Paging, endOfTime)
	if err = cmp.Or(err, check.OneOf("state", &in.State, "", wire.RemovalCurrent, wire.RemovalPast)); err != nil {
		return out, err
	}
	reader, matching := forModerators, `r.channel_id IN (`+moderatedSQL+`)`
	if in.Own {
		reader, matching = forTheRemoved, `r.account_id = $1`
	}
	matching += ` AND $2 IN ('', r.id) AND $3 IN ('', CASE WHEN ` + currentSQL + ` THEN 'current' ELSE 'past' END)`
	args := []any{c.Account, in.Removal, in.State}
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM removals r WHERE `+matching, args...).Scan(&out.Total); err != nil {
		return out, err
	}
	if out.Removals = []wire.Removal{}; out.Total == 0 && in.Removal != "" {
		return out, errNoRemoval
	} else if out.Total == 0 {
		return out, nil
	}
	all, err := selectRemovals(ctx, s.db, reader, matching+` AND (r.at, r.id) < ($4, $5) ORDER BY r.at DESC, r.id DESC LIMIT $6`,
		append(args, page.After.Key, page.After.ID, page.Fetch())...)
	out.Removals, out.NextCursor = postgres.Cut(page, all, func(r wire.Removal) (time.Time, string) { return r.At, r.ID })
	return out, err
}

func (s *Service) appeal(ctx context.Context, c caller, in wire.AppealRequest) (out wire.Appealed, err error) {
	const own = `r.id = $1 AND r.account_id = $2`
	found, err := findRemoval(ctx, s.db, forTheRemoved, own, in.Removal, c.Account)
	if found == nil {
		return out, cmp.Or[error](err, errNoRemoval)
	}
	if err := check.Paragraphs("text", &in.Text, wire.MaxAppeal); err != nil {
		return out, err
	}
	if in.Text == "" {
		return out, api.Invalid("text", "Say why the removal should be lifted.")
	}
	err = s.inPlace(ctx, c, wire.ChannelRequest{Channel: found.Channel}, func(tx pgx.Tx, p place) error {
		removal, err := findRemoval(ctx, tx, forTheRemoved, own, in.Removal, c.Account)
		switch {
		case err != nil:
			return err
		case removal.Appeal != nil && removal.Appeal.Outcome == "" && removal.Appeal.Text == in.Text:
			out.Removal, out.Unchanged = *removal, true
			return nil
		case removal.Appeal != nil:
			return wire.ErrAlreadyDone.New("You have appealed against this removal already, and each has one appeal.")
		case removal.State != wire.RemovalCurrent:
			return wire.ErrStale.New("This removal is no longer in force, so there is nothing to appeal against.")
		}
		// Its sender is whom the removal named, since the owner in person may be a secret.
		_, err = tx.Exec(ctx, `
			INSERT INTO cases (id, channel_id, removal_id, appeal, sender_id, sender_account, hidden)
			SELECT $1, channel_id, id, $3, participant_id, account_id, true FROM removals WHERE id = $2`,
			secret.NewID(casePrefix), removal.ID, in.Text)
		if err != nil {
			return fmt.Errorf("open an appeal's case: %w", err)
		}
		if removal, err = findRemoval(ctx, tx, forTheRemoved, own, in.Removal, c.Account); err != nil {
			return err
		}
		out.Removal = *removal
		audit.Note(ctx, "Appealed against a removal", p.Mark)
		return tellOfAct(ctx, tx, p.ID, c.Account)
	})
	return out, err
}
