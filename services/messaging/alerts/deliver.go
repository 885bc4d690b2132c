package alerts

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// busyWait is how long a job steps aside while its account's slots are all taken.
const busyWait = 500 * time.Millisecond

// work makes one attempt at a delivery, if it is still wanted. An error has River try again.
func (s *Service) work(ctx context.Context, job *river.Job[delivery]) error {
	to, err := postgres.Row[destination](ctx, s.db, "find a destination", `SELECT * FROM destinations WHERE id = @id`,
		postgres.Args{"id": job.Args.Destination})
	if err != nil {
		return postgres.IfMissing(err, nil)
	}
	if !job.Args.isNotice() {
		return s.deliver(ctx, job, to)
	}
	if to.NoticeJob == nil || *to.NoticeJob != job.ID {
		// The owner has mended the webhook, and a newer job took this one's place.
		return nil
	}
	if err := s.deliver(ctx, job, to); err != nil {
		return err
	}
	return postgres.Exec(ctx, s.db, "end an agent's notice", `
		UPDATE destinations SET notice_job = NULL WHERE id = @id AND notice_job = @job`,
		postgres.Args{"id": to.ID, "job": job.ID})
}

func (s *Service) deliver(ctx context.Context, job *river.Job[delivery], to destination) error {
	if to.Paused != "" {
		return nil
	}
	if to.RetryAfter != nil && time.Until(*to.RetryAfter) > 0 {
		return snoozeUntil(*to.RetryAfter)
	}
	slot := slotKey{account: to.AccountID, notices: to.isAgents()}
	if !s.slots.take(slot) {
		return river.JobSnooze(busyWait)
	}
	defer s.slots.release(slot)

	allowed, err := s.mayReceive(ctx, to)
	if err != nil {
		return err
	}
	if !allowed {
		return nil
	}
	content, err := s.compose(ctx, to, job.Args)
	if err != nil {
		return err
	}
	if content.isEmpty() {
		return nil
	}
	content.id, content.created = job.Args.ID, job.CreatedAt
	answer := s.send(ctx, to, content)
	if answer.Outcome != wire.Delivered && ctx.Err() != nil {
		// The server is stopping, which is no fault of the destination's.
		return ctx.Err()
	}
	return s.conclude(context.WithoutCancel(ctx), job, to, answer)
}

func snoozeUntil(moment time.Time) error { return river.JobSnooze(max(time.Until(moment), 0)) }

// mayReceive asks identity each time, so that every way of ending a sign-in also ends its queued alerts.
func (s *Service) mayReceive(ctx context.Context, to destination) (bool, error) {
	err := s.core.Identity.Standing(ctx, to.AccountID)
	if api.HasStatus(err, http.StatusUnauthorized) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if !to.isPush() {
		return true, nil
	}
	live, ended, err := s.splitBySignIn(ctx, []destination{to})
	if err != nil {
		return false, err
	}
	return len(live) > 0, deleteDestinations(ctx, s.db, ended...)
}

// compose reads what a delivery has to say now. Its error is a snooze in quiet hours, which a retry may run into.
func (s *Service) compose(ctx context.Context, to destination, job delivery) (content, error) {
	if job.isNotice() {
		return s.composeNotice(ctx, to)
	}
	items, err := postgres.Rows[api.InboxItem](ctx, s.db, "read an alert's items", `
		SELECT id, kind, subject, state, at, urgent, stranger FROM unnest(@items::text[]) wanted (item_id)
		CROSS JOIN LATERAL (SELECT * FROM inbox_items WHERE account_id = @account AND id = item_id OFFSET 0) item
		WHERE state = 'open' AND (urgent OR @everything) ORDER BY priority DESC, at DESC`,
		postgres.Args{"account": to.AccountID, "items": job.Items, "everything": to.Level == wire.AlertEverything})
	if err != nil {
		return content{}, err
	}
	if len(items) == 0 {
		return content{}, nil
	}
	when, err := readSchedule(ctx, s.db, to.AccountID)
	if err != nil {
		return content{}, err
	}
	now, urgent := time.Now(), slices.ContainsFunc(items, func(item api.InboxItem) bool { return item.Urgent })
	if end := when.endFor(urgent, now); end.After(now) {
		return content{}, snoozeUntil(end)
	}
	return s.composeAlert(ctx, to, items)
}

// conclude records a job's attempt, and returns an error if there is to be another.
func (s *Service) conclude(ctx context.Context, job *river.Job[delivery], to destination, answer reply) error {
	answer.Number = job.Attempt
	if answer.Outcome == wire.Delivered {
		return s.recordSuccess(ctx, to, answer)
	}
	if answer.isGone(to) || to.hasFailedTooLong() {
		return s.giveUp(ctx, to, answer)
	}
	retries := job.Attempt < job.MaxAttempts && !answer.isFinal(to)
	if retries {
		answer.RetryAt = new(answer.At.Add(max(job.Args.retryIn(job.Attempt), answer.retryAfter)))
	}
	if err := s.recordFailure(ctx, to, answer); err != nil {
		return err
	}
	if !retries {
		return nil
	}
	// River stores this, so it must not name the URL.
	if answer.Outcome == wire.Unreachable {
		return errors.New("the destination did not answer")
	}
	return fmt.Errorf("the destination answered %d", answer.Status)
}
