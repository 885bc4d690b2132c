package mcpserve

import (
	"context"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/api"
)

const (
	// MaxAnswer is the most bytes that a tool answers at once. Clients cut a longer answer: Claude Code at 25,000 tokens.
	MaxAnswer = 40_000
	// maxPartText leaves room in a part for its note.
	maxPartText = MaxAnswer - 1000
	// maxStreamed bounds a streamed answer, which a tool must hold whole.
	maxStreamed = 4 << 20
)

// Text is an answer that the model gets as it is, and not as JSON.
type Text string

// partArgument is what every tool that Reads takes besides its own arguments.
type partArgument struct {
	Part int `json:"part,omitempty" jsonschema:"Which part of a long answer."`
}

// part is a piece of an answer that is longer than MaxAnswer.
type part struct {
	Note  string `json:"note"`
	Part  int    `json:"part"`
	Parts int    `json:"parts"`
	// Version is the same in every part of one answer. Nothing is kept between calls, so each part is cut from a new one.
	Version string `json:"version"`
	Text    string `json:"text"`
}

func encode(value any) (string, error) {
	if text, ok := value.(Text); ok {
		return string(text), nil
	}
	data, err := api.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("encode a tool's result: %w", err)
	}
	return string(data), nil
}

// fit returns an answer whole if it may be, and otherwise the part that was asked for, or the first.
func (t Tool) fit(answer string, asked int) (string, error) {
	texts := []string{answer}
	if len(answer) > MaxAnswer && (!t.Whole || asked != 0) {
		texts = cut(answer)
	}
	if asked < 0 || asked > len(texts) {
		return "", api.Invalid("part", "`part` must be from 1 to %d for this answer.", len(texts))
	}
	if len(texts) == 1 {
		return answer, nil
	}
	number := max(asked, 1)
	return encode(part{
		Note: t.partNote(number, len(texts)), Part: number, Parts: len(texts), Version: api.Fingerprint(answer), Text: texts[number-1],
	})
}

func (t Tool) partNote(number, parts int) string {
	note := fmt.Sprintf("The answer is longer than the %d kB that a tool gives at once. ", MaxAnswer/1000)
	switch {
	case t.Effect != Reads:
		return note + "The call succeeded, so do not repeat it. This is how its answer starts: look up the rest with a tool that reads."
	case number == parts:
		return note + "This is its last part."
	}
	note += fmt.Sprintf("For its next part, call again with the same arguments and `part` set to %d. "+
		"If `version` changes, so has the answer.", number+1)
	if t.Less != "" {
		note += " Or ask for less, with " + t.Less + "."
	}
	return note
}

// cut divides a text between characters, into pieces that fit in a part once they are quoted.
func cut(text string) []string {
	var pieces []string
	start, size := 0, 0
	for i, character := range text {
		quoted := quotedSize(character)
		if size+quoted > maxPartText {
			pieces = append(pieces, text[start:i])
			start, size = i, 0
		}
		size += quoted
	}
	return append(pieces, text[start:])
}

// quotedSize is the most bytes that a character takes in a JSON string.
func quotedSize(character rune) int {
	switch character {
	case '"', '\\', '\n':
		return len(`\n`)
	case '\u2028', '\u2029', '\ufffd':
		return len(`\u2028`)
	}
	if character < ' ' {
		return len(`\u0001`)
	}
	return len(string(character))
}

// boundedAnswer collects a streamed answer, up to maxStreamed.
type boundedAnswer struct {
	call api.Spec
	data []byte
}

func (b *boundedAnswer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > maxStreamed {
		return 0, api.Errorf(http.StatusRequestEntityTooLarge,
			"This is more than the %d MiB that a tool can answer. Ask for less, or use %s %s, which streams it.",
			maxStreamed>>20, b.call.Method, b.call.Path)
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// result is a tool's answer or its failure. Any postscript is a block of its own, which leaves the first as programs expect it.
func (e *Endpoint[C]) result(ctx context.Context, caller C, answer string, failure error) (*mcp.CallToolResult, error) {
	result := textResult(answer, false)
	if failure != nil {
		var err error
		result, err = e.refusalResult(ctx, failure)
		if err != nil {
			return nil, err
		}
	}
	if postscript := e.Router.PostscriptFor(ctx, caller, failure); postscript != nil {
		text, err := encode(postscript)
		if err != nil {
			return nil, err
		}
		result.Content = append(result.Content, &mcp.TextContent{Text: text})
	}
	return result, nil
}

// refusalResult answers an error as a tool's result, which the model reads, and not as the protocol's error.
func (e *Endpoint[C]) refusalResult(ctx context.Context, failure error) (*mcp.CallToolResult, error) {
	refusal := e.Router.Explain(ctx, failure)
	text, err := e.encodeRefusal(refusal)
	if err != nil {
		return nil, err
	}
	if len(text) > MaxAnswer && refusal.Details != nil {
		refusal.Details = nil
		refusal.Message += " The details are too long to give here: look them up with a tool that reads."
		text, err = e.encodeRefusal(refusal)
		if err != nil {
			return nil, err
		}
	}
	return textResult(text, true), nil
}

func (e *Endpoint[C]) encodeRefusal(refusal *api.Error) (string, error) {
	if e.Failure != nil {
		return encode(e.Failure(refusal))
	}
	return encode(e.Router.Dialect.EncodeError(refusal))
}

func textResult(text string, isError bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: isError, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}
