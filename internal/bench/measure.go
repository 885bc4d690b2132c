package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	warmUps    = 10
	minSamples = 20
)

type result struct {
	target
	median, p95 time.Duration
	perSecond   float64
}

func measureAll(ctx context.Context, targets []target, opts options) (results []result, err error) {
	for _, t := range targets {
		if !opts.only.MatchString(t.name) && !strings.HasPrefix(t.name, "floor") {
			continue
		}
		r := result{target: t}
		if r.median, r.p95, err = latency(ctx, t, opts.each); err == nil {
			r.perSecond, err = throughput(ctx, t, opts.each)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.name, err)
		}
		results = append(results, r)
	}
	return results, nil
}

// latency makes one call at a time.
func latency(ctx context.Context, t target, length time.Duration) (median, p95 time.Duration, err error) {
	var took []time.Duration
	for end := time.Now().Add(length); time.Now().Before(end) || len(took) < warmUps+minSamples; {
		time.Sleep(t.pause)
		began := time.Now()
		if err := t.call(ctx, 0); err != nil {
			return 0, 0, err
		}
		took = append(took, time.Since(began))
	}
	took = took[warmUps:]
	slices.Sort(took)
	return took[len(took)/2], took[len(took)*95/100], nil
}

func throughput(ctx context.Context, t target, length time.Duration) (float64, error) {
	var calls atomic.Int64
	var group errgroup.Group
	began := time.Now()
	for worker := range t.workers {
		group.Go(func() (err error) {
			for ; err == nil && time.Since(began) < length; calls.Add(1) {
				err = t.call(ctx, worker)
			}
			return err
		})
	}
	err := group.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds(), err
}

// report prints the first run, slowest first, and how much slower the last run was.
func report(runs [][]result) error {
	named := func(results []result, name string) result {
		return results[slices.IndexFunc(results, func(r result) bool { return r.name == name })]
	}
	small, large := slices.Clone(runs[0]), runs[len(runs)-1]
	slices.SortStableFunc(small, func(a, b result) int { return cmp.Compare(b.median, a.median) })
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\n\tmedian ms\tp95 ms\ta second\tof its floor\tlarge: median ms\tp95 ms\tslower by")
	for _, r := range small {
		rate, share, growth := "", "", "\t\t"
		if r.workers > 0 {
			rate = fmt.Sprintf("%.0f", r.perSecond)
		}
		if r.floor != "" {
			share = fmt.Sprintf("%.2f", r.perSecond/named(small, r.floor).perSecond)
		}
		if l := named(large, r.name); len(runs) > 1 {
			growth = fmt.Sprintf("%.2f\t%.2f\t%.1f×", l.median.Seconds()*1000, l.p95.Seconds()*1000, float64(l.median)/float64(r.median))
		}
		_, _ = fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%s\t%s\t%s\n", r.name, r.median.Seconds()*1000, r.p95.Seconds()*1000, rate, share, growth)
	}
	return table.Flush()
}
