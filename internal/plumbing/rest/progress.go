package rest

import (
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
)

// progressWriter sends lines of progress before an answer. The call never waits for their reader, since it may hold a lock.
type progressWriter struct {
	http.ResponseWriter
	updates  chan api.Progress
	finished chan struct{}
	// begun says that the status has gone, as 200. It may be read once finish has returned.
	begun bool
}

// offerProgress returns a request whose context takes reports, if its sender asked for them.
func offerProgress(w http.ResponseWriter, r *http.Request) (*progressWriter, *http.Request) {
	p := &progressWriter{ResponseWriter: w, updates: make(chan api.Progress, 1), finished: make(chan struct{})}
	go p.send()
	if !strings.Contains(r.Header.Get("Accept"), api.ProgressType) {
		return p, r
	}
	return p, r.WithContext(api.WithProgress(r.Context(), func(progress api.Progress) {
		select {
		case p.updates <- progress:
		default:
		}
	}))
}

func (p *progressWriter) send() {
	defer close(p.finished)
	for progress := range p.updates {
		if !p.begun {
			p.Header().Set("Content-Type", api.ProgressType)
			Unbuffer(p)
			p.begun = true
		}
		line, _ := api.Marshal(api.ProgressLine{Progress: progress})
		_, _ = p.Write(append(line, '\n'))
		_ = http.NewResponseController(p.ResponseWriter).Flush()
	}
}

func (p *progressWriter) finish() {
	close(p.updates)
	<-p.finished
}

func (p *progressWriter) WriteHeader(status int) {
	if !p.begun {
		p.ResponseWriter.WriteHeader(status)
	}
}
