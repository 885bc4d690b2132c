package web_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	projectsservice "github.com/meshdeck/meshdeck/services/projects"
)

// No answer to a megabyte of input should come near these.
const (
	mostAllocated = 256 << 20
	longestAnswer = 10 * time.Second
)

var (
	oneIn = flag.Uint64("hostile-one-in", 21, "send one in this many of the invalid values, and one in its square of the extreme ones")
	seed  = flag.Uint64("hostile-seed", 1, "picks those cases, and the characters of long texts")
)

// A refusal counts a wrong password, leaves a toast, and keeps a draft.
var keptOnRefusal = []string{"identity.attempts", "dashboard.sessions", "dashboard.drafts"}

// movesByItself matches the columns that note that a caller was here, that it has not been for a while, or that an alert is due.
const movesByItself = `^(last_(used|call|wait|seen)|served_by|alert_due)`

// inputSweep runs hostile requests against a fixture, each on the same data.
type inputSweep struct {
	fixture
	// stranger is the account that requests are aimed at, and projectAgent a project's agent that has begun a ticket.
	stranger, projectAgent Caller
	// machine is the owner's, and has reported the session ids["reported session"].
	machine Caller
	// inBrowser is the owner, as the dashboard calls for them.
	inBrowser Caller
	// subscriber is another account's browser, which has the subscription.
	subscriber   Caller
	subscription J
	// readers are signed in as everyone whom a request may bear on. The first is the owner.
	readers []*reader
	// changedSQL names the tables that differ from the snapshot, and resetSQL restores it.
	changedSQL, resetSQL string
	// These are counted for the log.
	requests, accepted, pageLoads int
}

func newInputSweep(t *testing.T) *inputSweep {
	sweep := &inputSweep{fixture: newFixture(t)}
	sweep.addSweepData()
	t.Cleanup(func() {
		t.Logf("%d requests, %d accepted, %d followed by every page", sweep.requests, sweep.accepted, sweep.pageLoads)
	})
	return sweep
}

// snapshot copies every table aside, to compare with and to go back to.
func (sweep *inputSweep) snapshot() {
	sweep.catchUp()
	tables, err := postgres.Rows[copiedTable](sweep.T.Context(), sweep.DB.Messaging, "list the tables", `
		SELECT table_schema AS schema, table_name AS name,
			string_agg(quote_ident(column_name), ',') AS columns,
			string_agg(quote_ident(column_name), ',') FILTER (WHERE column_name !~ @moving) AS compared_columns
		FROM information_schema.columns
		JOIN information_schema.tables USING (table_schema, table_name)
		WHERE table_type = 'BASE TABLE'
			AND table_schema IN ('common', 'identity', 'messaging', 'projects', 'dashboard')
			AND table_name NOT IN ('river_leader', 'river_queue')
			AND is_generated = 'NEVER'
		GROUP BY 1, 2`,
		postgres.Args{"moving": movesByItself})
	Check(sweep.T, err)

	sweep.SQL(`CREATE SCHEMA kept`)
	// As a replica, a session fires no trigger and checks no foreign key, so the tables can be refilled in any order.
	sweep.resetSQL = `SET LOCAL session_replication_role = replica;`
	var comparisons []string
	for _, table := range tables {
		sweep.SQL(`CREATE TABLE ` + table.copyName() + ` AS TABLE ` + table.liveName())
		sweep.resetSQL += table.restoreSQL()
		if !slices.Contains(keptOnRefusal, table.liveName()) {
			comparisons = append(comparisons, table.nameIfChangedSQL())
		}
	}
	sweep.changedSQL = `SELECT array_to_string(ARRAY[` + strings.Join(comparisons, ", ") + `], ' ')`
}

// copiedTable is one table of the snapshot. Columns and ComparedColumns are lists in SQL.
type copiedTable struct{ Schema, Name, Columns, ComparedColumns string }

func (c copiedTable) liveName() string { return c.Schema + "." + c.Name }
func (c copiedTable) copyName() string { return "kept." + c.Schema + "_" + c.Name }

func (c copiedTable) restoreSQL() string {
	return fmt.Sprintf(`DELETE FROM %[1]s; INSERT INTO %[1]s (%[2]s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM %[3]s;`,
		c.liveName(), c.Columns, c.copyName())
}

func (c copiedTable) nameIfChangedSQL() string {
	rowsOf := func(table string) string {
		return fmt.Sprintf(`ARRAY(SELECT ROW(%s)::text FROM %s ORDER BY 1)`, c.ComparedColumns, table)
	}
	return fmt.Sprintf(`CASE WHEN %s <> %s THEN '%s' END`, rowsOf(c.liveName()), rowsOf(c.copyName()), c.liveName())
}

// catchUp has the services do now what they would soon do in the background.
func (sweep *inputSweep) catchUp() {
	sweep.CatchUp()
	Check(sweep.T, projectsservice.PurgeDeleted(sweep.T.Context(), sweep.DB.Projects))
}

// extremesOneIn thins the extreme values out further than the invalid ones, since each takes many requests.
func extremesOneIn() uint64 { return *oneIn * *oneIn }

// isSampled thins the cases out by their names, so that a new call or field changes no other's.
func isSampled(oneIn uint64, name string) bool {
	sum := fnv.New64a()
	fmt.Fprint(sum, *seed, name)
	return sum.Sum64()>>8%oneIn == 0
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// sendFunc sends something, and returns the answer.
type sendFunc func() (status int, answer string)

// sendBounded holds a request to the rules for any: no 5xx, and bounded time and memory.
func (sweep *inputSweep) sendBounded(what string, send sendFunc) (int, string) {
	sweep.T.Helper()
	memory, began := allocated(), time.Now()
	status, answer := send()
	memory, took := allocated()-memory, time.Since(began)
	if status == 0 || status >= 500 || memory > mostAllocated || took > longestAnswer {
		sweep.T.Errorf("%.300s: status %d after %s and %d MiB: %.300s", what, status, took, memory>>20, answer)
	}
	sweep.requests++
	if status < 400 {
		sweep.accepted++
	}
	return status, answer
}

// try also checks that a refusal changed nothing, and puts the data back.
// With thenLoadPages, it first loads everyone's pages on what was stored.
func (sweep *inputSweep) try(what string, thenLoadPages bool, send sendFunc) (int, string) {
	sweep.T.Helper()
	status, answer := sweep.sendBounded(what, send)
	changed := sweep.changed()
	drafted := sweep.Count(`SELECT count(*) FROM dashboard.drafts`) > 0
	switch {
	case changed == "" && !drafted:
		return status, answer
	case changed != "" && status >= 400:
		// A service's timed work changes rows too, but not twice running.
		sweep.reset()
		send()
		if sweep.changed() != "" {
			sweep.T.Errorf("%.300s was refused with %d, but changed %s", what, status, changed)
		}
	case thenLoadPages:
		for _, failure := range sweep.loadAllPages() {
			sweep.T.Errorf("after %.300s, %s", what, failure)
		}
	}
	sweep.reset()
	return status, answer
}

// changed names the tables that differ from their copies.
func (sweep *inputSweep) changed() string {
	var tables string
	Check(sweep.T, sweep.DB.Messaging.QueryRow(sweep.T.Context(), sweep.changedSQL).Scan(&tables))
	return tables
}

func (sweep *inputSweep) reset() {
	// Background work must not straddle the reset.
	sweep.catchUp()
	sweep.SQL(sweep.resetSQL)
}

func toJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
