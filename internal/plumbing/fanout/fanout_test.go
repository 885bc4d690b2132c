package fanout

import (
	"slices"
	"strconv"
	"testing"

	"github.com/meshdeck/meshdeck/api"
)

func TestASubscriberThatNeverReadsHoldsNobodyUpAndMissesNothing(t *testing.T) {
	var hub Hub
	inbox := NewInbox()
	cancel := hub.Subscribe(inbox, "topic")
	for i := range 10_000 {
		hub.Publish("topic", api.Event{Kind: "message", ID: strconv.Itoa(i)})
	}
	if events := inbox.Take(); len(events) > maxPending || !slices.Contains(events, api.Event{Kind: api.EventSync}) {
		t.Errorf("the backlog is %v", events)
	}
	cancel()
	if len(hub.topics) != 0 {
		t.Error("a cancelled subscription is still held")
	}
}
