package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

// requestPatience is how long a request waits for a connection, and for each statement.
const requestPatience = 6 * time.Second

// steward looks after a pool's connections while they are out. It is the pool's tracer, since those hooks also see what libraries do.
//
// A request takes its connection in its share's turn, and waits for nothing longer than requestPatience.
// What a connection has announced goes to the bus when it comes back, which is after its commit.
type steward struct {
	places *share.Queue
	// bus is nil while announcements are to go through NOTIFY.
	bus atomic.Pointer[Bus]
	// waited is how long requests have waited for their places, in nanoseconds.
	waited atomic.Int64
}

// loan is what the steward knows of a connection that is out.
type loan struct {
	// giveBack is nil for the server's own work, which takes no place.
	giveBack  func()
	announced []string
}

func loanOf(conn *pgconn.PgConn) *loan {
	const key = "loan"
	current, ok := conn.CustomData()[key].(*loan)
	if !ok {
		current = &loan{}
		conn.CustomData()[key] = current
	}
	return current
}

func stewardOf(pool *pgxpool.Pool) *steward { return pool.Config().ConnConfig.Tracer.(*steward) }

// Waited is how long all of a pool's users together have waited for its connections.
func Waited(pool *pgxpool.Pool) time.Duration {
	return time.Duration(stewardOf(pool).waited.Load()) + pool.Stat().EmptyAcquireWaitTime()
}

func (s *steward) install(config *pgxpool.Config) {
	s.places = share.NewQueue(int(config.MaxConns))
	config.ConnConfig.Tracer = s
	config.ConnConfig.BuildContextWatcherHandler = newInterrupter
	config.ConnConfig.OnNotice = func(conn *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Code == announcementCode {
			current := loanOf(conn)
			current.announced = append(current.announced, notice.Message)
		}
	}
}

// step is one wait of a request, for a connection or for a statement.
type step struct {
	end      context.CancelFunc
	giveBack func()
}

type stepKey struct{}

func beginStep(ctx context.Context) (context.Context, *step) {
	if share.Of(ctx) == nil {
		return ctx, nil
	}
	ctx, end := context.WithTimeout(ctx, requestPatience)
	begun := &step{end: end}
	return context.WithValue(ctx, stepKey{}, begun), begun
}

func endStep(ctx context.Context) *step {
	begun, ok := ctx.Value(stepKey{}).(*step)
	if ok {
		begun.end()
	}
	return begun
}

func (s *steward) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	ctx, begun := beginStep(ctx)
	if begun != nil {
		began := time.Now()
		// This fails only once ctx has ended, and then so does the pool.
		begun.giveBack, _ = s.places.Take(ctx, share.Of(ctx))
		s.waited.Add(int64(time.Since(began)))
	}
	return ctx
}

func (s *steward) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, acquired pgxpool.TraceAcquireEndData) {
	begun := endStep(ctx)
	if begun == nil || begun.giveBack == nil {
		return
	}
	if acquired.Err != nil {
		begun.giveBack()
		return
	}
	loanOf(acquired.Conn.PgConn()).giveBack = begun.giveBack
}

func (s *steward) TraceRelease(_ *pgxpool.Pool, released pgxpool.TraceReleaseData) {
	conn := released.Conn.PgConn()
	current := loanOf(conn)
	if bus := s.bus.Load(); bus != nil {
		bus.relay(current.announced)
		if conn.IsClosed() {
			bus.doubt()
		}
	}
	if current.giveBack != nil {
		current.giveBack()
	}
	*current = loan{}
}

func (s *steward) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	ctx, _ = beginStep(ctx)
	return ctx
}

func (s *steward) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	ctx, _ = beginStep(ctx)
	return ctx
}

func (s *steward) TraceCopyFromStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceCopyFromStartData) context.Context {
	ctx, _ = beginStep(ctx)
	return ctx
}

func (s *steward) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	endStep(ctx)
}
func (s *steward) TraceBatchEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchEndData) {
	endStep(ctx)
}
func (s *steward) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}

func (s *steward) TraceCopyFromEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceCopyFromEndData) {
	endStep(ctx)
}
