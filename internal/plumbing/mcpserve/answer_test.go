package mcpserve

import (
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

func TestEveryPartFitsAndTheyJoinToTheAnswer(t *testing.T) {
	piece := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.SampledFrom([]string{`"`, `\`, "\n", "\x01", "\u2028", "語", "🙂", "<"}))
	tool := Tool{Less: "a small `limit`"}
	rapid.Check(t, func(t *rapid.T) {
		repeated := piece.Draw(t, "piece")
		answer := strings.Repeat(repeated, MaxAnswer/len(repeated)+rapid.IntRange(1, 1000).Draw(t, "more"))
		var joined strings.Builder
		for got := (part{Parts: 1}); got.Part < got.Parts; {
			text, err := tool.fit(answer, got.Part+1)
			if err != nil {
				t.Fatal(err)
			}
			if len(text) > MaxAnswer {
				t.Fatalf("a part has %d bytes", len(text))
			}
			if err := json.Unmarshal([]byte(text), &got); err != nil {
				t.Fatal(err)
			}
			joined.WriteString(got.Text)
		}
		if joined.String() != answer {
			t.Fatal("the parts do not join to the answer")
		}
	})
}

func TestAWritesLongAnswerSaysNotToRepeatIt(t *testing.T) {
	text, err := Tool{Effect: Writes}.fit(strings.Repeat("x", MaxAnswer+1), 0)
	if err != nil {
		t.Fatal(err)
	}
	if len(text) > MaxAnswer || !strings.Contains(text, "do not repeat it") {
		t.Errorf("got %d bytes: %.300s", len(text), text)
	}
}

func TestALongRefusalKeepsItsCodeAndLeavesOutItsDetails(t *testing.T) {
	endpoint := &Endpoint[rest.Caller]{Router: &rest.Router[rest.Caller]{Dialect: projects.Dialect}}
	refusal := projects.ErrConflict.New("Another has it.").With(projects.Details{NextStep: strings.Repeat("x", MaxAnswer)})
	result, err := endpoint.refusalResult(t.Context(), refusal)
	if err != nil {
		t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if len(text) > MaxAnswer || !strings.Contains(text, `"CONFLICT","message":"Another has it. The details are too long`) {
		t.Errorf("got %d bytes: %.300s", len(text), text)
	}
}
