package harness

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
)

// Tab follows a page's stream as its script does, and counts what that costs.
type Tab struct {
	Regions
	// Received is how many bytes the stream has carried, and Inflated how many they came to.
	Received, Inflated int
	// Log has every event that has been read.
	Log     []string
	stream  *bufio.Reader
	visitor *Visitor
	body    io.ReadCloser
}

// Read reads the stream as it was sent.
func (t *Tab) Read(data []byte) (int, error) {
	n, err := t.body.Read(data)
	t.Received += n
	return n, err
}

// Close ends the stream.
func (t *Tab) Close() error { return t.body.Close() }

// Follow opens a stream for a page that has these regions, and reads its first update.
func (v *Visitor) Follow(ctx context.Context, address string, has Regions) (*Tab, error) {
	req, err := v.Request(ctx, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Datastar-Request", "true")
	req.Header.Set("Accept-Encoding", "gzip")
	req.Header.Set("Meshdeck-Has", has.Claims())
	res, err := v.Do(req) //nolint:bodyclose // The tab closes it.
	if err != nil {
		return nil, err
	}
	tab := &Tab{Regions: has, visitor: v, body: res.Body}
	if res.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s answered %s", address, res.Status), tab.Close())
	}
	inflated, err := gzip.NewReader(tab)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("inflate %s: %w", address, err), tab.Close())
	}
	tab.stream = bufio.NewReader(inflated)
	for {
		event, err := tab.Next()
		if err != nil || strings.Contains(event, `"state":"live"`) {
			return tab, err
		}
	}
}

// Next waits for an event, applies it and returns it.
func (t *Tab) Next() (string, error) {
	var event strings.Builder
	for {
		line, err := t.stream.ReadString('\n')
		if err != nil {
			return "", fmt.Errorf("read the stream: %w", err)
		}
		t.Inflated += len(line)
		if line == "\n" {
			t.Log = append(t.Log, event.String())
			return event.String(), nil
		}
		if strings.HasPrefix(event.String(), "event: datastar-change") {
			id, change, _ := strings.Cut(strings.TrimPrefix(line, "data: "), " ")
			if err := t.Apply(id, []byte(change)); err != nil {
				return "", err
			}
		}
		event.WriteString(line)
	}
}

// Settle applies events until every region is what a fresh load gives.
func (t *Tab) Settle(ctx context.Context) error {
	for {
		page, err := t.visitor.Visit(ctx, strings.TrimPrefix(t.Stream(), "/live"), nil)
		if err != nil {
			return err
		}
		fresh := RegionsOf(page.Body)
		ids := slices.Sorted(maps.Keys(fresh))
		differs := slices.IndexFunc(ids, func(id string) bool { return fresh.HTML(id) != t.HTML(id) })
		if differs < 0 {
			return nil
		}
		if _, err := t.Next(); err != nil {
			return fmt.Errorf("wait for #%s to be as a fresh load has it: %w", ids[differs], err)
		}
	}
}

// Until applies events until a region has some text.
func (t *Tab) Until(id, text string) error {
	for !slices.ContainsFunc(t.Regions[id], func(piece string) bool { return strings.Contains(piece, text) }) {
		if _, err := t.Next(); err != nil {
			return fmt.Errorf("wait for %q in #%s: %w", text, id, err)
		}
	}
	return nil
}

// Words is a text of some size that begins with its number. Its words are random, so that it compresses worse than any prose.
func Words(n, size int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random, text := rand.New(rand.NewPCG(uint64(n), 0)), fmt.Appendf(nil, "(%d) ", n)
	for len(text) < size-1 {
		if len(text)%8 == 0 {
			text = append(text, ' ')
		} else {
			text = append(text, letters[random.IntN(len(letters))])
		}
	}
	return string(text) + "."
}
