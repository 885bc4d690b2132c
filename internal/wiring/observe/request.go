package observe

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// statusCallerLeft is nginx's status for a request whose caller left before its answer. It is no fault of the server's.
const statusCallerLeft = 499

type recorderKey struct{}

// recorder is a ResponseWriter that keeps what is logged of its request.
type recorder struct {
	http.ResponseWriter
	id, route, address string
	status             int
	// answered is when the answer began, which for a stream is long before it ends.
	began, answered time.Time
}

// noteAnswer keeps the first status only, as net/http does.
func (rec *recorder) noteAnswer(status int) {
	if rec.status == 0 {
		rec.status, rec.answered = status, time.Now()
	}
}

func (rec *recorder) WriteHeader(status int) {
	rec.noteAnswer(status)
	rec.ResponseWriter.WriteHeader(status)
}

func (rec *recorder) Write(data []byte) (int, error) {
	rec.noteAnswer(http.StatusOK)
	return rec.ResponseWriter.Write(data)
}

func (rec *recorder) FlushError() error {
	rec.noteAnswer(http.StatusOK)
	return http.NewResponseController(rec.ResponseWriter).Flush()
}

func (rec *recorder) Flush()                      { _ = rec.FlushError() }
func (rec *recorder) Unwrap() http.ResponseWriter { return rec.ResponseWriter }

// Wrap serves routes behind guards. It gives each request an id, counts it and logs it, whichever of the two answers.
func (m *Metrics) Wrap(log *slog.Logger, guards func(http.Handler) http.Handler, routes http.Handler) http.Handler {
	guarded := guards(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rec, _ := r.Context().Value(recorderKey{}).(*recorder)
		// Each mux on the way writes its pattern into this same request.
		defer func() { rec.route, rec.address = r.Pattern, guard.Address(r.Context()) }()
		routes.ServeHTTP(w, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rec := &recorder{ResponseWriter: w, began: time.Now(), id: idOf(r)}
		w.Header().Set(IDHeader, rec.id)
		ctx := context.WithValue(r.Context(), recorderKey{}, rec)
		m.open.Inc()
		defer m.finish(ctx, log, rec)
		guarded.ServeHTTP(rec, r.WithContext(ctx))
	})
}

// finish counts and logs a request that has ended.
func (m *Metrics) finish(ctx context.Context, log *slog.Logger, rec *recorder) {
	m.open.Dec()
	callerLeft := ctx.Err() != nil && (rec.status == 0 || rec.status >= http.StatusInternalServerError)
	// A handler that wrote nothing has answered just now.
	rec.noteAnswer(http.StatusOK)
	status := rec.status
	if callerLeft {
		status = statusCallerLeft
	}

	route, took := cmp.Or(rec.route, "none"), rec.answered.Sub(rec.began)
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.seconds.WithLabelValues(route).Observe(took.Seconds())
	level := slog.LevelInfo
	if status >= http.StatusInternalServerError {
		level = slog.LevelWarn
	}
	log.LogAttrs(ctx, level, "request", slog.String("route", route), slog.Int("status", status),
		slog.Float64("ms", float64(took.Microseconds())/1000), slog.String("address", rec.address))
}
