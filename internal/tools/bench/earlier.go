package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

const (
	// peerCommit is the release that was timed beside the peer, so the targets are multiples of its rates.
	peerCommit = "4f176b5"
	// rounds is how often the two builds take turns at a measure, so that the machine's moods fall on both.
	rounds = 5
)

// contest is one measure of the two builds.
type contest struct {
	name string
	// lead is how many times peerCommit's rate is wanted. Against another commit, no slower is enough.
	lead float64
	of   func(*script, *contender) target
}

var contests = []contest{
	{"Agents views", 1, viewing(agentsPage)},
	{"Searches, common word", 1, viewing("/me/search?q=" + words["common"])},
	{"Searches, rare word", 1.5, viewing("/me/search?q=" + words["rare"])},
	// A click on the list loads the pane alone, in a release that can.
	{"Opening a conversation of 100", 3, func(_ *script, c *contender) target {
		return target{call: get(c.browser, c.conversation, "Meshdeck-List", "/me/messages")}
	}},
	{"Loading it with its list", 1, func(s *script, c *contender) target { return page(s, c.browser, "", c.conversation) }},
	{"REST: 50 agents", 2.1, func(_ *script, c *contender) target {
		return downloading(messaging.Participants, c.owner, messaging.ParticipantsRequest{Paging: api.Paging{Limit: 50}})
	}},
}

func viewing(address string) func(*script, *contender) target {
	return func(s *script, c *contender) target { return page(s, c.browser, "", address) }
}

// measureAgainst runs an earlier commit beside the present program, with the same data.
func measureAgainst(ctx context.Context, present harness.Program, dir string, opts options) (_ []verdict, err error) {
	if opts.against == "" || !opts.only.MatchString("against") {
		return nil, nil
	}
	fmt.Printf("\nagainst %s: %d agents, %d messages\n", opts.against, fleet.agents, fleet.messages)
	earlier, err := harness.BuildCommit(ctx, filepath.Join(dir, "earlier"), opts.against)
	if err != nil {
		return nil, err
	}
	// The present one is weighed alone, before another PostgreSQL shares its libraries' pages.
	var both [2]*contender
	for i, program := range []harness.Program{present, earlier} {
		c, dataDir := &contender{}, filepath.Join(dir, fmt.Sprint("contender-", i))
		c.process, err = program.Start(ctx, "serve", "--listen", "127.0.0.1:0", "--data-dir", dataDir, "--rate-limits=off")
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, c.process.Stop(os.Interrupt)) }()
		if err := c.signIn(ctx, program, dataDir); err != nil {
			return nil, fmt.Errorf("sign in to %s: %w", program, err)
		}
		if err := c.fill(ctx, opts.seed); err != nil {
			return nil, fmt.Errorf("load the data into %s: %w", program, err)
		}
		if c.memory, err = restingMemory(c.process); err != nil {
			return nil, err
		}
		both[i] = c
	}

	var judged outcome
	for _, contest := range contests {
		rates, err := contest.run(ctx, both, 4*opts.each)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", contest.name, err)
		}
		lead := contest.lead
		if opts.against != peerCommit {
			lead = 1
		}
		judged.judge(contest.name+", a second", fmt.Sprintf("%g times %s", lead, opts.against), rates[0] >= lead*rates[1],
			"%.2f times: %.0f against %.0f", rates[0]/rates[1], rates[0], rates[1])
	}
	now, then := both[0].memory, both[1].memory
	judged.judge("Memory at rest with that data and PostgreSQL (PSS)", "100 MiB", now.total() < 100,
		"%.0f MiB, %.0f of it PostgreSQL's, against %.0f", now.total(), now.postgres, then.total())
	return judged.verdicts, nil
}

// run returns each contender's median rate. The first round only warms up.
func (c contest) run(ctx context.Context, both [2]*contender, length time.Duration) (medians [2]float64, err error) {
	s := &script{ctx: ctx}
	targets := []target{c.of(s, both[0]), c.of(s, both[1])}
	if s.err != nil {
		return medians, s.err
	}
	var rates [2][]float64
	for range 1 + rounds {
		for i, t := range targets {
			rate, err := throughput(ctx, t.repeatable(), length)
			if err != nil {
				return medians, err
			}
			rates[i] = append(rates[i], rate)
		}
	}
	for i, all := range rates {
		medians[i] = slices.Sorted(slices.Values(all[1:]))[rounds/2]
	}
	return medians, nil
}
