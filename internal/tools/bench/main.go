// Command bench times every page and call of the real program, on a small and a large set of generated data.
//
// Machines differ and are noisy, so it also measures floors in the same run and reports ratios to them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"time"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

// size is how much data a run has.
type size struct {
	name                             string
	agents, messages, cases, tickets int
}

var sizes = []size{{"small", 200, 50_000, 100, 200}, {"large", 2_000, 1_000_000, 10_000, 20_000}}

// options are the command's flags.
type options struct {
	each time.Duration
	seed float64
	only *regexp.Regexp
	// against is the commit to run beside the present program, or "".
	against string
}

func main() {
	small := flag.Bool("small", false, "skip the large set")
	noSets := flag.Bool("no-sets", false, "skip both sets, which leaves the earlier commit and the storms")
	each := flag.Duration("each", 250*time.Millisecond,
		fmt.Sprintf("how long each measurement runs, and a headline's %d times as long", headlineFactor))
	seed := flag.Float64("seed", rand.Float64(), "the data's seed, from 0 to 1")
	only := flag.String("only", "", "time only what matches this regular expression")
	against := flag.String("against", peerCommit, "the earlier commit to run beside the present program, or nothing for none")
	flag.Parse()
	if *small {
		sizes = sizes[:1]
	}
	if *noSets {
		sizes = nil
	}
	fmt.Printf("%d cores, %s, seed %.4f\n", runtime.NumCPU(), runtime.Version(), *seed)
	opts := options{each: *each, seed: *seed, only: regexp.MustCompile(*only), against: *against}
	if err := run(context.Background(), opts); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, opts options) error {
	dir, err := os.MkdirTemp("", "meshdeck-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program, err := harness.Build(ctx, dir)
	if err != nil {
		return err
	}
	// A part that fails does not cost the figures of the others.
	comparison, failures := measureAgainst(ctx, program, dir, opts)
	var runs []outcome
	for _, s := range sizes {
		fmt.Printf("\n%s: %d agents, %d messages, %d open cases, %d tickets\n", s.name, s.agents, s.messages, s.cases, s.tickets)
		measured, err := measureSize(ctx, program, dir, s, opts)
		runs, failures = append(runs, measured), errors.Join(failures, err)
	}
	stormVerdicts, err := measureStorms(ctx, program, dir, opts)
	return errors.Join(failures, err, report(runs, comparison, stormVerdicts))
}
