package main

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed data.sql
var dataSQL string

// load runs a script that writes rows directly, since a million calls would take longer than the benchmark.
func (st *stage) load(ctx context.Context, db *pgxpool.Pool, script string) error {
	s := st.size
	script = strings.NewReplacer(
		":account", "'"+st.account+"'", ":agents", fmt.Sprint(s.agents), ":messages", fmt.Sprint(s.messages),
		":cases", fmt.Sprint(s.cases), ":tickets", fmt.Sprint(s.tickets), ":seed", fmt.Sprint(st.seed),
	).Replace(script)
	for _, statements := range []string{script, "VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := db.Exec(ctx, statements); err != nil {
			return err
		}
	}
	return nil
}

func (st *stage) generate(ctx context.Context) error {
	if err := st.load(ctx, st.db.Messaging, dataSQL); err != nil {
		return err
	}
	began := time.Now()
	if err := st.await(ctx, time.Hour, `SELECT NOT EXISTS (SELECT FROM undigested)`); err != nil {
		return err
	}
	fmt.Printf("  indexing for search, after the load: %s\n", time.Since(began).Round(time.Second))
	if err := st.load(ctx, st.db.Messaging, ""); err != nil {
		return err
	}
	return st.db.Messaging.QueryRow(ctx, `
		SELECT (SELECT participant_id FROM members GROUP BY 1 ORDER BY count(*) DESC LIMIT 1),
			(SELECT id FROM channels WHERE kind = 'direct' ORDER BY last_seq DESC LIMIT 1),
			(SELECT id FROM channels WHERE mark = 'acme/#all')`).Scan(&st.agent, &st.channel, &st.everyone)
}

// await asks until a query says true.
func (st *stage) await(ctx context.Context, patience time.Duration, query string, args ...any) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for done := false; !done && err == nil; time.Sleep(patience / 6000) {
		err = st.db.Messaging.QueryRow(ctx, query, args...).Scan(&done)
	}
	return err
}
