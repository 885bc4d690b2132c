package server

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

const readyTimeout = 2 * time.Second

type probeAnswer struct {
	OK      bool   `json:"ok"`
	Version string `json:"version"`
	Reason  string `json:"reason,omitempty"`
}

// mountProbes adds /health, which says that the process answers, and /ready, which says that it can do its work.
func (s *Server) mountProbes(mux *http.ServeMux) {
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		_ = rest.WriteJSON(w, http.StatusOK, probeAnswer{OK: true, Version: Version()})
	})
	mux.HandleFunc("GET /ready", func(w http.ResponseWriter, r *http.Request) {
		code, reason := http.StatusOK, s.whyNotReady(r.Context())
		if reason != "" {
			code = http.StatusServiceUnavailable
		}
		_ = rest.WriteJSON(w, code, probeAnswer{OK: reason == "", Version: Version(), Reason: reason})
	})
}

func (s *Server) whyNotReady(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	switch {
	case s.db.Dashboard.Ping(ctx) != nil:
		return "The database does not answer."
	case !s.bus.Listening():
		return "The database's notifications are not arriving."
	}
	return ""
}

// metricsHandler is what the metrics port serves. Scrapers and probes call it by any name, unless it is on loopback.
func (s *Server) metricsHandler(listener net.Listener) http.Handler {
	mux := http.NewServeMux()
	s.mountProbes(mux)
	mux.Handle("GET /metrics", s.metrics)
	bound, _, _ := net.SplitHostPort(listener.Addr().String())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Stops DNS rebinding.
		if guard.IsLoopback(bound) && !guard.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "This port answers at "+listener.Addr().String()+".", http.StatusMisdirectedRequest)
			return
		}
		mux.ServeHTTP(w, r)
	})
}
