package core

import (
	"fmt"
	"slices"

	"github.com/meshdeck/meshdeck/api"
)

const (
	noteMore         = "More messages are waiting than one answer holds. Acknowledge these, and read again."
	noteMoreAcked    = "More messages are waiting than one answer holds: read again."
	noteOlderLeftOut = "Older messages are left out, since one answer does not hold them all."

	// maxAnswer holds a page, unless its texts are of characters that JSON spells out.
	maxAnswer = 640 << 10
	// answerOverhead is room for all in an answer that is not a message: notes, a hold line and a send's receipt.
	answerOverhead = 2000
	// channelOverhead is room for a channel's cursor, and for its id among the refused acknowledgements.
	channelOverhead = 100
)

// messagesThatFit returns the messages that an answer of so many bytes holds: the oldest, or for `last` the newest, and at least one.
func messagesThatFit(messages []unreadMessage, bytes int, last bool) ([]unreadMessage, error) {
	if len(messages) <= 1 {
		return messages, nil
	}
	inTurn := slices.All(messages)
	if last {
		inTurn = slices.Backward(messages)
	}
	count, room, channels := 0, bytes-answerOverhead, map[string]bool{}
	for _, m := range inTurn {
		encoded, err := api.Marshal(m.Message)
		if err != nil {
			return nil, fmt.Errorf("measure a message: %w", err)
		}
		room -= len(encoded) + len(",")
		if !channels[m.Channel] {
			channels[m.Channel] = true
			room -= channelOverhead
		}
		if room < 0 && count > 0 {
			break
		}
		count++
	}
	if last {
		return messages[len(messages)-count:], nil
	}
	return messages[:count], nil
}

// noteOnLeftOut says what to do about the messages that did not fit.
func (r reading) noteOnLeftOut() string {
	switch {
	case r.last:
		return noteOlderLeftOut
	case r.ack:
		return noteMoreAcked
	}
	return noteMore
}
