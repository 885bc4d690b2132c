//go:build clients

package clients_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// move is one answer of the model's: a tool call, or with no name the words that end its turn.
type move struct {
	name, namespace string
	arguments       J
	// code is the input of a tool of Codex's that takes text.
	code string
}

// request is one that the test has yet to answer.
type request struct {
	body string
	// news is all the text that the tool has added since the model last spoke.
	news   string
	answer chan move
}

// modelAPI is one maker's way of asking a model.
type modelAPI struct {
	path string
	// history is the member of a request that holds the conversation.
	history string
	events  func(move) []J
}

var (
	anthropicAPI = modelAPI{path: "/v1/messages", history: "messages", events: anthropicEvents}
	openAIAPI    = modelAPI{path: "/v1/responses", history: "input", events: openAIEvents}
	googleAPI    = modelAPI{path: ":streamGenerateContent", history: "contents", events: googleEvents}
)

// model is a scripted one: the test takes each request, looks at it and answers.
type model struct {
	modelAPI
	url      string
	requests chan request
}

func newModel(t *testing.T, api modelAPI) *model {
	m := &model{modelAPI: api, requests: make(chan request)}
	server := httptest.NewServer(m)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.url = server.URL
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	if err != nil || !strings.HasSuffix(r.URL.Path, m.path) {
		http.NotFound(w, r)
		return
	}
	var answer move
	if body := gjson.ParseBytes(data); isTurn(body) {
		asked := request{body: body.Raw, news: news(body.Get(m.history).Array()), answer: make(chan move, 1)}
		select {
		case m.requests <- asked:
		case <-r.Context().Done():
			return
		}
		select {
		case answer = <-asked.answer:
		case <-r.Context().Done():
			return
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range m.events(answer) {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", toJSON(event))
	}
}

// isTurn tells a request of the conversation's from one on the side, such as for its title.
func isTurn(body gjson.Result) bool {
	return (body.Get("tools.#").Int() > 0 || body.Get("input.#(tools)").Exists()) && !body.Get("text.format").Exists()
}

func news(history []gjson.Result) string {
	var texts []string
	for _, item := range slices.Backward(history) {
		if role := item.Get("role").Str; role == "assistant" || role == "model" || strings.HasSuffix(item.Get("type").Str, "_call") {
			break
		}
		texts = append(textsIn(item), texts...)
	}
	return strings.Join(texts, "\n")
}

func textsIn(value gjson.Result) []string {
	if value.Type != gjson.JSON {
		return []string{value.String()}
	}
	var texts []string
	for _, inner := range value.ForEach {
		texts = append(texts, textsIn(inner)...)
	}
	return texts
}

func toJSON(value any) string {
	text, _ := json.Marshal(value) // The tests' values all encode.
	return string(text)
}

const lastWords = "That is all."

func anthropicEvents(m move) []J {
	block, delta, reason := J{"type": "text", "text": ""}, J{"type": "text_delta", "text": lastWords}, "end_turn"
	if m.name != "" {
		block = J{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": m.name, "input": J{}}
		delta, reason = J{"type": "input_json_delta", "partial_json": toJSON(m.arguments)}, "tool_use"
	}
	usage := J{"input_tokens": 1, "output_tokens": 1}
	message := J{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "scripted", "content": []J{}, "usage": usage}
	return []J{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": J{"stop_reason": reason}, "usage": usage},
		{"type": "message_stop"},
	}
}

func openAIEvents(m move) []J {
	id := rand.Text()
	item := J{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []J{{"type": "output_text", "text": lastWords}}}
	switch {
	case m.code != "":
		item = J{"type": "custom_tool_call", "call_id": id, "name": m.name, "input": m.code}
	case m.name != "":
		item = J{"type": "function_call", "call_id": id, "namespace": m.namespace, "name": m.name, "arguments": toJSON(m.arguments)}
	}
	return []J{
		{"type": "response.created", "response": J{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": J{"id": id}},
	}
}

func googleEvents(m move) []J {
	part := J{"text": lastWords}
	if m.name != "" {
		part = J{"functionCall": J{"name": m.name, "args": m.arguments}}
	}
	return []J{{"candidates": []J{{"content": J{"role": "model", "parts": []J{part}}, "finishReason": "STOP"}}}}
}
