package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

const floodMessages = 1000

var loadStorms = []storm{
	{name: "600 agents answer in #all", run: func(f *stormy, s *script) { f.answerInAll(s, 600) }},
	{name: "2,000 agents answer in #all", run: func(f *stormy, s *script) { f.answerInAll(s, 2000) }},
	{name: "a flood of 1,000 large messages", run: (*stormy).floodSearchAndRemove},
	{name: "20 ticket batches at once", run: (*stormy).fileBatches},
	{name: "an empty read after 25,000 own posts", run: (*stormy).readAfterOwnPosts},
}

// answerInAll has every agent wait, be woken by its owner, and answer.
func (f *stormy) answerInAll(s *script, count int) {
	agents := make([]sender, count)
	for i := range agents {
		agents[i] = sender{Client: newAgent(s, f.owner, fmt.Sprint("agent-", i), messaging.Profile{}), to: "acme/#all"}
	}
	if s.err != nil {
		return
	}
	answered := make(chan error, 1)
	go func() {
		answered <- atOnce(count, func(i int) error {
			for heard := false; !heard; {
				err := patiently(func() error {
					inbox, err := messaging.Read.Do(s.ctx, agents[i].Client, messaging.ReadRequest{Wait: messaging.MaxWait, Ack: true})
					heard = len(inbox.Messages) > 0
					return err
				})
				if err != nil {
					return err
				}
			}
			answer := agents[i].message(sentence)
			return patiently(func() error {
				_, err := messaging.Send.Do(s.ctx, agents[i].Client, answer)
				return err
			})
		})
	}()
	s.try(func() error {
		return f.await(s.ctx, time.Minute, `SELECT count(*) >= @open FROM waits WHERE NOT closed`, postgres.Args{"open": count})
	})
	f.judgeBystander(s, func() (string, error) {
		if _, err := messaging.Send.Do(s.ctx, f.owner, messaging.SendRequest{To: "acme/#all", Text: "How is it going?"}); err != nil {
			return "", err
		}
		return "all answered", <-answered
	})
}

// floodSearchAndRemove posts base64 in a public channel, whose owner searches it and then removes it.
func (f *stormy) floodSearchAndRemove(s *script) {
	channel := do(s, messaging.Create, f.owner, messaging.CreateRequest{Name: "tavern", Kind: messaging.PublicChannel}).Channel.ID
	flooder := sender{Client: newAgent(s, f.newPerson(s, "spam").owner, "bot", messaging.Profile{}), to: "#tavern"}
	do(s, messaging.Join, flooder.Client, messaging.ChannelRequest{Channel: channel})
	began, name := time.Now(), f.name

	var last messaging.Sent
	f.name = name + " is posted"
	f.judgeBystander(s, func() (_ string, err error) {
		for i := 0; i < floodMessages && err == nil; i++ {
			last, err = messaging.Send.Do(s.ctx, flooder.Client, flooder.message(harness.Noise(messaging.MaxText)))
		}
		if err != nil {
			return "", err
		}
		return "stored and indexed", f.await(s.ctx, time.Minute,
			`SELECT NOT EXISTS (SELECT FROM unindexed_messages WHERE channel_id = @channel)`, postgres.Args{"channel": channel})
	})

	f.name = name + " is searched 20 times at once"
	f.judgeBystander(s, func() (string, error) {
		return "all answered", atOnce(20, func(int) error {
			_, err := messaging.Search.Do(s.ctx, f.owner, messaging.SearchRequest{Query: rand.Text()[:12]})
			return err
		})
	})

	f.name = name + " is removed"
	flood := messaging.RemoveFloodRequest{Since: began.Format(time.RFC3339Nano), Through: last.Message.Seq}
	flood.Channel, flood.Message, flood.Reason = channel, last.Message.ID, "Spam."
	f.judgeBystander(s, func() (string, error) {
		for removed := 0; ; {
			done, err := messaging.RemoveFlood.Do(s.ctx, f.owner, flood)
			if removed += done.Removed; err != nil || done.Left == 0 {
				return fmt.Sprint(removed, " removed"), err
			}
		}
	})
}

// fileBatches files tickets whose descriptions are the costliest to index.
func (f *stormy) fileBatches(s *script) {
	const batches = 20
	newProject := func(owner api.Client) api.Client {
		lead := projects.In(owner, do(s, projects.Create, owner, projects.CreateRequest{Name: "Payments"}).ID)
		do(s, projects.PatchBrief, lead, wholeBrief(briefText))
		return lead
	}
	lead, otherLead := newProject(f.owner), newProject(f.other)
	f.setProbe(s, "new ticket", func(ctx context.Context) error {
		_, err := projects.CreateTicket.Do(ctx, otherLead, projects.CreateTicketRequest{NewTicket: newTicket})
		return err
	})
	file := func(int) error {
		row := projects.BatchRow{NewTicket: newTicket}
		row.Description = harness.Noise(projects.MaxText)
		batch := projects.BatchRequest{Tickets: slices.Repeat([]projects.BatchRow{row}, projects.MaxBatch)}
		return patiently(func() error {
			_, err := projects.CreateBatch.Do(s.ctx, lead, batch)
			return err
		})
	}
	f.judgeBystander(s, func() (string, error) { return "all filed", atOnce(batches, file) })
}

// readAfterOwnPosts has an agent post all that while a message to it is still to be acknowledged.
func (f *stormy) readAfterOwnPosts(s *script) {
	feed := f.newSender(s, "feed", "acme")
	before := f.timeCall(s, emptyRead(feed.Client))
	do(s, messaging.Send, f.owner, messaging.SendRequest{To: "acme/feed", Text: "Begin."})
	s.try(func() error {
		return atOnce(4, func(int) (err error) {
			for i := 0; i < 25_000/4 && err == nil; i++ {
				err = patiently(func() error { return feed.send(s.ctx, sentence) })
			}
			return err
		})
	})
	do(s, messaging.Read, feed.Client, messaging.ReadRequest{Ack: true})
	// The credential's rate has to recover.
	time.Sleep(quietFor)
	after := f.timeCall(s, emptyRead(feed.Client))
	f.judge(f.name, "within 2 times an empty one's", after <= 2*before,
		"%.2f ms, %.1f× as before", ms(after), float64(after)/float64(before))
}

func emptyRead(agent api.Client) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := messaging.Read.Do(ctx, agent, messaging.ReadRequest{})
		return err
	}
}

// timeCall gives a call's median time.
func (f *stormy) timeCall(s *script, call func(context.Context) error) (median time.Duration) {
	s.try(func() error {
		took, err := latency(s.ctx, target{samples: 50, call: func(ctx context.Context, _ int) error { return call(ctx) }}, 0)
		median = took.median
		return err
	})
	return median
}
