package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

// fleet is the size at which the peer was measured.
var fleet = size{agents: 200, messages: 50_000}

// contender is one build of the program. Releases' tables differ, so it is set up only by commands and calls that all of them have.
type contender struct {
	person
	process *harness.Process
	// conversation is the address of the last 100 messages of the longest.
	conversation string
	memory       memory
}

func (c *contender) signIn(ctx context.Context, program harness.Program, dataDir string) error {
	link, err := program.Run(ctx, "account", "add", "acme", "--data-dir", dataDir)
	if err != nil {
		return err
	}
	token, err := program.Run(ctx, "account", "token", "acme", "--data-dir", dataDir)
	if err != nil {
		return err
	}
	c.person = newPerson(c.process.Origin, token)
	return c.browser.UseLink(ctx, link, password)
}

// fill sends the messages that a seed stands for. A few agents, conversations and words carry most of them.
func (c *contender) fill(ctx context.Context, seed float64) error {
	random := rand.New(rand.NewPCG(math.Float64bits(seed), 0))
	s := &script{ctx: ctx}
	agents := make([]api.Client, fleet.agents)
	for i := range agents {
		agents[i] = newAgent(s, c.owner, fmt.Sprint("agent-", i), messaging.Profile{Title: fmt.Sprint("Looks after service number ", i)})
	}
	if s.err != nil {
		return s.err
	}
	pairs := make([][2]int, 3*fleet.agents)
	for i := range pairs {
		one := skewed(random, fleet.agents)
		pairs[i] = [2]int{one, (one + 1 + random.IntN(fleet.agents-1)) % fleet.agents}
	}
	send := func(pair [2]int, side int, text string) (messaging.Sent, error) {
		return messaging.Send.Do(ctx, agents[pair[side]], messaging.SendRequest{To: fmt.Sprint("acme/agent-", pair[1-side]), Text: text})
	}

	vocabulary := newVocabulary(random)
	var group errgroup.Group
	group.SetLimit(readers)
	for range fleet.messages - 1 {
		pair, side, text := pairs[skewed(random, len(pairs))], random.IntN(2), vocabulary.message(random)
		group.Go(func() error {
			_, err := send(pair, side, text)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	last, err := send(pairs[0], 0, sentence)
	c.conversation = fmt.Sprintf("/me/messages/%s?since=%d", last.Message.Channel, last.Message.Seq-100)
	return err
}

// skewed draws a number below n, each about as often as one over its rank.
func skewed(random *rand.Rand, n int) int { return int(math.Pow(float64(n), random.Float64())) - 1 }

// vocabulary makes texts like those of data.sql.
type vocabulary []string

func newVocabulary(random *rand.Rand) vocabulary {
	const letters = "abcdefeiouarstln"
	all := strings.Fields("the tests pass and change is ready for review build deploy failed 用户 設定")
	for range 20_000 {
		word := make([]byte, 3+random.IntN(7))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		all = append(all, string(word))
	}
	return all
}

func (v vocabulary) message(random *rand.Rand) string {
	drawn := make([]string, 6+int(80*math.Pow(random.Float64(), 4)))
	for i := range drawn {
		drawn[i] = v[skewed(random, len(v))]
	}
	text := strings.Join(drawn, " ")
	switch {
	case random.IntN(fleet.messages) < 10:
		return text + " " + words["rare"]
	case random.IntN(10) == 0:
		return text + ":\n- see `store/keys.go`\n- **do not** merge yet"
	}
	return text + "."
}
