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

// callAnsweredBy makes a call of a server that answers 200 with body.
func callAnsweredBy[In, Out any](t *testing.T, call api.Call[In, Out], body string) error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
	defer server.Close()
	var in In
	_, err := call.Do(t.Context(), api.Client{URL: server.URL, Credential: api.Token("")}, in)
	return err
}

func TestJSONOfAnotherShapeIsNoAnswer(t *testing.T) {
	for _, body := range []string{`{}`, `null`, `{"status": "maintenance"}`, `{"data": null}`} {
		t.Run(body, func(t *testing.T) {
			for call, err := range map[string]error{
				"cases":   callAnsweredBy(t, messaging.Cases, body),
				"sprints": callAnsweredBy(t, projects.Sprints, body),
				"note":    callAnsweredBy(t, projects.AddNote, body),
			} {
				if err == nil || !api.AsError(err).OutcomeUnknown() {
					t.Errorf("%s: got %v", call, err)
				}
			}
		})
	}
}

func TestAnAnswerMayBeEmpty(t *testing.T) {
	for name, err := range map[string]error{
		"a null list":                  callAnsweredBy(t, messaging.Cases, `{"cases": null, "total": 0}`),
		"a zero and an unknown member": callAnsweredBy(t, messaging.RemoveMember, `{"removed": 0, "added_later": true}`),
		"an empty list in an envelope": callAnsweredBy(t, projects.Sprints, `{"data": {"sprints": []}}`),
		"an empty envelope":            callAnsweredBy(t, projects.AddNote, `{"data": {}}`),
	} {
		t.Run(name, func(t *testing.T) {
			if err != nil {
				t.Error(err)
			}
		})
	}
}
