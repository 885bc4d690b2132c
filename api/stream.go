package api

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"time"

	json "github.com/go-json-experiment/json/v1"
)

// Heartbeat is the longest that a healthy stream stays silent. Proxies close idle connections after 30 seconds or more.
const Heartbeat = 15 * time.Second

// Follow calls each for every event until the stream ends, and returns why it did.
func (s Stream) Follow(ctx context.Context, c Client, each func(Event)) error {
	if adapter := c.Adapter; adapter != nil {
		c.Adapter = nil
		return adapter.Follow(ctx, c, s, each)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	const maxSilence = 2*Heartbeat + 5*time.Second
	silence := time.AfterFunc(maxSilence, cancel)
	defer silence.Stop()

	body, err := c.send(ctx, s.Spec, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	// Events are short, and a dashboard follows thousands of streams.
	lines.Buffer(make([]byte, 256), bufio.MaxScanTokenSize)
	for lines.Scan() {
		silence.Reset(maxSilence)
		data, isEvent := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if !isEvent {
			continue
		}
		var event Event
		if err := json.Unmarshal(data, &event); err != nil {
			return s.Unanswered(err)
		}
		each(event)
	}
	if err := lines.Err(); err != nil {
		return s.Unanswered(err)
	}
	return s.Unanswered(io.EOF)
}
