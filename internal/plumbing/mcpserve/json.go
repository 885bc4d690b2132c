package mcpserve

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"
)

// isEmpty reports whether a value is blank, or an object of blank values.
func isEmpty(value jsontext.Value) bool {
	if value.Kind() != objectKind {
		return isBlank(value)
	}
	parts, ok := split(value)
	for pair := range slices.Chunk(parts, 2) {
		ok = ok && isBlank(pair[1])
	}
	return ok
}

func isBlank(value jsontext.Value) bool {
	if kind := value.Kind(); kind == listKind || kind == objectKind {
		return len(bytes.TrimSpace(value[1:len(value)-1])) == 0
	}
	return string(value) == `""` || string(value) == "0" || string(value) == "null"
}

// split returns a list's items, or an object's names and values in turn, each as it was written.
func split(value jsontext.Value) (parts []jsontext.Value, ok bool) {
	decoder := jsontext.NewDecoder(bytes.NewReader(value), lax...)
	if _, err := decoder.ReadToken(); err != nil {
		return nil, false
	}
	for decoder.PeekKind() != ']' && decoder.PeekKind() != '}' {
		part, err := decoder.ReadValue()
		if err != nil {
			return nil, false
		}
		parts = append(parts, part.Clone())
	}
	return parts, true
}

func join(opening byte, parts []jsontext.Value, closing byte) jsontext.Value {
	joined := jsontext.Value{opening}
	for i, part := range parts {
		if i > 0 {
			joined = append(joined, ',')
		}
		joined = append(joined, part...)
	}
	return append(joined, closing)
}

func joinMembers(members []member) jsontext.Value {
	parts := make([]jsontext.Value, len(members))
	for i, m := range members {
		parts[i] = slices.Concat(m.name, jsontext.Value(":"), m.value)
	}
	return join('{', parts, '}')
}

func unquote(quoted jsontext.Value) (text string) {
	// It has been read as a string once already.
	_ = json.Unmarshal(quoted, &text)
	return text
}
