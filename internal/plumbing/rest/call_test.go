package rest

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestADownloadThatFailsIsBrokenOffAndItsCauseLogged(t *testing.T) {
	var logged strings.Builder
	defer func() {
		cause, _ := recover().(error)
		if !errors.Is(cause, http.ErrAbortHandler) || !strings.Contains(logged.String(), "the disk failed") {
			t.Errorf("it ended with %v, and logged %q", cause, logged.String())
		}
	}()
	failing := Streamed(func(io.Writer) error { return errors.New("the disk failed") })
	failing.Send(t.Context(), httptest.NewRecorder(), slog.New(slog.NewTextHandler(&logged, nil)))
}
