package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// advisedSpare is what a pool should have beyond a server's need, for commands beside it.
const advisedSpare = 9

var errNotSessionMode = errors.New("the connection pooler passes one connection from client to client, as in transaction or statement " +
	"mode, and Meshdeck needs LISTEN, locks and settings that last: set PgBouncer's pool_mode = session, or connect to PostgreSQL directly")

// Demand is how many connections are needed at once: by this process, and by each server that is running already.
type Demand struct{ Own, EachServer int }

// CheckPooler refuses a pooler, such as PgBouncer, that is not in session mode or has too small a pool. Its settings cannot be read,
// and a client past its pool waits in silence. So this takes the connections that will be needed, and sees what it gets.
func CheckPooler(ctx context.Context, url string, demand Demand) error {
	config, err := parse(url)
	if err != nil {
		return err
	}
	// A prepared statement would itself fail in transaction mode.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	p := &probe{config: config.ConnConfig}
	defer p.close(ctx)
	if err := p.open(ctx); err != nil {
		return unreachable(p.config, err)
	}
	if err := p.identify(ctx); err != nil {
		return fmt.Errorf("the database at %s:%d takes connections and does not answer (%w): if that is PgBouncer, "+
			"raise its default_pool_size, and check that it reaches PostgreSQL", p.config.Host, p.config.Port, rootCause(err))
	}
	// A pooler greets its clients itself, and so with a number that is no backend's.
	if p.backends[0] == p.conns[0].PgConn().PID() {
		return nil
	}
	return p.fill(ctx, demand)
}

// probe is the connections that are held, and the process of PostgreSQL that answered each.
type probe struct {
	config   *pgx.ConnConfig
	conns    []*pgx.Conn
	backends []uint32
}

func (p *probe) fill(ctx context.Context, demand Demand) error {
	servers, err := Servers(ctx, p.conns[0])
	if err != nil {
		return err
	}
	need := demand.Own + demand.EachServer*len(servers)
	for {
		inPool, err := Value[int](ctx, p.conns[0], "count the pool's connections", `
			SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user`, nil)
		if err != nil {
			return err
		}
		if len(p.conns) >= demand.Own && inPool >= need {
			return p.confirm(ctx)
		}
		switch err := p.add(ctx); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errNotSessionMode):
			return err
		case err != nil:
			return p.tooFew(demand, len(servers), inPool)
		}
	}
}

func (p *probe) tooFew(demand Demand, servers, inPool int) error {
	// Others keep their part of the pool, and running servers may grow to their whole need.
	others := max(inPool-len(p.backends), (demand.EachServer+advisedSpare)*servers)
	size := others + demand.Own + advisedSpare
	return fmt.Errorf("the connection pooler stops at %d connections, which is too few: set PgBouncer's default_pool_size to %d or more, "+
		"with its max_client_conn and PostgreSQL's max_connections above that, or connect to PostgreSQL directly", inPool, size)
}

func (p *probe) add(ctx context.Context) error {
	if err := p.open(ctx); err != nil {
		return err
	}
	return p.identify(ctx)
}

func (p *probe) open(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return err
	}
	p.conns = append(p.conns, conn)
	return nil
}

// identify learns the newest connection's backend, which must be no other's.
func (p *probe) identify(ctx context.Context) error {
	backend, err := p.backendOf(ctx, p.conns[len(p.conns)-1])
	if err != nil {
		return err
	}
	if slices.Contains(p.backends, backend) {
		return errNotSessionMode
	}
	p.backends = append(p.backends, backend)
	return nil
}

// confirm finds out a pooler that hands out its many idle connections in turn.
func (p *probe) confirm(ctx context.Context) error {
	for i, conn := range slices.Backward(p.conns) {
		backend, err := p.backendOf(ctx, conn)
		if err != nil {
			return err
		}
		if backend != p.backends[i] {
			return errNotSessionMode
		}
	}
	return nil
}

func (p *probe) backendOf(ctx context.Context, conn *pgx.Conn) (uint32, error) {
	ctx, cancel := context.WithTimeout(ctx, p.config.ConnectTimeout)
	defer cancel()
	// Some poolers give a client a backend of its own once it has made a setting, as each of ours does.
	if err := Exec(ctx, conn, "make a setting", `SET meshdeck.probe = on`, nil); err != nil {
		return 0, err
	}
	return Value[uint32](ctx, conn, "ask which process answers", `SELECT pg_backend_pid()`, nil)
}

func (p *probe) close(ctx context.Context) {
	for _, conn := range p.conns {
		_ = conn.Close(ctx) // Nothing was written.
	}
	// One that timed out is sending a request to cancel. If the program ended now, that would be cut off: see canceller.
	for _, conn := range p.conns {
		select {
		case <-conn.PgConn().CleanupDone():
		case <-time.After(cutAfter):
		}
	}
}
