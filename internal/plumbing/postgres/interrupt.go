package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

// A statement whose caller has gone gets a moment to finish, and is then cancelled. Either way its outcome is known, and its
// connection kept. Only a database that does not answer at all has the connection cut.
const cancelAfter, cutAfter = 100 * time.Millisecond, time.Second

// interrupter ends what a connection is doing when its context ends. Only a request gets that moment: the server's own work
// includes waiting for notifications, which nothing but a deadline ends, and which the job queue interrupts as it starts.
type interrupter struct {
	conn   *pgconn.PgConn
	loan   *loan
	chosen ctxwatch.Handler
}

func newInterrupter(conn *pgconn.PgConn) ctxwatch.Handler {
	return &interrupter{conn: conn, loan: loanOf(conn)}
}

func (i *interrupter) HandleCancel(ctx context.Context) {
	i.chosen = &pgconn.DeadlineContextWatcherHandler{Conn: i.conn.Conn()}
	if i.loan.giveBack != nil {
		i.chosen = &canceller{conn: i.conn}
	}
	i.chosen.HandleCancel(ctx)
}

func (i *interrupter) HandleUnwatchAfterCancel() { i.chosen.HandleUnwatchAfterCancel() }

// canceller asks PostgreSQL to cancel a statement, and waits until that request has been dealt with, so that it cannot hit the next
// statement. pgx's own hangs up on the request as soon as the statement ends, which crashes PgBouncer 1.18.
type canceller struct {
	conn    *pgconn.PgConn
	request *time.Timer
	done    chan struct{}
}

func (c *canceller) HandleCancel(ctx context.Context) {
	deadline := time.Now().Add(cutAfter)
	_ = c.conn.Conn().SetDeadline(deadline) // It fails only on a closed connection.
	c.done = make(chan struct{})
	c.request = time.AfterFunc(cancelAfter, func() {
		defer close(c.done)
		ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		_ = c.conn.CancelRequest(ctx) // If it does not arrive, the deadline cuts the connection.
	})
}

func (c *canceller) HandleUnwatchAfterCancel() {
	if !c.request.Stop() {
		<-c.done
	}
	_ = c.conn.Conn().SetDeadline(time.Time{})
}
