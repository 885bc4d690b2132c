package render

import (
	"bytes"
	"cmp"
	"net/http"
)

// Held is a ResponseWriter that keeps its answer in memory, as for a request that this process makes of itself.
type Held struct {
	Body   bytes.Buffer
	status int
	header http.Header
}

// Hold serves a request, and returns its answer.
func Hold(handler http.Handler, r *http.Request) *Held {
	answer := &Held{header: http.Header{}}
	handler.ServeHTTP(answer, r)
	return answer
}

// Status is the answer's.
func (h *Held) Status() int { return cmp.Or(h.status, http.StatusOK) }

// Header implements http.ResponseWriter.
func (h *Held) Header() http.Header { return h.header }

// WriteHeader keeps the first status only, as net/http does.
func (h *Held) WriteHeader(status int) {
	if h.status == 0 {
		h.status = status
	}
}

func (h *Held) Write(data []byte) (int, error) {
	h.WriteHeader(http.StatusOK)
	return h.Body.Write(data)
}
