package rest

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const (
	escapedNUL = `\u0000`
	// visibleNUL is Unicode's picture of the character.
	visibleNUL = "␀"
)

// escapes finds each escape in JSON, from the left, so that an escaped backslash never starts one.
var escapes = regexp.MustCompile(`\\(u0000|.)`)

func markNULs(data []byte) []byte {
	return escapes.ReplaceAllFunc(data, func(escape []byte) []byte {
		if string(escape) == escapedNUL {
			return []byte(visibleNUL)
		}
		return escape
	})
}

func hasNUL(data []byte) bool {
	return bytes.Contains(data, []byte(escapedNUL)) && !bytes.Equal(markNULs(data), data)
}

// hasNULInText reports whether a call's arguments have a NUL anywhere but in raw JSON.
// That is some program's output, which its sender did not write and cannot mend.
func hasNULInText(data []byte, arguments reflect.Type) bool {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return true
	}
	fields := JSONFields(arguments)
	for name, value := range members {
		isRaw := slices.ContainsFunc(fields, func(field JSONField) bool {
			holdsRaw := IsRawJSON(field.Type) || field.Type.Kind() == reflect.Slice && IsRawJSON(field.Type.Elem())
			return holdsRaw && strings.EqualFold(field.Name, name)
		})
		if !isRaw && (hasNUL(value) || strings.Contains(name, "\x00")) {
			return true
		}
	}
	return false
}
