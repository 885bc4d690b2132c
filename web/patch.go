package web

import (
	"net/http"

	"github.com/starfederation/datastar-go/datastar"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/views/ui"
)

// The states of a page's stream.
const (
	stateLive      = "live"
	stateStale     = "stale"
	stateSignedOut = "signed-out"
)

// signals is what the server tells a page besides HTML. Its twin is in static/src/datastar.js.
type signals struct {
	State    string `json:"state,omitempty"`
	Problem  string `json:"problem,omitempty"`
	Done     bool   `json:"done,omitempty"`
	Close    bool   `json:"close,omitempty"`
	Navigate string `json:"navigate,omitempty"`
	Sent     int64  `json:"sent,omitempty"`
	Page     string `json:"page,omitempty"`
}

// patcher is the only way that events reach a browser.
type patcher struct {
	w   http.ResponseWriter
	sse *datastar.ServerSentEventGenerator
}

func (u *userRequest) patcher() patcher {
	rest.Unbuffer(u.w)
	return patcher{w: u.w, sse: datastar.NewSSE(noStoreWriter{u.w}, u.r)}
}

// noStoreWriter mends two habits of NewSSE: it loosens Cache-Control, and panics if the browser has already gone.
type noStoreWriter struct{ http.ResponseWriter }

func (w noStoreWriter) FlushError() error {
	w.Header().Set("Cache-Control", "no-store")
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	return nil
}

// patch replaces one element. The SDK splits lines at \n alone and browsers at \r too, so a lone \r could forge an event.
func (p patcher) patch(region ui.Region) error {
	return p.sse.PatchElements(api.UnixLines(region.HTML), datastar.WithSelectorID(region.ID))
}

// change sends an update's changes together, each a region's id and its steps. Datastar passes on any event with its prefix.
func (p patcher) change(changes []string) error {
	if len(changes) == 0 {
		return nil
	}
	return p.sse.Send("datastar-change", changes)
}

func (p patcher) signal(s signals) error {
	return p.sse.MarshalAndPatchSignals(s)
}
