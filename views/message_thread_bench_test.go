package views

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views/ui"
)

// BenchmarkThread renders 100 messages between two of the reader's agents.
func BenchmarkThread(b *testing.B) {
	const plain = "The tests pass and the change is ready for review."
	for _, c := range []struct {
		name, text string
		run        int
		replies    bool
	}{
		{"turns", plain, 1, false},
		{"runs", plain, 5, false},
		{"replies", plain, 1, true},
		{"lines", plain + "\n" + plain, 1, false},
		{"markdown", "Approved, with **one** note:\n- keep `tax.Total`\n- drop the other", 1, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			sides := []messaging.Party{
				{ID: "p_01HZX3V8K2M4", Handle: "acme/reviewer", Own: true}, {ID: "p_01HZX3V8K2M5", Handle: "acme/deployer", Own: true},
			}
			var pane MessagePane
			pane.Parties, pane.Channel.ID, pane.Channel.Kind = sides, "c_01HZX3V8K2M6", messaging.DirectChannel
			now := time.Date(2027, 1, 4, 14, 0, 0, 0, time.UTC)
			for i := range 100 {
				m, side := messaging.Message{Text: c.text}, sides[i/c.run%2]
				m.ID, m.Channel, m.Seq, m.Kind = fmt.Sprintf("m_01HZX3V8K%03d", i), pane.Channel.ID, int64(i+1), messaging.Said
				m.At, m.Sender, m.SenderID = now.Add(time.Duration(i-100)*time.Minute), side.Handle, side.ID
				if c.replies && i > 0 {
					m.ReplyTo = pane.Messages[i-1].ID
				}
				pane.Messages = append(pane.Messages, m)
			}
			ctx := ui.WithNow(b.Context(), now)
			var out bytes.Buffer
			b.ReportAllocs()
			for b.Loop() {
				out.Reset()
				if err := pane.thread().list().Render(ctx, &out); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(out.Len())/100, "B/message")
		})
	}
}
