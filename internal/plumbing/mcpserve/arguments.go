package mcpserve

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// Models send a number as "5" and a list as "[…]", and fill in the options that they do not use. This file rewrites such
// arguments as they were meant. What it cannot read it leaves as it came, for rest.Decode to refuse.

// The kinds of JSON value.
const (
	anyKind     jsontext.Kind = 0
	textKind    jsontext.Kind = '"'
	booleanKind jsontext.Kind = 't'
	numberKind  jsontext.Kind = '0'
	listKind    jsontext.Kind = '['
	objectKind  jsontext.Kind = '{'
)

// shape is the JSON that a Go type takes.
type shape struct {
	kind jsontext.Kind
	// item is the shape of a list's items or a map's values, and fields are a struct's.
	item   *shape
	fields []field
}

type field struct {
	rest.JSONField
	shape *shape
	// clearable marks an api.Field, which null or an empty value clears.
	clearable bool
	// withheld marks an argument that the tool does not take.
	withheld bool
}

func shapeOf(t reflect.Type) *shape {
	if value, ok := rest.ClearableValue(t); ok {
		return shapeOf(value)
	}
	if rest.IsRawJSON(t) {
		return &shape{kind: anyKind}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.String:
		return &shape{kind: textKind}
	case reflect.Bool:
		return &shape{kind: booleanKind}
	case reflect.Int, reflect.Int64:
		return &shape{kind: numberKind}
	case reflect.Slice:
		return &shape{kind: listKind, item: shapeOf(t.Elem())}
	case reflect.Map:
		return &shape{kind: objectKind, item: shapeOf(t.Elem())}
	case reflect.Struct:
		object := &shape{kind: objectKind}
		for _, declared := range rest.JSONFields(t) {
			_, clearable := rest.ClearableValue(declared.Type)
			object.fields = append(object.fields, field{JSONField: declared, shape: shapeOf(declared.Type), clearable: clearable})
		}
		return object
	default:
		return &shape{kind: anyKind}
	}
}

// read returns a value in the form that its shape takes.
func (s *shape) read(value jsontext.Value) jsontext.Value {
	value = s.convert(value)
	if value.Kind() != s.kind {
		return value
	}
	switch s.kind {
	case listKind:
		items, ok := split(value)
		if !ok {
			return value
		}
		for i, item := range items {
			items[i] = s.item.read(item)
		}
		return join('[', items, ']')
	case objectKind:
		members, ok := s.readMembers(value)
		if !ok {
			return value
		}
		return joinMembers(members)
	default:
		return value
	}
}

// lax leaves these faults for rest.Decode to judge.
var lax = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// convert takes a value of the shape's kind out of a string, and writes 5.0 as 5. Text is never reinterpreted.
func (s *shape) convert(value jsontext.Value) jsontext.Value {
	if s.kind == numberKind && value.Kind() == numberKind {
		return wholeNumber(string(value), value)
	}
	if s.kind == textKind || s.kind == anyKind || value.Kind() != textKind || !utf8.Valid(value) {
		return value
	}
	text := strings.TrimSpace(unquote(value))
	switch s.kind {
	case numberKind:
		return wholeNumber(text, value)
	case booleanKind:
		if word := strings.ToLower(text); word == "true" || word == "false" {
			return jsontext.Value(word)
		}
	default:
		if inner := jsontext.Value(text); inner.Kind() == s.kind && inner.IsValid(lax...) {
			return inner
		}
	}
	return value
}

func wholeNumber(text string, otherwise jsontext.Value) jsontext.Value {
	// Past this, a float cannot tell one whole number from the next.
	const exact = 1 << 53
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return otherwise
	}
	if number != math.Trunc(number) || math.Abs(number) >= exact {
		return otherwise
	}
	return strconv.AppendInt(nil, int64(number), 10)
}

// member is one name and value of an object. Its field is nil if the struct has none of that name.
type member struct {
	name, value jsontext.Value
	field       *field
}

// readMembers reads an object's members, and leaves out the options that are not in use.
func (s *shape) readMembers(object jsontext.Value) (members []member, ok bool) {
	parts, ok := split(object)
	if !ok {
		return nil, false
	}
	for pair := range slices.Chunk(parts, 2) {
		next := member{name: pair[0], value: pair[1], field: s.fieldNamed(unquote(pair[0]))}
		if s.item != nil {
			next.value = s.item.read(next.value)
		}
		if next.field != nil {
			next.value = next.field.shape.read(next.value)
			if next.field.isUnused(next.value) {
				continue
			}
		}
		members = append(members, next)
	}
	return members, true
}

// fieldNamed matches in any letter case, as decoding does.
func (s *shape) fieldNamed(name string) *field {
	for i := range s.fields {
		if strings.EqualFold(s.fields[i].Name, name) {
			return &s.fields[i]
		}
	}
	return nil
}

// isUnused reports whether a value can mean nothing but that the field was left out.
func (f *field) isUnused(value jsontext.Value) bool {
	isText := f.shape.kind == textKind
	switch {
	case f.withheld:
		return isEmpty(value) || string(value) == "false"
	case !f.Optional, f.shape.kind == anyKind, !isEmpty(value), isText && value.Kind() == numberKind:
		return false
	case f.Limit.Min > 0:
		return true
	case value.Kind() == textKind:
		// An empty text may clear a text, but is not one of a few words.
		return !isText || f.Limit.Values != nil
	case f.clearable:
		return false
	}
	// A number is a pointer so that its zero can be sent.
	return f.Type.Kind() != reflect.Pointer || f.shape.kind != numberKind || value.Kind() != numberKind
}
