package web_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (do roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return do(r) }

// interceptor stands between the dashboard and what it calls.
type interceptor func(r *http.Request, next http.RoundTripper) (*http.Response, error)

// intercept hands an interceptor the dashboard's calls to paths with this prefix.
func intercept(prefix string, handle interceptor) func(*server.Config) {
	return func(c *server.Config) {
		c.Between = func(next http.RoundTripper) http.RoundTripper {
			return roundTripFunc(func(r *http.Request) (*http.Response, error) {
				if strings.HasPrefix(r.URL.Path, prefix) {
					return handle(r, next)
				}
				return next.RoundTrip(r)
			})
		}
	}
}

// countCalls counts the dashboard's calls to paths with this prefix.
func countCalls(prefix string, calls *atomic.Int32) func(*server.Config) {
	return intercept(prefix, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		calls.Add(1)
		return next.RoundTrip(r)
	})
}

// loseAnswer lets a request take effect, and then loses its answer.
func loseAnswer(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	res, err := next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	return nil, errors.Join(errors.New("timed out"), res.Body.Close())
}

// outage makes a service answer as a broken proxy would, while down is set.
func outage(prefix string, down *atomic.Bool) func(*server.Config) {
	return intercept(prefix, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !down.Load() {
			return next.RoundTrip(r)
		}
		body := io.NopCloser(strings.NewReader("<html>"))
		return &http.Response{StatusCode: http.StatusBadGateway, Status: "502 Bad Gateway", Body: body}, nil
	})
}

// The ways in which a Vendor can be told to fail.
var (
	tooManyRequests = answerWith(http.StatusTooManyRequests, "slow down")
	messagingError  = answerWith(http.StatusInternalServerError, `{"error": "internal", "detail": "It broke."}`)
	projectsError   = answerWith(http.StatusInternalServerError, `{"error": {"code": "INTERNAL_ERROR", "message": "It broke."}}`)
	maintenancePage = answerWith(http.StatusOK, "<html>Under maintenance</html>")
)

func answerWith(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

func breakConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func neverAnswer(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func answerEndlessly(w http.ResponseWriter, _ *http.Request) {
	spaces := bytes.Repeat([]byte(" "), 1<<20)
	for {
		if _, err := w.Write(spaces); err != nil {
			return
		}
	}
}
