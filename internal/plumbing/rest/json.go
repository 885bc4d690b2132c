package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gorilla/schema"
	"github.com/valyala/bytebufferpool"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

var (
	wildcards    = regexp.MustCompile(`\{(\w+)\}`)
	queryDecoder = func() *schema.Decoder {
		decoder := schema.NewDecoder()
		decoder.SetAliasTag("json")
		return decoder
	}()
)

// decodeRequest reads a call's arguments from its body or its query, and from its path.
func decodeRequest(r *http.Request, spec api.Spec, into any) error {
	values := r.URL.Query()
	if spec.HasBody() {
		clear(values)
		data, err := io.ReadAll(r.Body)
		if err != nil {
			return guard.BodyError(err)
		}
		if err := Decode(data, into); err != nil {
			return err
		}
	}
	if strings.Contains(spec.Path, "{") {
		for _, match := range wildcards.FindAllStringSubmatch(spec.Path, -1) {
			values.Set(match[1], r.PathValue(match[1]))
		}
	}
	for name, value := range values {
		if !guard.IsText(strings.Join(value, "")) {
			return guard.ErrNotText
		}
		if err := queryDecoder.Decode(into, map[string][]string{name: value}); err != nil {
			return api.Invalid(name, "This call has no argument %.60q, or its value is of the wrong type.", name)
		}
	}
	return nil
}

// Decode reads a call's arguments from JSON. Nothing is no arguments; an unknown one is refused, not ignored.
// A NUL is refused too, except in raw JSON, where it becomes a visible mark.
// It uses encoding/json, because callers are shown the words of its errors.
func Decode(data []byte, into any) error {
	if !utf8.Valid(data) {
		return guard.ErrNotText
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		return nil
	}
	if hasNUL(data) {
		if hasNULInText(data, reflect.TypeOf(into).Elem()) {
			return guard.ErrNotText
		}
		data = markNULs(data)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return explainJSONError(err, data, into)
	}
	if decoder.InputOffset() < int64(len(data)) {
		return api.Errorf(http.StatusBadRequest, "The body must be one JSON object, with nothing after it.")
	}
	return nil
}

// explainJSONError words a decoding error for the caller.
func explainJSONError(err error, data []byte, into any) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := lastName(mismatch.Field)
		if field == "" {
			field = memberAtFault(data, into)
		}
		if field == "" {
			return api.Errorf(http.StatusBadRequest, "The body must be a JSON object.")
		}
		return api.Invalid(field, "`%s` must be %s.", field, describeType(mismatch.Type))
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return api.Errorf(http.StatusBadRequest, "This call has no argument %.60s. Check its spelling, or leave it out.", quoted)
	}
	return api.Errorf(http.StatusBadRequest, "The body is not valid JSON: %.120s.", err)
}

// lastName is the last part of a path that is not a list's index. A path may start with the names of embedded Go structs.
func lastName(path string) string {
	for _, name := range slices.Backward(strings.Split(path, ".")) {
		if strings.Trim(name, "0123456789") != "" {
			return name
		}
	}
	return ""
}

// memberAtFault tries an object's members one by one. The error of a type that reads itself does not say where it was.
func memberAtFault(data []byte, into any) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		alone, _ := json.Marshal(map[string]json.RawMessage{name: members[name]})
		if _, mismatched := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(alone, into)); mismatched {
			return name
		}
	}
	return ""
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

var answerBuffers bytebufferpool.Pool

// WriteJSON answers with value. It fails only before anything is written.
func WriteJSON(w http.ResponseWriter, status int, value any) error {
	data := answerBuffers.Get()
	defer answerBuffers.Put(data)
	if err := api.Encode(data, value); err != nil {
		return fmt.Errorf("encode an answer: %w", err)
	}
	data.B = append(data.B, '\n')
	w.Header().Set("Content-Type", api.JSONType)
	w.Header().Set("Content-Length", strconv.Itoa(data.Len()))
	w.WriteHeader(status)
	_, _ = w.Write(data.B)
	return nil
}
