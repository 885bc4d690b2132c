package main

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

const (
	// streamHistory fills a page, and streamSends are measured after it.
	streamHistory, streamSends = 60, 9
	// streamAllowance is what a message may cost beyond its text, and a first update in all.
	streamAllowance = 2000
	// followUps is long enough for the counts that a send moves, which catch up twice a second.
	followUps = 700 * time.Millisecond
)

// streamCost is what one message cost an open tab, until it had been read.
type streamCost struct {
	took           time.Duration
	sent, inflated int
}

func (f *fixture) measureStreamBytes(ctx context.Context) error {
	if err := f.measureStreamBeside(ctx, "1 kB", 1000); err != nil {
		return err
	}
	return f.measureStreamBeside(ctx, "64 KiB", messaging.MaxText)
}

// measureStreamBeside writes to the person, whose counts and read position then move too, in a conversation beside a full list.
func (f *fixture) measureStreamBeside(ctx context.Context, name string, size int) error {
	s := &script{ctx: ctx}
	by := f.newSender(s, rand.Text(), "acme")
	for n := range streamHistory {
		do(s, messaging.Send, by.Client, by.message(harness.Words(n, size)))
	}
	do(s, messaging.MarkRead, f.owner, messaging.MarkReadRequest{Channel: by.first.Channel})
	if s.err != nil {
		return s.err
	}
	time.Sleep(followUps)
	page, err := f.browser.Visit(ctx, "/me/messages/"+by.first.Channel, nil)
	if err != nil {
		return err
	}
	has := harness.RegionsOf(page.Body)
	tab, err := f.browser.Follow(ctx, has.Stream(), has)
	if err != nil {
		return err
	}
	defer tab.Close()
	f.judge("A stream's first update, beside messages of "+name, "2 kB", tab.Received < streamAllowance,
		"%d bytes, for a page of %d kB", tab.Received, len(page.Body)/1000)

	var took []time.Duration
	var worst streamCost
	for n := range streamSends {
		cost, err := f.sendToTab(ctx, tab, by, harness.Words(streamHistory+n, size))
		if err != nil {
			return err
		}
		took = append(took, cost.took)
		worst.sent, worst.inflated = max(worst.sent, cost.sent), max(worst.inflated, cost.inflated)
	}
	slices.Sort(took)
	f.judge("A new message of "+name+" on the stream, with all that follows", "its size and under 2 kB more",
		worst.sent < size+streamAllowance, "%+d bytes; %+d before compression", worst.sent-size, worst.inflated-size)
	median := ms(took[len(took)/2])
	f.judge("A send until it is on the stream, beside messages of "+name, "100 ms", median <= 100, "%.1f ms", median)
	return nil
}

func (f *fixture) sendToTab(ctx context.Context, tab *harness.Tab, by sender, text string) (streamCost, error) {
	tab.Received, tab.Inflated = 0, 0
	began := time.Now()
	sent, err := messaging.Send.Do(ctx, by.Client, by.message(text))
	if err != nil {
		return streamCost{}, err
	}
	if err := tab.Until("history", sent.Message.ID); err != nil {
		return streamCost{}, err
	}
	took := time.Since(began)

	time.Sleep(followUps)
	if _, err := messaging.MarkRead.Do(ctx, f.owner, messaging.MarkReadRequest{Channel: sent.Message.Channel}); err != nil {
		return streamCost{}, err
	}
	time.Sleep(followUps)
	if err := tab.Settle(ctx); err != nil {
		return streamCost{}, err
	}
	return streamCost{took: took, sent: tab.Received, inflated: tab.Inflated}, nil
}
