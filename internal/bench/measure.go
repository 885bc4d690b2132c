package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"sync/atomic"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	warmUps    = 10
	minSamples = 20
)

type percentiles struct{ median, p95, p99 time.Duration }

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

type result struct {
	target
	percentiles
	perSecond float64
}

func measureAll(ctx context.Context, targets []target, opts options) (results []result, err error) {
	for _, t := range targets {
		isFloor := func(other target) bool { return other.floor == t.name && opts.only.MatchString(other.name) }
		if !opts.only.MatchString(t.name) && !slices.ContainsFunc(targets, isFloor) {
			continue
		}
		r := result{target: t}
		if r.percentiles, err = latency(ctx, t, opts.each); err == nil {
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
func latency(ctx context.Context, t target, length time.Duration) (percentiles, error) {
	var took []time.Duration
	for end := time.Now().Add(length); time.Now().Before(end) || len(took) < warmUps+minSamples; {
		if t.prepare != nil {
			t.prepare()
		}
		began := time.Now()
		if err := t.call(ctx, 0); err != nil {
			return percentiles{}, err
		}
		if took = append(took, time.Since(began)); t.once {
			return percentiles{took[0], took[0], took[0]}, nil
		}
	}
	took = took[warmUps:]
	slices.Sort(took)
	return percentiles{took[len(took)/2], took[len(took)*95/100], took[len(took)*99/100]}, nil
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
func report(runs [][]result, opts options) error {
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
		if r.floor != "" && r.workers > 0 && opts.only.MatchString(r.name) {
			share = fmt.Sprintf("%.2f", r.perSecond/named(small, r.floor).perSecond)
		}
		if l := named(large, r.name); len(runs) > 1 {
			growth = fmt.Sprintf("%.2f\t%.2f\t%.1f×", ms(l.median), ms(l.p95), float64(l.median)/float64(r.median))
		}
		_, _ = fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%s\t%s\t%s\n", r.name, ms(r.median), ms(r.p95), rate, share, growth)
	}
	return table.Flush()
}
