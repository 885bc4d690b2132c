package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/meshdeck/meshdeck/api"
)

// JSONField is one member of a struct's JSON.
type JSONField struct {
	Name, Description string
	Type              reflect.Type
	Optional          bool
	Limit             api.Limit
}

// JSONFields lists a struct's members in order, with those of the structs that it embeds.
// It panics if the struct's Limits name a field that it lacks.
func JSONFields(t reflect.Type) []JSONField {
	var fields []JSONField
	find := func(name string) int {
		return slices.IndexFunc(fields, func(f JSONField) bool { return f.Name == name })
	}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct:
			promoted := slices.DeleteFunc(JSONFields(field.Type), func(f JSONField) bool { return find(f.Name) >= 0 })
			fields = append(fields, promoted...)
		case field.IsExported() && name != "-":
			own := JSONField{
				Name: cmp.Or(name, field.Name), Description: field.Tag.Get("jsonschema"), Type: field.Type,
				Optional: strings.Contains(options, "omit"),
			}
			fields = append(slices.DeleteFunc(fields, func(f JSONField) bool { return f.Name == own.Name }), own)
		}
	}
	limited, ok := reflect.Zero(t).Interface().(api.Limited)
	if !ok {
		return fields
	}
	for name, limit := range limited.Limits() {
		i := find(name)
		if i < 0 {
			panic(fmt.Sprintf("%s has a limit on %q, and no such field", t, name))
		}
		fields[i].Limit = limit
	}
	return fields
}

// ClearableValue returns the type of an api.Field's value, if t is one.
func ClearableValue(t reflect.Type) (reflect.Type, bool) {
	field, ok := reflect.Zero(t).Interface().(interface{ ValueType() reflect.Type })
	if !ok || t.Kind() != reflect.Struct {
		return nil, false
	}
	return field.ValueType(), true
}

// IsRawJSON reports whether a value of type t may be any JSON.
func IsRawJSON(t reflect.Type) bool {
	return t == reflect.TypeFor[json.RawMessage]() || t == reflect.TypeFor[jsontext.Value]() || t.Kind() == reflect.Interface
}
