package web_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// No answer to a megabyte of input should come near these.
const (
	mostAllocated = 256 << 20
	longestAnswer = 10 * time.Second
)

var (
	oneIn = flag.Uint64("hostile-one-in", 7, "send one in this many of the invalid values, and one in its square of the extreme ones")
	seed  = flag.Uint64("hostile-seed", 1, "picks those cases, and the characters of long texts")
)

// A refusal counts a wrong password, leaves a toast, and keeps a draft.
var keptOnRefusal = []string{"identity.attempts", "dashboard.sessions", "dashboard.drafts"}

// movesByItself matches the columns that note that a caller was here, or that it has not been for a while.
const movesByItself = `^(last_(used|call|wait|seen)|served_by)`

// proof runs hostile requests against an estate, each on the same data.
type proof struct {
	estate
	// stranger is the account that requests are aimed at, and worker a project's agent that has begun a ticket.
	stranger, worker Caller
	// readers are signed in as everyone whom a request may bear on. The first is the owner.
	readers                   []*reader
	changedSQL, resetSQL      string
	requests, accepted, tours int
}

func newProof(t *testing.T) *proof {
	p := &proof{estate: newEstate(t)}
	p.furnish()
	t.Cleanup(func() { t.Logf("%d requests, %d accepted, %d followed by every page", p.requests, p.accepted, p.tours) })
	return p
}

// keep copies every table aside, to compare with and to go back to.
func (p *proof) keep() {
	Check(p.T, p.Messaging.CatchUp(p.T.Context()))
	type table struct{ schema, name, columns, compared string }
	targets := func(t *table) []any { return []any{&t.schema, &t.name, &t.columns, &t.compared} }
	tables, err := postgres.Collect(p.T.Context(), p.DB.Messaging, targets, `
		SELECT table_schema, table_name, string_agg(quote_ident(column_name), ','),
			string_agg(quote_ident(column_name), ',') FILTER (WHERE column_name !~ $1)
		FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE table_type = 'BASE TABLE' AND table_schema IN ('identity', 'messaging', 'projects', 'dashboard') AND is_generated = 'NEVER'
		GROUP BY 1, 2`, movesByItself)
	Check(p.T, err)
	p.SQL(`CREATE SCHEMA kept`)
	p.changedSQL, p.resetSQL = `SELECT concat_ws(' '`, `SET LOCAL session_replication_role = replica;`
	for _, t := range tables {
		live, kept := t.schema+"."+t.name, "kept."+t.schema+"_"+t.name
		p.SQL(`CREATE TABLE ` + kept + ` AS TABLE ` + live)
		p.resetSQL += fmt.Sprintf(`DELETE FROM %s; INSERT INTO %[1]s (%s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM %s;`,
			live, t.columns, kept)
		if !slices.Contains(keptOnRefusal, live) {
			rows := `ARRAY(SELECT ROW(` + t.compared + `)::text FROM %s ORDER BY 1)`
			p.changedSQL += fmt.Sprintf(`, CASE WHEN `+rows+` <> `+rows+` THEN '%[1]s' END`, live, kept)
		}
	}
	p.changedSQL += ")"
}

// picks thins the cases out by their names, so that a new call or field changes no other's.
func picks(oneIn uint64, name string) bool {
	sum := fnv.New64a()
	fmt.Fprint(sum, *seed, name)
	return sum.Sum64()>>8%oneIn == 0
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// request sends something, and returns the answer.
type request func() (status int, answer string)

// bounded holds a request to the rules for any: no 5xx, and bounded time and memory.
func (p *proof) bounded(what string, send request) (int, string) {
	p.T.Helper()
	memory, began := allocated(), time.Now()
	status, answer := send()
	memory, took := allocated()-memory, time.Since(began)
	if status == 0 || status >= 500 || memory > mostAllocated || took > longestAnswer {
		p.T.Errorf("%.300s: status %d after %s and %d MiB: %.300s", what, status, took, memory>>20, answer)
	}
	if p.requests++; status < 400 {
		p.accepted++
	}
	return status, answer
}

// try also checks that a refusal changed nothing, and puts the data back. With tour, it first loads everyone's pages on what was stored.
func (p *proof) try(what string, tour bool, send request) (int, string) {
	p.T.Helper()
	status, answer := p.bounded(what, send)
	changed := p.changed()
	switch drafted := p.Count(`SELECT count(*) FROM dashboard.drafts`) > 0; {
	case changed == "" && !drafted:
		return status, answer
	case changed != "" && status >= 400:
		// A service's timed work changes rows too, but not twice running.
		p.reset()
		if send(); p.changed() != "" {
			p.T.Errorf("%.300s was refused with %d, but changed %s", what, status, changed)
		}
	case tour:
		for _, failure := range p.tour() {
			p.T.Errorf("after %.300s, %s", what, failure)
		}
	}
	p.reset()
	return status, answer
}

// changed names the tables that differ from their copies.
func (p *proof) changed() (tables string) {
	Check(p.T, p.DB.Messaging.QueryRow(p.T.Context(), p.changedSQL).Scan(&tables))
	return tables
}

func (p *proof) reset() {
	// The digest's timed work must not straddle the reset.
	Check(p.T, p.Messaging.CatchUp(p.T.Context()))
	p.SQL(p.resetSQL)
}

func quoted(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
