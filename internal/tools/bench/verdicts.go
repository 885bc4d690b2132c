package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// garbageAllowance is in MiB. A short export ends before the heap has grown to where the collector holds it.
const garbageAllowance = 32

// verdict says whether a target was met. What a run does not measure gets none.
type verdict struct {
	name, target, measured string
	met                    bool
}

func (o *outcome) judge(name, target string, met bool, format string, figures ...any) {
	o.verdicts = append(o.verdicts, verdict{name, target, fmt.Sprintf(format, figures...), met})
}

func printVerdicts(table io.Writer, small, large *outcome) {
	small.judgeSends()
	small.judgePush()
	var slower []result
	if large != nil {
		slower = small.judgeGrowth(large)
		small.judgeSearch(large)
		small.judgeExport(large)
		small.judgeInbox(large)
	}
	if len(slower) > 0 {
		_, _ = fmt.Fprintln(table, "\nMore than twice as slow on the large set:")
	}
	for _, r := range slower {
		_, _ = fmt.Fprintf(table, "%s\t%.1f×\n", r.name, large.slowdown(r))
	}
	printJudged(table, small.verdicts)
}

func printJudged(table io.Writer, verdicts []verdict) {
	_, _ = fmt.Fprintln(table, "\n\ttarget\tmeasured\t")
	for _, v := range verdicts {
		word := "missed"
		if v.met {
			word = "met"
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", v.name, v.target, v.measured, word)
	}
}

func (o *outcome) judgeSends() {
	rest, _ := o.result(restSend)
	if share, measured := o.share(rest); measured {
		o.judge("Durable sends over REST", "0.5 of their floor", share >= 0.5, "%.2f", share)
	}
	mcp, _ := o.result(mcpSend)
	if share, measured := o.share(mcp); measured {
		o.judge("Sends over MCP", "within 1.5 times REST", 1/share <= 1.5, "%.2f times", 1/share)
	}
}

// judgeGrowth returns what is more than twice as slow on the large set, worst first.
func (o *outcome) judgeGrowth(large *outcome) []result {
	bounded := slices.DeleteFunc(slices.Clone(o.results), func(r result) bool { return r.whole || strings.HasPrefix(r.name, "floor") })
	slower := slices.DeleteFunc(slices.Clone(bounded), func(r result) bool { return large.slowdown(r) <= 2 })
	slices.SortFunc(slower, func(a, b result) int { return cmp.Compare(large.slowdown(b), large.slowdown(a)) })
	if len(bounded) > 0 {
		o.judge("More than twice as slow on the large set", "none", len(slower) == 0, "%d of %d", len(slower), len(bounded))
	}
	return slower
}

var searching = regexp.MustCompile(`search|[?&]q=`)

func (o *outcome) judgeSearch(large *outcome) {
	searches := slices.DeleteFunc(slices.Clone(large.results), func(r result) bool { return !searching.MatchString(r.name) })
	if len(searches) > 0 {
		worst := slices.MaxFunc(searches, func(a, b result) int { return cmp.Compare(a.p95, b.p95) })
		o.judge("The slowest search of the large set, at p95", "50 ms", ms(worst.p95) < 50, "%.1f ms: %s", ms(worst.p95), worst.name)
	}
}

func (o *outcome) judgeExport(large *outcome) {
	short, measured := o.result(accountExport)
	if !measured {
		return
	}
	long, _ := large.result(accountExport)
	o.judge("Export in linear time, per 100,000 messages", "large within 1.5 times small",
		large.pace(long) <= 1.5*o.pace(short), "%.2f s small; %.2f s large", o.pace(short), large.pace(long))
	o.judge("Export in constant memory",
		fmt.Sprintf("large within %d MiB of small", garbageAllowance),
		large.exportGrowth <= o.exportGrowth+garbageAllowance,
		"%.0f MiB small; %.0f MiB large", o.exportGrowth, large.exportGrowth)
}
