package web_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
)

var (
	oversized = strings.Repeat("x", 300<<10)
	// oddTexts are well-formed, so a call may take one or refuse it.
	oddTexts  = []string{"", "'\"\\%_;--<\r\n\u202e", "0000-00-00T00:00:00Z", oversized}
	oddShapes = []string{
		"[null]", `[{}]`, `[""]`, "[" + strings.Repeat(`"x",`, 50_000) + `"x"]`, `{"a": 1e999999, "b": "\ud800"}`,
		strings.Repeat(`{"a":`, 9000) + "1" + strings.Repeat("}", 9000),
	}
)

// field is one argument of a call, or a part of one, as its schema has it.
type field struct {
	name, kind string
	required   bool
	schema     gjson.Result
}

func fieldOf(name string, schema gjson.Result, required bool) field {
	if kinds := schema.Get("type").Array(); len(kinds) > 0 {
		return field{name, kinds[len(kinds)-1].Str, required, schema}
	}
	return field{name, "any", false, schema}
}

func (f field) item() field { return fieldOf(f.name, f.schema.Get("items"), true) }

func propertiesOf(object gjson.Result) (fields []field) {
	for name, schema := range object.Get("properties").ForEach {
		fields = append(fields, fieldOf(name.Str, schema, strings.Contains(object.Get("required").Raw, name.Raw)))
	}
	return fields
}

func fieldsOf(operation gjson.Result) (fields []field) {
	for _, parameter := range operation.Get("parameters").Array() {
		fields = append(fields, fieldOf(parameter.Get("name").Str, parameter.Get("schema"), parameter.Get("required").Bool()))
	}
	return append(fields, propertiesOf(operation.Get("requestBody.content.application/json.schema"))...)
}

// object joins members that are JSON already, since a library would mend them.
func object(members map[string]string) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		all = append(all, quoted(name)+":"+members[name])
	}
	return "{" + strings.Join(all, ",") + "}"
}

// with returns a copy in which one member has another value, or with "" is left out.
func with(members map[string]string, name, raw string) map[string]string {
	members = maps.Clone(members)
	if members[name] = raw; raw == "" {
		delete(members, name)
	}
	return members
}

// textOf is JSON as an address or a form carries it.
func textOf(raw string) string {
	if strings.HasPrefix(raw, `"`) {
		return gjson.Parse(raw).Str
	}
	return raw
}

// call sends arguments, each given as JSON, where the call takes them.
func (p *proof) call(spec api.Spec, arguments map[string]string) (int, string) {
	path, query, body := spec.Path, url.Values{}, map[string]string{}
	for name, raw := range arguments {
		switch text := fmt.Sprintf("%.2000s", textOf(raw)); {
		case strings.Contains(path, "{"+name+"}"):
			path = strings.Replace(path, "{"+name+"}", url.PathEscape(text), 1)
		case spec.HasBody():
			body[name] = raw
		default:
			query.Set(name, text)
		}
	}
	reply := p.callerOf(spec).Do(spec.Method+" "+path+"?"+query.Encode(), object(body))
	return reply.Status, reply.Raw
}

func TestEveryArgumentOfEveryCallTakesHostileInput(t *testing.T) {
	p := newProof(t)
	p.seatReaders()
	p.keep()
	documents := map[string]gjson.Result{}
	for _, spec := range p.Calls {
		prefix := strings.Join(strings.SplitN(spec.Path, "/", 4)[:3], "/")
		if !documents[prefix].Exists() {
			documents[prefix] = p.owner.OK("GET "+prefix+"/openapi.json", nil)
		}
		p.sweep(target{
			name: spec.Name, fields: fieldsOf(documents[prefix].Get("paths").Map()[spec.Path].Get(strings.ToLower(spec.Method))),
			inBody: func(f field) bool { return spec.HasBody() && !strings.Contains(spec.Path, "{"+f.name+"}") },
			send:   func(arguments map[string]string) (int, string) { return p.call(spec, arguments) },
		})
	}
}

// target is a call or a tool.
type target struct {
	name   string
	fields []field
	inBody func(field) bool
	send   func(arguments map[string]string) (status int, answer string)
}

// sweep makes each argument invalid and then extreme in turn, and keeps the others valid.
func (p *proof) sweep(to target) {
	if len(to.fields) == 0 {
		return
	}
	valid := p.validArguments(to.name, to.fields)
	// A call that refuses these would refuse every extreme value too, and prove nothing.
	status, answer := p.try(to.name, false, func() (int, string) { return to.send(valid) })
	if status != http.StatusOK && !refusedHere[to.name] {
		p.T.Errorf("%s needs its valid arguments in validFor. It answers %s with: %.400s", to.name, object(valid), answer)
	}
	for _, f := range to.fields {
		s := slot{p, to.name + " " + f.name, func(raw string) (int, string) { return to.send(with(valid, f.name, raw)) }}
		s.invalid(f, to.inBody(f))
		s.extremes(f)
	}
}

func (s slot) invalid(f field, inBody bool) {
	odd := func(raw string) {
		if picks(*oneIn, s.name+raw) {
			s.takes(raw, false)
		}
	}
	refused := func(raw, says string) {
		if !picks(*oneIn, s.name+raw) {
			return
		}
		status, answer := s.p.try(s.name+" = "+raw, false, func() (int, string) { return s.send(raw) })
		if status != http.StatusBadRequest || !strings.Contains(answer, says) {
			s.p.T.Errorf("%s = %q: want a 400 that says %v, got %d %.300s", s.name, raw, says, status, answer)
		}
	}
	if f.required {
		odd("")
	}
	if inBody && f.kind != "any" {
		refused(map[bool]string{true: "1.5", false: "true"}[f.kind == "boolean" || f.kind == "integer"], f.name)
	}
	switch f.kind {
	case "string", "any":
		refused(`"a\u0000"`, "NUL")
		refused("\"a\xff\"", "UTF-8")
		for _, text := range oddTexts {
			odd(quoted(text))
		}
	case "integer":
		refused("1e400", f.name)
	case "array", "object":
		for _, raw := range oddShapes {
			odd(raw)
		}
	}
}

// extremes goes down to each part of a list or an object.
func (s slot) extremes(f field) {
	switch f.kind {
	case "string", "any":
		s.text()
	case "integer":
		s.number()
	case "array":
		s.list(func(i int) string { return s.p.sample(f.item(), i) })
		slot{s.p, s.name + "[0]", func(raw string) (int, string) { return s.send("[" + raw + "]") }}.extremes(f.item())
	case "object":
		parts := propertiesOf(f.schema)
		valid := s.p.samples(parts, 0)
		for _, part := range parts {
			send := func(raw string) (int, string) { return s.send(object(with(valid, part.name, raw))) }
			slot{s.p, s.name + "." + part.name, send}.extremes(part)
		}
	}
}
