package share

import (
	"net/http"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// A reader has readerPatience to take each piece of an answer, which a phone on a bad network still does.
const (
	readerPatience = 2 * api.Heartbeat
	pieceBytes     = 64 << 10
)

// answerWriter counts an answer against its share until the reader has taken it, and drops a reader that takes nothing.
type answerWriter struct {
	http.ResponseWriter
	claim *claim
}

func (a *answerWriter) Write(data []byte) (int, error) {
	share := a.claim.share.Load()
	share.unsent.Add(int64(len(data)))
	defer share.unsent.Add(-int64(len(data)))

	written := 0
	for piece := range slices.Chunk(data, pieceBytes) {
		a.expectReader()
		n, err := a.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (a *answerWriter) FlushError() error {
	a.expectReader()
	return http.NewResponseController(a.ResponseWriter).Flush()
}

func (a *answerWriter) Flush()                      { _ = a.FlushError() }
func (a *answerWriter) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *answerWriter) expectReader() {
	// It fails only for a connection that has closed.
	_ = http.NewResponseController(a.ResponseWriter).SetWriteDeadline(time.Now().Add(readerPatience))
}
