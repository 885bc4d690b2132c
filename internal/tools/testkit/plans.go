package testkit

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/tidwall/gjson"
)

// Plan is what one statement did when it ran.
type Plan struct {
	SQL string
	// RowsRead counts the rows that it took from tables, wanted or not, and those that its joins compared in vain.
	RowsRead int64
	// Functions names those that it read rows from. One of ours is here only if the planner could not write it into the statement.
	Functions []string
}

// RecordPlans has PostgreSQL log how it runs each of a pool's statements from now on, and has the pool plan them afresh.
func (w *World) RecordPlans(pool *pgxpool.Pool) {
	w.T.Helper()
	database := pgx.Identifier{pool.Config().ConnConfig.Database}.Sanitize()
	for _, setting := range []string{
		"session_preload_libraries = auto_explain", "auto_explain.log_min_duration = 0", "auto_explain.log_format = json",
		"auto_explain.log_analyze = on", "auto_explain.log_timing = off",
	} {
		w.SQL("ALTER DATABASE " + database + " SET " + setting)
	}
	pool.Reset()
}

// Plans returns what was recorded while work ran. That may include the server's timed work.
func (w *World) Plans(work func()) []Plan {
	w.T.Helper()
	before := len(w.DatabaseLog())
	work()
	var plans []Plan
	for _, entry := range strings.Split(w.DatabaseLog()[before:], " plan:\n")[1:] {
		explained := gjson.Parse(entry)
		plan := Plan{SQL: explained.Get("Query Text").Str}
		plan.add(explained.Get("Plan"))
		plans = append(plans, plan)
	}
	if len(plans) == 0 {
		w.T.Fatal("no plan was recorded")
	}
	return plans
}

// add counts a node of a plan, and those below it. Its figures are for each time that it ran.
func (p *Plan) add(node gjson.Result) {
	rows := node.Get("Rows Removed by Filter").Float() + node.Get("Rows Removed by Join Filter").Float()
	if strings.HasSuffix(node.Get("Node Type").Str, " Scan") && node.Get("Relation Name").Exists() {
		rows += node.Get("Actual Rows").Float()
	}
	p.RowsRead += int64(rows * node.Get("Actual Loops").Float())
	if name := node.Get("Function Name").Str; name != "" {
		p.Functions = append(p.Functions, name)
	}
	for _, below := range node.Get("Plans").Array() {
		p.add(below)
	}
}

// rowSources are the functions that a statement is meant to call for rows.
var rowSources = []string{"unnest", "json_each_text", "json_populate_recordset", "json_to_recordset", "generate_series", "first_seq_at"}

// ReadsAtMost fails if one of work's statements reads more rows than a limit, or calls a function that it should have inlined.
func (w *World) ReadsAtMost(limit int64, work func()) {
	w.T.Helper()
	for _, plan := range w.Plans(work) {
		// A statement with no argument is one of the server's timed sweeps, which are meant to read a table through.
		if !strings.Contains(plan.SQL, "$1") {
			continue
		}
		if plan.RowsRead > limit {
			w.T.Errorf("this read %d rows, and may read %d: %s", plan.RowsRead, limit, plan.SQL)
		}
		for _, name := range plan.Functions {
			if !slices.Contains(rowSources, name) {
				w.T.Errorf("%s was not inlined, so it is planned again at each call: %s", name, plan.SQL)
			}
		}
	}
}
