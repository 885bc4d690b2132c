package alerts

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/inbox"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// defaultSchedule is that of a person who has no row yet, and has the table's defaults.
var defaultSchedule = schedule{quietHours: quietHours{QuietFrom: 22 * 60, QuietUntil: 7 * 60, Zone: "UTC"}}

func readSchedule(ctx context.Context, db postgres.DB, account string) (schedule, error) {
	stored, err := postgres.Row[schedule](ctx, db, "read when a person may be alerted", `
		SELECT quiet, quiet_from, quiet_until, zone, allow_urgent, looking_until, next_urgent, next_ordinary, next_stranger, stranger_refill
		FROM alert_schedules WHERE account_id = @account`,
		postgres.Args{"account": account})
	if postgres.Missing(err) {
		return defaultSchedule, nil
	}
	return stored, err
}

func (s *Service) quietHours(ctx context.Context, c core.Caller, in wire.QuietHoursRequest) (wire.QuietHoursAnswer, error) {
	if in.OnlyReads() {
		stored, err := readSchedule(ctx, s.db, c.Account)
		if err != nil {
			return wire.QuietHoursAnswer{}, err
		}
		out := stored.answer()
		out.Versions = out.QuietHours.Fields().Versions()
		return out, nil
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.QuietHoursAnswer, error) {
		if _, err := lockDispatch(ctx, tx); err != nil {
			return wire.QuietHoursAnswer{}, err
		}
		before, err := readSchedule(ctx, tx, c.Account)
		if err != nil {
			return wire.QuietHoursAnswer{}, err
		}
		after, err := before.changed(in)
		if err != nil {
			return wire.QuietHoursAnswer{}, err
		}
		out := after.answer()
		out.Edited, err = in.Expected.Check(wire.ErrStale, before.answer().QuietHours.Fields(), out.QuietHours.Fields())
		if err != nil {
			return wire.QuietHoursAnswer{}, err
		}
		if out.Unchanged {
			return out, nil
		}
		if err := saveQuietHours(ctx, tx, c.Account, after); err != nil {
			return wire.QuietHoursAnswer{}, err
		}
		if err := releaseSnoozedJobs(ctx, tx, c.Account); err != nil {
			return wire.QuietHoursAnswer{}, err
		}
		audit.Note(ctx, "Set quiet hours", after.String())
		return out, reconsider(ctx, tx, c.Account)
	})
}

func (q quietHours) changed(in wire.QuietHoursRequest) (quietHours, error) {
	if in.On != nil {
		q.Quiet = *in.On
	}
	if in.AllowUrgent != nil {
		q.AllowUrgent = *in.AllowUrgent
	}
	if err := setTimeOfDay("from", in.From, &q.QuietFrom); err != nil {
		return quietHours{}, err
	}
	if err := setTimeOfDay("until", in.Until, &q.QuietUntil); err != nil {
		return quietHours{}, err
	}
	if q.QuietFrom == q.QuietUntil {
		return quietHours{}, api.Invalid("until", "Quiet hours must end at another time than they begin.")
	}
	if strings.TrimSpace(in.Zone) == "" {
		return q, nil
	}
	location, err := zone.Find("zone", in.Zone)
	if err != nil {
		return quietHours{}, err
	}
	q.Zone = location.String()
	return q, nil
}

// setTimeOfDay leaves minutes as it is if nothing was typed.
func setTimeOfDay(field, typed string, minutes *int) error {
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return nil
	}
	clock, err := time.Parse("15:04", typed)
	if err != nil {
		return api.Invalid(field, "Write a time of day from 00:00 to 23:59, such as 22:00.")
	}
	*minutes = clock.Hour()*60 + clock.Minute()
	return nil
}

func timeOfDay(minutes int) string { return fmt.Sprintf("%02d:%02d", minutes/60, minutes%60) }

func (q quietHours) String() string {
	if !q.Quiet {
		return "off"
	}
	return timeOfDay(q.QuietFrom) + " to " + timeOfDay(q.QuietUntil) + ", " + q.Zone
}

func (q quietHours) answer() wire.QuietHoursAnswer {
	out := wire.QuietHoursAnswer{QuietHours: wire.QuietHours{
		On: q.Quiet, From: timeOfDay(q.QuietFrom), Until: timeOfDay(q.QuietUntil), Zone: q.Zone, AllowUrgent: q.AllowUrgent,
	}}
	now := time.Now().UTC()
	if end := q.end(now); end.After(now) {
		out.EndsAt = &end
	}
	return out
}

func saveQuietHours(ctx context.Context, tx pgx.Tx, account string, q quietHours) error {
	return postgres.Exec(ctx, tx, "save quiet hours", `
		INSERT INTO alert_schedules (account_id, quiet, quiet_from, quiet_until, zone, allow_urgent)
		VALUES (@account, @quiet, @from, @until, @zone, @allow_urgent)
		ON CONFLICT (account_id) DO UPDATE SET
			quiet = @quiet, quiet_from = @from, quiet_until = @until, zone = @zone, allow_urgent = @allow_urgent
		RETURNING notify_account(account_id, 'alerts', '')`,
		postgres.Args{
			"account": account, "quiet": q.Quiet, "from": q.QuietFrom, "until": q.QuietUntil, "zone": q.Zone, "allow_urgent": q.AllowUrgent,
		})
}

// releaseSnoozedJobs has a person's retries that ran into quiet hours look again at when they may go.
func releaseSnoozedJobs(ctx context.Context, tx pgx.Tx, account string) error {
	return postgres.Exec(ctx, tx, "release the jobs that wait for quiet hours to end", `
		UPDATE river_job SET state = 'available', scheduled_at = now()
		WHERE state = 'scheduled'
			AND args ->> 'destination' = ANY (ARRAY(SELECT id FROM destinations WHERE account_id = @account AND participant_id IS NULL))`,
		postgres.Args{"account": account})
}

// reconsider has the dispatcher look again at all that it holds for a person. The caller has lockDispatch.
func reconsider(ctx context.Context, tx pgx.Tx, account string) error {
	return postgres.Exec(ctx, tx, "release held alerts", `
		UPDATE pending_alerts SET due_at = now() WHERE account_id = @account RETURNING announce(@topic, 'due', '')`,
		postgres.Args{"account": account, "topic": inbox.AlertsTopic})
}
