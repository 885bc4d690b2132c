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

type exchangeKey struct{}

// exchange is one request and its answer.
type exchange struct {
	http.ResponseWriter
	id, route, address string
	status             int
	// answered is when the answer began, which for a stream is long before it ends.
	answered time.Time
}

func (e *exchange) note(status int) {
	if e.status == 0 {
		e.status, e.answered = status, time.Now()
	}
}

func (e *exchange) WriteHeader(status int) {
	e.note(status)
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) Write(data []byte) (int, error) {
	e.note(http.StatusOK)
	return e.ResponseWriter.Write(data)
}

func (e *exchange) FlushError() error {
	e.note(http.StatusOK)
	return http.NewResponseController(e.ResponseWriter).Flush()
}

func (e *exchange) Flush()                      { _ = e.FlushError() }
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// Wrap serves routes behind guards. It gives each request an id, counts it and logs it, whichever of the two answers.
func (m *Metrics) Wrap(log *slog.Logger, guards func(http.Handler) http.Handler, routes http.Handler) http.Handler {
	guarded := guards(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e, _ := r.Context().Value(exchangeKey{}).(*exchange)
		// Each mux on the way writes its pattern into this same request.
		defer func() { e.route, e.address = r.Pattern, guard.Address(r.Context()) }()
		routes.ServeHTTP(w, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, e := time.Now(), &exchange{ResponseWriter: w, id: idOf(r)}
		w.Header().Set(IDHeader, e.id)
		ctx := context.WithValue(r.Context(), exchangeKey{}, e)
		m.open.Inc()
		defer func() {
			m.open.Dec()
			if ctx.Err() != nil && (e.status == 0 || e.status >= http.StatusInternalServerError) {
				e.note(statusCallerLeft)
				e.status = statusCallerLeft
			}
			e.note(http.StatusOK)
			route, took := cmp.Or(e.route, "none"), e.answered.Sub(began)
			m.requests.WithLabelValues(route, strconv.Itoa(e.status)).Inc()
			m.seconds.WithLabelValues(route).Observe(took.Seconds())
			level := slog.LevelInfo
			if e.status >= http.StatusInternalServerError {
				level = slog.LevelWarn
			}
			log.LogAttrs(ctx, level, "request", slog.String("route", route), slog.Int("status", e.status),
				slog.Float64("ms", float64(took.Microseconds())/1000), slog.String("address", e.address))
		}()
		guarded.ServeHTTP(e, r.WithContext(ctx))
	})
}
