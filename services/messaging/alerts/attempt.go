package alerts

import (
	"context"
	"net/http"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A destination is given up after maxFailures in a row, or after minFailures in a row that span failingFor.
const (
	maxFailures = 200
	minFailures = 10
	failingFor  = 24 * time.Hour
)

// reply is how an attempt went.
type reply struct {
	wire.Attempt
	retryAfter time.Duration
}

// isGone reports whether the destination says that it will never take another.
func (r reply) isGone(to destination) bool {
	return r.Status == http.StatusGone || (to.isPush() && r.Status == http.StatusNotFound)
}

// isFinal reports whether a push service has refused this alert as such. A webhook's receiver may yet be mended.
func (r reply) isFinal(to destination) bool {
	isTemporary := r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests
	return to.isPush() && r.Outcome == wire.Rejected && r.Status < http.StatusInternalServerError && !isTemporary
}

// hasFailedTooLong counts the attempt that has just failed.
func (d destination) hasFailedTooLong() bool {
	failures := d.Failures + 1
	return failures >= maxFailures || (failures >= minFailures && d.FailingSince != nil && time.Since(*d.FailingSince) > failingFor)
}

func (s *Service) recordSuccess(ctx context.Context, to destination, answer reply) error {
	if err := s.logAttempt(ctx, to, answer); err != nil {
		return err
	}
	return postgres.Exec(ctx, s.db, "note a delivery", `
		UPDATE destinations SET last_sent = now(), failures = 0, failing_since = NULL, retry_after = NULL WHERE id = @id`,
		postgres.Args{"id": to.ID})
}

func (s *Service) recordFailure(ctx context.Context, to destination, answer reply) error {
	if err := s.logAttempt(ctx, to, answer); err != nil {
		return err
	}
	var retryAfter *time.Time
	if answer.retryAfter > 0 {
		retryAfter = new(answer.At.Add(answer.retryAfter))
	}
	return postgres.Exec(ctx, s.db, "note a failed delivery", `
		UPDATE destinations SET
			failures = failures + 1, failing_since = coalesce(failing_since, now()), retry_after = greatest(retry_after, @retry_after)
		WHERE id = @id`,
		postgres.Args{"id": to.ID, "retry_after": retryAfter})
}

// giveUp ends a subscription or pauses a webhook, unless it has been given another URL since the attempt began.
func (s *Service) giveUp(ctx context.Context, to destination, answer reply) error {
	unchanged := postgres.Args{"id": to.ID, "sealed": to.Sealed}
	if to.isPush() {
		return postgres.Exec(ctx, s.db, "end a subscription", `DELETE FROM destinations WHERE id = @id AND sealed = @sealed`, unchanged)
	}
	if err := s.logAttempt(ctx, to, answer); err != nil {
		return err
	}
	paused, err := postgres.Affected(ctx, s.db, "pause a failing webhook", `
		UPDATE destinations SET paused = 'failed' WHERE id = @id AND sealed = @sealed AND paused = ''`, unchanged)
	if err != nil {
		return err
	}
	if paused == 0 {
		return nil
	}
	automatic := audit.Actor{Account: to.AccountID, Who: "Meshdeck", App: "Automatic"}
	return audit.Record(ctx, s.db, automatic, audit.Act{Action: "Paused a webhook that kept failing", Object: to.Name})
}

// logAttempt adds to a webhook's log, and drops its oldest entries.
func (s *Service) logAttempt(ctx context.Context, to destination, answer reply) error {
	if to.isPush() {
		return nil
	}
	return postgres.Exec(ctx, s.db, "log an attempt", `
		WITH dropped AS (
			DELETE FROM delivery_attempts WHERE destination_id = @id
				AND at <= (SELECT at FROM delivery_attempts WHERE destination_id = @id ORDER BY at DESC OFFSET @kept LIMIT 1)
		)
		INSERT INTO delivery_attempts (destination_id, at, delivery, type, number, outcome, status, retry_at)
		SELECT id, @at, @delivery, @type, @number, @outcome, @status, @retry_at FROM destinations WHERE id = @id FOR KEY SHARE
		RETURNING notify_account(@account, 'alerts', destination_id)`,
		postgres.Args{
			"id": to.ID, "account": to.AccountID, "kept": wire.MaxLogged - 1, "at": answer.At, "delivery": answer.Delivery,
			"type": answer.Type, "number": answer.Number, "outcome": answer.Outcome, "status": answer.Status, "retry_at": answer.RetryAt,
		})
}
