package main

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

var (
	//go:embed vocabulary.sql
	vocabularySQL string
	//go:embed data.sql
	dataSQL string
	//go:embed moderation.sql
	moderationSQL string
	//go:embed projects.sql
	projectsSQL string
)

// load runs a script that writes rows directly, since a million calls would take longer than the benchmark.
func (st *stage) load(ctx context.Context, db *pgxpool.Pool, script string) error {
	s := st.size
	_, err := db.Exec(ctx, strings.NewReplacer(
		":account", "'"+st.account+"'", ":agents", fmt.Sprint(s.agents), ":messages", fmt.Sprint(s.messages),
		":cases", fmt.Sprint(s.cases), ":tickets", fmt.Sprint(s.tickets), ":seed", fmt.Sprint(st.seed),
	).Replace(vocabularySQL+script))
	return err
}

// generate makes all that the reads look at.
func (st *stage) generate(ctx context.Context) error {
	s := &script{ctx: ctx}
	s.try(func() error { return st.load(ctx, st.db.Messaging, dataSQL+moderationSQL) })
	began := time.Now()
	s.try(func() error { return st.await(ctx, time.Hour, `SELECT NOT EXISTS (SELECT FROM unindexed_messages)`) })
	fmt.Printf("  indexing for search, after the load: %s\n", time.Since(began).Round(time.Second))
	var agent, longest, everyone string
	var last int
	s.try(func() error {
		return st.db.Messaging.QueryRow(ctx, `
			SELECT (SELECT participant_id FROM members GROUP BY 1 ORDER BY count(*) DESC LIMIT 1), (SELECT id FROM channels WHERE mark = 'acme/#all'), id, last_seq
			FROM channels WHERE kind = 'direct' ORDER BY last_seq DESC LIMIT 1`).Scan(&agent, &everyone, &longest, &last)
	})
	st.ids = map[string]string{"agent": agent, "member": agent, "key": "l1", "conversation": longest, "last 100": strconv.Itoa(last - 100), "channel": everyone}
	st.addNeighbour(s)
	st.addRemovals(s)
	st.addProject(s)
	for _, statement := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		s.try(func() error {
			_, err := st.db.Messaging.Exec(ctx, statement)
			return err
		})
	}
	return s.err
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
