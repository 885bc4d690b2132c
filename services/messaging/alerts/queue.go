package alerts

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	// A job waits on the network and holds no database connection, so many can run.
	maxWorkers = 512
	// maxPerAccount bounds the workers that one person's alerts take up, and likewise their agents' notices.
	maxPerAccount = 16
	jobTimeout    = 15 * time.Second
	// rescueAfter is when a running job is taken to have died with its process. River looks every 30 seconds.
	rescueAfter = 20 * time.Second
	// keepFinished is short, since the delivery log is the record.
	keepFinished = time.Minute
)

// backoff is the wait after each failed attempt. The last attempt is made a little over a day after the first.
var backoff = []time.Duration{
	2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 10 * time.Hour,
}

// maxNoticeBackoff is short, since an agent's later messages wait behind a notice that failed.
const maxNoticeBackoff = 5 * time.Minute

// delivery is a job's arguments.
type delivery struct {
	// ID is the same on every attempt.
	ID          string `json:"id"`
	Destination string `json:"destination"`
	// Items are the inbox items of an alert. An agent's notice has none.
	Items []string `json:"items,omitempty"`
}

// Kind names the job for River.
func (delivery) Kind() string { return "delivery" }

func (d delivery) isNotice() bool { return len(d.Items) == 0 }

// retryIn is the wait after a failed attempt, counted from 1.
func (d delivery) retryIn(attempt int) time.Duration {
	wait := backoff[min(max(attempt, 1), len(backoff))-1]
	if d.isNotice() {
		return min(wait, maxNoticeBackoff)
	}
	return wait
}

func newJob(destination string, items []string) river.InsertManyParams {
	args := delivery{ID: secret.NewID("msg_"), Destination: destination, Items: items}
	options := river.InsertOpts{Priority: 1, MaxAttempts: len(backoff) + 1}
	if args.isNotice() {
		options = river.InsertOpts{Priority: 2, MaxAttempts: maxFailures}
	}
	return river.InsertManyParams{Args: args, InsertOpts: &options}
}

// enqueue adds jobs, and notes those that are agents' notices.
func (s *Service) enqueue(ctx context.Context, tx pgx.Tx, jobs []river.InsertManyParams) error {
	if len(jobs) == 0 {
		return nil
	}
	added, err := s.queue.InsertManyTx(ctx, tx, jobs)
	if err != nil {
		return fmt.Errorf("add delivery jobs: %w", err)
	}
	ids := make([]int64, len(added))
	for i, result := range added {
		ids[i] = result.Job.ID
	}
	return postgres.Exec(ctx, tx, "note the agents' notices", `
		UPDATE destinations d SET notice_due = false, notice_job = job.id
		FROM (SELECT id, args ->> 'destination' AS destination FROM river_job WHERE id = ANY (@ids) AND NOT args ? 'items' OFFSET 0) job
		WHERE d.id = job.destination`,
		postgres.Args{"ids": ids})
}

type worker struct {
	river.WorkerDefaults[delivery]
	service *Service
}

func (w *worker) Work(ctx context.Context, job *river.Job[delivery]) error {
	return w.service.work(ctx, job)
}

func (*worker) NextRetry(job *river.Job[delivery]) time.Time {
	return time.Now().Add(job.Args.retryIn(job.Attempt))
}

func (s *Service) newQueue() (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker{service: s})
	queue, err := river.NewClient(riverpgxv5.New(s.db), &river.Config{
		// Replicas may share a host's name and a starting time, from which River would make its id.
		ID:      secret.NewID("server_"),
		Workers: workers,
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxWorkers}},
		Logger:  slog.New(warnings{s.core.Log.Handler()}),

		FetchCooldown:        5 * time.Millisecond,
		FetchPollInterval:    500 * time.Millisecond,
		JobTimeout:           jobTimeout,
		RescueStuckJobsAfter: rescueAfter,
		SoftStopTimeout:      time.Second,

		CompletedJobRetentionPeriod: keepFinished,
		CancelledJobRetentionPeriod: keepFinished,
		DiscardedJobRetentionPeriod: keepFinished,
		ReindexerSchedule:           river.NeverSchedule(),
	})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	return queue, nil
}

func (s *Service) wakeQueue() {
	select {
	case s.queued <- struct{}{}:
	default:
	}
}

// runQueue runs River only while its table has rows. An idle server so spends no connection, timer or query on it.
func (s *Service) runQueue(ctx context.Context) {
	for {
		if err := s.startOrStopQueue(ctx); err != nil && ctx.Err() == nil {
			s.core.Log.Warn("cannot run the job queue", "error", err)
		}
		select {
		case <-ctx.Done():
			// This fails only if its context ends.
			_ = s.queue.Stop(context.WithoutCancel(ctx))
			return
		case <-s.queued:
		case <-time.After(sweepInterval):
		}
	}
}

// startOrStopQueue relies on River's Start and Stop doing nothing the second time.
func (s *Service) startOrStopQueue(ctx context.Context) error {
	hasJobs, err := postgres.Value[bool](ctx, s.db, "look for jobs", `SELECT max(id) IS NOT NULL FROM river_job`, nil)
	if err != nil {
		return err
	}
	if hasJobs {
		return s.queue.Start(ctx)
	}
	return s.queue.Stop(ctx)
}

// warnings passes on River's warnings and errors, all as warnings: like other timed work, it recovers by itself.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, slog.LevelWarn)
}

func (w warnings) Handle(ctx context.Context, record slog.Record) error {
	record.Level = slog.LevelWarn
	return w.Handler.Handle(ctx, record)
}
