package web_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/postgres"
	. "github.com/meshdeck/meshdeck/internal/testkit"
	"github.com/meshdeck/meshdeck/web"
)

// No answer to a megabyte of input should come near these.
const (
	mostAllocated = 256 << 20
	longestAnswer = 10 * time.Second
)

var oneIn = flag.Int("hostile-one-in", 7, "send one in this many of the hostile requests")

var (
	oversized = strings.Repeat("x", 300<<10)
	// oddTexts are well-formed, so a call may take one or refuse it.
	oddTexts = []string{"", "'\"\\%_;--<\r\n\u202e", "-9223372036854775808", "0000-00-00T00:00:00Z", oversized}
	// A refusal counts a wrong password, leaves a toast, and keeps a draft.
	keptOnRefusal = []string{"identity.attempts", "dashboard.sessions", "dashboard.drafts"}
	oddNumbers    = []string{"-1", "2147483648", "9223372036854775807"}
)

// proof runs hostile requests against an estate, each on the same data.
type proof struct {
	estate
	changedSQL, resetSQL      string
	cases, requests, accepted int
}

func newProof(t *testing.T) *proof {
	p := &proof{estate: newEstate(t)}
	p.ids["message"] = p.owner.OK("history", J{"channel": p.ids["channel"]}).Get("messages.0.id").Str
	p.ids["said"] = p.spam.Say("#tavern", "more oil").Get("id").Str
	p.ids["agentId"] = p.ids["worker"]
	// A token's first call as a project's agent puts it on the roster, whatever becomes of the call.
	p.owner.In(p.ids["project"]).Do("POST /api/mesh/begin", J{"ticketId": "none", "files": []string{}})
	return p
}

// keep copies every table aside, to compare with and to go back to. What notes that a caller was here is not a change.
func (p *proof) keep() {
	Check(p.T, p.Messaging.Digest(p.T.Context()))
	type table struct{ schema, name, columns, compared string }
	tables, err := postgres.Collect(p.T.Context(), p.DB.Messaging, func(t *table) []any { return []any{&t.schema, &t.name, &t.columns, &t.compared} }, `
		SELECT table_schema, table_name, string_agg(quote_ident(column_name), ','), string_agg(quote_ident(column_name), ',') FILTER (WHERE column_name !~ '^last_(used|call|wait|seen)')
		FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE table_type = 'BASE TABLE' AND table_schema IN ('identity', 'messaging', 'projects', 'dashboard') AND is_generated = 'NEVER' GROUP BY 1, 2`)
	Check(p.T, err)
	p.SQL(`CREATE SCHEMA kept`)
	p.changedSQL, p.resetSQL = `SELECT concat_ws(' '`, `SET LOCAL session_replication_role = replica;`
	for _, t := range tables {
		live, kept := t.schema+"."+t.name, "kept."+t.schema+"_"+t.name
		p.SQL(`CREATE TABLE ` + kept + ` AS TABLE ` + live)
		p.resetSQL += fmt.Sprintf(`DELETE FROM %s; INSERT INTO %[1]s (%s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM %s;`, live, t.columns, kept)
		if !slices.Contains(keptOnRefusal, live) {
			rows := `ARRAY(SELECT ROW(` + t.compared + `)::text FROM %s ORDER BY 1)`
			p.changedSQL += fmt.Sprintf(`, CASE WHEN `+rows+` <> `+rows+` THEN '%[1]s' END`, live, kept)
		}
	}
	p.changedSQL += ")"
	p.T.Cleanup(func() { p.T.Logf("%d requests, of which %d were accepted", p.requests, p.accepted) })
}

// skips thins the cases out. A prime step gives neighbouring fields different ones.
func (p *proof) skips() bool {
	p.cases++
	return p.cases%*oneIn != 0
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// try holds a request to the rules: no 500, nothing changed by a refusal, and bounded time and memory.
func (p *proof) try(what string, request func() (status int, answer string)) (int, string) {
	p.T.Helper()
	memory, began := allocated(), time.Now()
	status, answer := request()
	if memory, took := allocated()-memory, time.Since(began); status == 0 || status >= 500 || memory > mostAllocated || took > longestAnswer {
		p.T.Errorf("%.300s: status %d after %s and %d MiB: %.300s", what, status, took, memory>>20, answer)
	}
	var changed string
	Check(p.T, p.DB.Messaging.QueryRow(p.T.Context(), p.changedSQL).Scan(&changed))
	if p.requests++; status < 400 {
		p.accepted++
	} else if changed != "" {
		p.T.Errorf("%.300s was refused with %d, but changed %s", what, status, changed)
	}
	if changed != "" {
		// The digest's timed work must not straddle the reset.
		Check(p.T, p.Messaging.Digest(p.T.Context()))
		p.SQL(p.resetSQL)
	}
	return status, answer
}

// plausible is a value that gets past a field's checks, so that the hostile one beside it is reached.
func (p *proof) plausible(name, kind string) string {
	if kind != "string" {
		return map[string]string{"integer": "1", "boolean": "true", "array": "[]", "object": "{}"}[kind]
	}
	value := map[string]string{"to": p.agent.ID, "participant": p.agent.ID, "listener": "l1", "id": p.ids["grant"], "query": "words"}[name]
	for _, other := range []string{p.ids[name], p.ids[strings.TrimSuffix(name, "Id")], "plain"} {
		if value == "" {
			value = other
		}
	}
	return quoted(value)
}

// valid returns the arguments with which a call or a tool does its work.
func (p *proof) valid(name string) J {
	switch {
	case strings.Contains(name, "ledger"):
		return J{"type": "TESTED"}
	case strings.Contains(name, "report"), strings.Contains(name, "remove_me"):
		return J{"channel": "#tavern", "message": p.ids["said"], "participant": "spam"}
	case strings.Contains(name, "tzmesh"):
		return J{"channel": p.ids["room"]}
	}
	return Ticket(J{"tickets": []J{Ticket()}, "ticketId": p.ids["ticket"], "key": p.ids["ticket"], "sprintId": p.ids["sprint"]})
}

func quoted(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// field is one argument of a call, as its OpenAPI document has it.
type field struct {
	name, kind string
	required   bool
}

func fieldOf(name string, schema gjson.Result, required bool) field {
	if kinds := schema.Get("type").Array(); len(kinds) > 0 {
		return field{name, kinds[len(kinds)-1].Str, required}
	}
	return field{name, "any", false}
}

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

// call sends arguments, each given as JSON, where the call takes them.
func (p *proof) call(spec api.Spec, arguments map[string]string) (int, string) {
	p.T.Helper()
	path, query, members := spec.Path, url.Values{}, []string{}
	for name, raw := range arguments {
		text := raw
		if strings.HasPrefix(raw, `"`) {
			text = gjson.Parse(raw).Str
		}
		switch {
		case strings.Contains(path, "{"+name+"}"):
			path = strings.Replace(path, "{"+name+"}", url.PathEscape(fmt.Sprintf("%.9000s", text)), 1)
		case spec.HasBody():
			members = append(members, quoted(name)+":"+raw)
		default:
			query.Set(name, fmt.Sprintf("%.9000s", text))
		}
	}
	call, body := spec.Method+" "+path+"?"+query.Encode(), "{"+strings.Join(members, ",")+"}"
	return p.try(call+" "+body, func() (int, string) {
		reply := p.owner.In(p.ids["project"]).Do(call, body)
		return reply.Status, reply.Raw
	})
}

func TestEveryArgumentOfEveryCallTakesHostileInput(t *testing.T) {
	p := newProof(t)
	p.keep()
	documents := map[string]gjson.Result{}
	for _, spec := range p.Calls {
		prefix := strings.Join(strings.SplitN(spec.Path, "/", 4)[:3], "/")
		if !documents[prefix].Exists() {
			documents[prefix] = p.owner.OK("GET "+prefix+"/openapi.json", nil)
		}
		fields := fieldsOf(documents[prefix].Get("paths").Map()[spec.Path].Get(strings.ToLower(spec.Method)))
		p.sweep(target{
			name: spec.Name, fields: fields, valid: p.valid(spec.Path), answersUs: spec.Who&(api.Owner|api.Nobody) != 0,
			inBody: func(f field) bool { return spec.HasBody() && !strings.Contains(spec.Path, "{"+f.name+"}") },
			send:   func(arguments map[string]string) (int, string) { return p.call(spec, arguments) },
		})
	}
}

// target is a call or a tool.
type target struct {
	name   string
	fields []field
	// valid holds arguments for which a plausible value is not good enough.
	valid J
	// answersUs is false if the caller is refused before its arguments are read.
	answersUs bool
	inBody    func(field) bool
	send      func(arguments map[string]string) (status int, answer string)
}

// sweep makes each argument hostile in turn, and keeps the others plausible.
func (p *proof) sweep(to target) {
	base := map[string]string{}
	for _, f := range to.fields {
		if value, ok := to.valid[f.name]; ok {
			base[f.name] = quoted(value)
		} else if f.required {
			base[f.name] = p.plausible(f.name, f.kind)
		} else if f.name == "as" {
			base[f.name] = quoted(p.agent.ID)
		}
	}
	for _, f := range to.fields {
		send := func(raw string) (int, string) {
			arguments := maps.Clone(base)
			if arguments[f.name] = raw; raw == "" {
				delete(arguments, f.name)
			}
			return to.send(arguments)
		}
		with := func(raw string) {
			if !p.skips() {
				send(raw)
			}
		}
		refused := func(raw, says string) {
			if p.skips() {
				return
			}
			if status, answer := send(raw); to.answersUs && (status != http.StatusBadRequest || !strings.Contains(answer, says)) {
				p.T.Errorf("%s with %s = %.40q: want a 400 that says %v, got %d %.300s", to.name, f.name, raw, says, status, answer)
			}
		}
		if f.required {
			with("")
		}
		if to.inBody(f) && f.kind != "any" {
			refused(map[bool]string{true: "1.5", false: "true"}[f.kind == "boolean" || f.kind == "integer"], f.name)
		}
		switch f.kind {
		case "string", "any":
			refused(`"a\u0000"`, "NUL")
			refused("\"a\xff\"", "UTF-8")
			for _, text := range oddTexts {
				with(quoted(text))
			}
		case "integer":
			refused("1e400", f.name)
			for _, number := range oddNumbers {
				with(number)
			}
		case "array", "object":
			for _, raw := range []string{
				"[null]", `[{}]`, `[""]`, "[" + strings.Repeat(`"x",`, 50_000) + `"x"]`, `{"a": 1e999999, "b": "\ud800"}`,
				strings.Repeat(`{"a":`, 9000) + "1" + strings.Repeat("}", 9000),
			} {
				with(raw)
			}
		}
	}
}

var formField = regexp.MustCompile(`<(input|textarea|select|button)[^>]* name="([^"]+)"(?:[^>]* value="([^"]*)")?`)

func TestEveryFieldOfEveryFormTakesHostileInput(t *testing.T) {
	p := newProof(t)
	b := p.SignIn(p.owner)
	p.keep()
	// A form that has no page of its own is found on the page that holds it.
	forms := map[string]url.Values{}
	for _, route := range web.Routes {
		if route.Page == nil {
			continue
		}
		path := p.path(route.Pattern)
		for _, form := range regexp.MustCompile(`(?s)<form([^>]*)>.*?</form>`).FindAllStringSubmatch(b.Open(path).Body, -1) {
			method, action := http.MethodGet, path
			if strings.Contains(form[1], `method="post"`) {
				method = http.MethodPost
			}
			if match := regexp.MustCompile(` action="([^"]+)"`).FindStringSubmatch(form[1]); match != nil {
				action = html.UnescapeString(match[1])
			}
			values := url.Values{}
			for _, input := range formField.FindAllStringSubmatch(form[0], -1) {
				if !values.Has(input[2]) {
					values.Set(input[2], html.UnescapeString(input[3]))
				}
				if values.Get(input[2]) == "" && (input[1] == "textarea" || input[2] == "name") {
					values.Set(input[2], "plain")
				}
			}
			forms[method+" "+action] = values
		}
	}
	Equal(t, len(forms) > 20, true)
	for form, base := range forms {
		method, action, _ := strings.Cut(form, " ")
		for name := range base {
			for _, text := range append([]string{"\xff", "\x00"}, oddTexts...) {
				if p.skips() {
					continue
				}
				values := maps.Clone(base)
				if values.Set(name, text); text == "" {
					values.Del(name)
				}
				status, answer := p.try(fmt.Sprintf("%s with %s = %.40q", form, name, text), func() (int, string) {
					address := action
					if method == http.MethodGet {
						values.Set(name, text[:min(len(text), 9000)])
						address, values = action+"?"+values.Encode(), nil
					}
					b.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
					page, err := b.Visit(t.Context(), address, values)
					Check(t, err)
					return page.Status, page.Body
				})
				// A form that a script aims has no action at its own address.
				if len(text) == 1 && status != http.StatusMethodNotAllowed && (status != http.StatusBadRequest || !strings.Contains(answer, "valid UTF-8")) {
					t.Errorf("%s with %s = %q: got %d", form, name, text, status)
				}
			}
		}
	}
}
