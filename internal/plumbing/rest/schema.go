package rest

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaOf describes a call's input or output in JSON Schema.
func SchemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	// Raw JSON may be anything.
	overrides := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}}
	if err := overrideFields(t, overrides, map[reflect.Type]bool{}); err != nil {
		return nil, err
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: overrides})
	if err != nil {
		return nil, fmt.Errorf("describe %s: %w", t, err)
	}
	return schema, nil
}

// optionalField is any api.Field.
type optionalField interface{ ValueType() reflect.Type }

// overrideFields describes each api.Field within t as its value or null.
func overrideFields(t reflect.Type, overrides map[reflect.Type]*jsonschema.Schema, seen map[reflect.Type]bool) error {
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return overrideFields(t.Elem(), overrides, seen)
	case reflect.Struct:
		if field, ok := reflect.Zero(t).Interface().(optionalField); ok {
			nullable, err := SchemaOf(reflect.PointerTo(field.ValueType()))
			if err != nil {
				return err
			}
			overrides[t] = nullable
			return nil
		}
		for field := range t.Fields() {
			if err := overrideFields(field.Type, overrides, seen); err != nil {
				return err
			}
		}
	}
	return nil
}
