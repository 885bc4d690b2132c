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
		i.chosen = &pgconn.CancelRequestContextWatcherHandler{Conn: i.conn, CancelRequestDelay: cancelAfter, DeadlineDelay: cutAfter}
	}
	i.chosen.HandleCancel(ctx)
}

func (i *interrupter) HandleUnwatchAfterCancel() { i.chosen.HandleUnwatchAfterCancel() }
