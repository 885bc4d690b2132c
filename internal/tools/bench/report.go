package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

// outcome is all that was measured on one set.
type outcome struct {
	size     size
	results  []result
	verdicts []verdict
	// exportGrowth is how many MiB the server grew by while it exported the account.
	exportGrowth float64
	// firstPush is how long the first question took to reach the push service, which has to start the job queue.
	firstPush time.Duration
}

func (o *outcome) result(name string) (result, bool) {
	i := slices.IndexFunc(o.results, func(r result) bool { return r.name == name })
	if i < 0 {
		return result{}, false
	}
	return o.results[i], true
}

// share is a result's speed as a part of its floor's: by throughput, or for a single write by median.
func (o *outcome) share(r result) (float64, bool) {
	floor, measured := o.result(r.floor)
	if r.workers == 0 {
		return float64(floor.median) / float64(r.median), measured
	}
	return r.perSecond / floor.perSecond, measured
}

// slowdown is how many times as long a result took here as it did on the small set.
func (o *outcome) slowdown(small result) float64 {
	large, _ := o.result(small.name)
	return float64(large.median) / float64(small.median)
}

// report prints every result, and then the targets.
func report(runs []outcome, others ...[]verdict) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if len(runs) > 0 {
		printSets(table, runs)
	}
	for _, verdicts := range others {
		if len(verdicts) > 0 {
			printJudged(table, verdicts)
		}
	}
	return table.Flush()
}

func printSets(table io.Writer, runs []outcome) {
	small := &runs[0]
	var large *outcome
	if len(runs) > 1 {
		large = &runs[1]
	}
	printResults(table, small, large)
	printWhole(table, runs)
	printVerdicts(table, small, large)
}

func printResults(table io.Writer, small, large *outcome) {
	results := slices.Clone(small.results)
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(b.median, a.median) })
	_, _ = fmt.Fprintln(table, "\n\tkB\tmedian ms\tp95 ms\ta second\tof its floor\tlarge: median ms\tp95 ms\tslower by")
	for _, r := range results {
		size, rate, share, growth := "", "", "", "\t\t"
		if r.bytes > 0 {
			size = fmt.Sprintf("%.1f", float64(r.bytes)/1000)
		}
		if r.workers > 0 {
			rate = fmt.Sprintf("%.0f", r.perSecond)
		}
		if part, measured := small.share(r); measured {
			share = fmt.Sprintf("%.2f", part)
		}
		if large != nil {
			l, _ := large.result(r.name)
			growth = fmt.Sprintf("%.2f\t%.2f\t%.1f×", ms(l.median), ms(l.p95), large.slowdown(r))
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%.2f\t%.2f\t%s\t%s\t%s\n", r.name, size, ms(r.median), ms(r.p95), rate, share, growth)
	}
}

// pace is a result's seconds for each 100,000 messages.
func (o *outcome) pace(r result) float64 {
	return r.median.Seconds() * 100_000 / float64(o.size.messages)
}

// printWhole prints what handles every message.
func printWhole(table io.Writer, runs []outcome) {
	heading := "\n\tset\tseconds\tper 100,000 messages\tthe server's peak growth\n"
	for _, name := range []string{accountExport, backupCommand, restoreCommand} {
		for _, run := range runs {
			r, measured := run.result(name)
			if !measured {
				continue
			}
			growth := ""
			if name == accountExport {
				growth = fmt.Sprintf("%.0f MiB", run.exportGrowth)
			}
			_, _ = fmt.Fprintf(table, "%s%s\t%s\t%.2f\t%.2f\t%s\n", heading, name, run.size.name, r.median.Seconds(), run.pace(r), growth)
			heading = ""
		}
	}
}
