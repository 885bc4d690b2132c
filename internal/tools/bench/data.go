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
func (f *fixture) load(ctx context.Context, db *pgxpool.Pool, script string) error {
	s := f.size
	_, err := db.Exec(ctx, strings.NewReplacer(
		":account", "'"+f.account+"'", ":agents", fmt.Sprint(s.agents), ":messages", fmt.Sprint(s.messages),
		":cases", fmt.Sprint(s.cases), ":tickets", fmt.Sprint(s.tickets), ":seed", fmt.Sprint(f.seed),
	).Replace(vocabularySQL+script))
	return err
}

// generate makes all that the reads look at.
func (f *fixture) generate(ctx context.Context) error {
	s := &script{ctx: ctx}
	s.try(func() error { return f.load(ctx, f.db.Messaging, dataSQL+moderationSQL) })
	began := time.Now()
	s.try(func() error { return f.await(ctx, time.Hour, `SELECT NOT EXISTS (SELECT FROM unindexed_messages)`) })
	fmt.Printf("  indexing for search, after the load: %s\n", time.Since(began).Round(time.Second))
	var agent, longest, everyone string
	var last int
	s.try(func() error {
		return f.db.Messaging.QueryRow(ctx, `
			SELECT (
					SELECT participant_id FROM members JOIN participants p ON p.id = participant_id
					WHERE p.kind = 'standing' GROUP BY 1 ORDER BY count(*) DESC LIMIT 1
				),
				(SELECT id FROM channels WHERE mark = 'acme/#all'), id, last_seq
			FROM channels WHERE kind = 'direct' ORDER BY last_seq DESC LIMIT 1`).Scan(&agent, &everyone, &longest, &last)
	})
	f.ids = map[string]string{
		"agent":        agent,
		"member":       agent,
		"key":          "l1",
		"conversation": longest,
		"last 100":     strconv.Itoa(last - 100),
		"channel":      everyone,
	}
	f.addNeighbour(s)
	f.addRemovals(s)
	f.addProject(s)
	f.addInbox(s)
	for _, statement := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		s.try(func() error {
			_, err := f.db.Messaging.Exec(ctx, statement)
			return err
		})
	}
	return s.err
}

// await asks until a query says true.
func (f *fixture) await(ctx context.Context, timeout time.Duration, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		var done bool
		if err := f.db.Messaging.QueryRow(ctx, query, args...).Scan(&done); err != nil {
			return fmt.Errorf("wait for the database: %w", err)
		}
		if done {
			return nil
		}
		time.Sleep(timeout / 6000)
	}
}
