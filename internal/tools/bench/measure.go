package main

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	warmUps    = 10
	minSamples = 20
	// headlineFactor makes a headline's measurements 2 s long by default.
	headlineFactor = 8
)

type percentiles struct{ median, p95, p99 time.Duration }

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

type result struct {
	target
	percentiles
	perSecond float64
}

// measureAll times what was asked for, and its floors. Only the small set has its throughput measured.
func (f *fixture) measureAll(ctx context.Context, targets []target) error {
	for _, t := range targets {
		isFloor := func(other target) bool { return other.floor == t.name && f.only.MatchString(other.name) }
		if !f.only.MatchString(t.name) && !slices.ContainsFunc(targets, isFloor) {
			continue
		}
		r, err := measure(ctx, t, f.each, f.size == sizes[0])
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		f.results = append(f.results, r)
	}
	return nil
}

func measure(ctx context.Context, t target, length time.Duration, underLoad bool) (result, error) {
	if t.headline {
		length *= headlineFactor
	}
	took, err := latency(ctx, t, length)
	if err != nil {
		return result{}, err
	}
	if !underLoad || t.workers == 0 {
		return result{target: t, percentiles: took}, nil
	}
	// The warm-up opens the workers' connections, and has each prepare its statements.
	if _, err := throughput(ctx, t, length/4); err != nil {
		return result{}, err
	}
	perSecond, err := throughput(ctx, t, length)
	if err != nil {
		return result{}, err
	}
	return result{target: t, percentiles: took, perSecond: perSecond}, nil
}

// latency makes one call at a time.
func latency(ctx context.Context, t target, length time.Duration) (percentiles, error) {
	skipped, samples := warmUps, minSamples
	if t.samples > 0 {
		skipped, samples, length = min(warmUps, t.samples/5), t.samples, 0
	}
	var took []time.Duration
	for end := time.Now().Add(length); time.Now().Before(end) || len(took) < skipped+samples; {
		if t.prepare != nil {
			if err := t.prepare(ctx); err != nil {
				return percentiles{}, err
			}
		}
		began := time.Now()
		if err := t.call(ctx, 0); err != nil {
			return percentiles{}, err
		}
		took = append(took, time.Since(began))
		if len(took) == skipped {
			end = time.Now().Add(length)
		}
	}
	return percentilesOf(took[skipped:]), nil
}

func percentilesOf(took []time.Duration) percentiles {
	slices.Sort(took)
	return percentiles{took[len(took)/2], took[len(took)*95/100], took[len(took)*99/100]}
}

func throughput(ctx context.Context, t target, length time.Duration) (float64, error) {
	var calls atomic.Int64
	var group errgroup.Group
	began := time.Now()
	for worker := range t.workers {
		group.Go(func() error {
			for time.Since(began) < length {
				if err := t.call(ctx, worker); err != nil {
					return err
				}
				calls.Add(1)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	return float64(calls.Load()) / time.Since(began).Seconds(), nil
}
