package rest

import (
	"path"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/meshdeck/meshdeck/api"
)

// ToolSchema describes a tool's arguments in the part of JSON Schema that every model's API takes: one type for each
// schema, and no references or formats. With closed, it says that no other argument is taken.
func ToolSchema(arguments reflect.Type, closed bool) *jsonschema.Schema {
	return (&describer{forTool: true, closed: closed}).object(arguments)
}

// describer writes types as JSON Schema.
type describer struct {
	forTool, closed bool
	// components holds the schemas of named structs, for OpenAPI, and names says under which name each type is.
	components map[string]*jsonschema.Schema
	names      map[reflect.Type]string
}

func (d *describer) describe(t reflect.Type, limit api.Limit) *jsonschema.Schema {
	if value, ok := ClearableValue(t); ok {
		return d.orNull(d.describe(value, limit))
	}
	switch {
	case IsRawJSON(t) && d.forTool:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "object"}, {Type: "string"}}}
	case IsRawJSON(t):
		return &jsonschema.Schema{}
	case t == reflect.TypeFor[time.Time]():
		return d.text(api.Limit{Format: "date-time"})
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.orNil(d.describe(t.Elem(), limit))
	case reflect.Slice, reflect.Array:
		items := d.describe(t.Elem(), api.Limit{Values: limit.Values, Format: limit.Format})
		return d.orNil(&jsonschema.Schema{Type: "array", Items: items, MinItems: bound[int](limit.Min), MaxItems: bound[int](limit.Max)})
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: d.describe(t.Elem(), api.Limit{})}
	case reflect.Struct:
		return d.component(t)
	case reflect.String:
		return d.text(limit)
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Float32, reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	default:
		number := &jsonschema.Schema{Type: "integer", Minimum: bound[float64](limit.Min), Maximum: bound[float64](limit.Max)}
		if t.Kind() == reflect.Int64 && !d.forTool {
			number.Format = "int64"
		}
		return number
	}
}

func bound[T int | float64](limit int) *T {
	if limit == 0 {
		return nil
	}
	return new(T(limit))
}

func (d *describer) text(limit api.Limit) *jsonschema.Schema {
	text := &jsonschema.Schema{Type: "string", MinLength: bound[int](limit.Min), MaxLength: bound[int](limit.Max)}
	for _, value := range limit.Values {
		text.Enum = append(text.Enum, value)
	}
	if !d.forTool {
		text.Format = limit.Format
	}
	return text
}

func (d *describer) object(t reflect.Type) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	if d.closed {
		object.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	for _, field := range JSONFields(t) {
		switch {
		case field.Limit.Unless != "":
			field.Description += " Required unless " + field.Limit.Unless + " is true."
		case !field.Optional:
			object.Required = append(object.Required, field.Name)
		case d.forTool:
			// A tool takes an empty option as left out, so a client that checks arguments must let one through.
			field.Limit.Min = 0
		}
		property := d.describe(field.Type, field.Limit)
		property.Description = field.Description
		object.Properties[field.Name] = property
		object.PropertyOrder = append(object.PropertyOrder, field.Name)
	}
	return object
}

// component describes a struct: in OpenAPI once, under its name, and elsewhere in place.
func (d *describer) component(t reflect.Type) *jsonschema.Schema {
	if d.forTool || t.Name() == "" {
		return d.object(t)
	}
	name, known := d.names[t]
	if !known {
		name = t.Name()
		if _, taken := d.components[name]; taken {
			name = path.Base(t.PkgPath()) + "." + name
		}
		// The name is held while the struct's own fields are described.
		d.names[t], d.components[name] = name, nil
		d.components[name] = d.object(t)
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

// orNil is orNull for a pointer or a list. There null only means "left out", which a model need not be told.
func (d *describer) orNil(schema *jsonschema.Schema) *jsonschema.Schema {
	if d.forTool {
		return schema
	}
	return d.orNull(schema)
}

func (d *describer) orNull(schema *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case d.forTool || schema.Ref != "" || schema.Enum != nil:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schema, {Type: "null"}}}
	case schema.Type != "":
		schema.Type, schema.Types = "", []string{"null", schema.Type}
	}
	return schema
}
