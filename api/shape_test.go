package api_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

func answered[In, Out any](t *testing.T, call api.Call[In, Out], body string) error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
	defer server.Close()
	var in In
	_, err := call.Do(t.Context(), api.Client{URL: server.URL, Credential: api.Token("")}, in)
	return err
}

func TestJSONOfAnotherShapeIsNoAnswer(t *testing.T) {
	for _, body := range []string{`{}`, `null`, `{"status": "maintenance"}`, `{"data": null}`} {
		for _, err := range []error{answered(t, messaging.Cases, body), answered(t, projects.Sprints, body), answered(t, projects.AddNote, body)} {
			if err == nil || !api.AsError(err).OutcomeUnknown() {
				t.Errorf("%s: got %v", body, err)
			}
		}
	}
}

func TestAnAnswerMayBeEmpty(t *testing.T) {
	for i, err := range []error{
		answered(t, messaging.Cases, `{"cases": null, "total": 0}`),
		answered(t, messaging.RemoveMember, `{"removed": 0, "added_later": true}`),
		answered(t, projects.Sprints, `{"data": {"sprints": []}}`),
		answered(t, projects.AddNote, `{"data": {}}`),
	} {
		if err != nil {
			t.Errorf("answer %d: %v", i, err)
		}
	}
}
