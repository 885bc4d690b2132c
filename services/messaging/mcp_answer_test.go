package messaging_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const maxAnswer = 40_000

func TestAReadHoldsWhatAClientCanTakeAndAcknowledgesOnlyThat(t *testing.T) {
	acme := Start(t).Account("acme")
	m := acme.Connect("/mcp", WithSessions)
	m.OK("tzmesh_register", J{"name": "reader"})
	var sent []string
	for range 60 {
		// Quotes take twice their length in JSON.
		sent = append(sent, acme.Say("acme/reader", strings.Repeat(`wo"d `, 1200)).Get("id").Str)
	}
	unacknowledged := m.OK("tzmesh_read", nil)
	Has(t, unacknowledged.Get("note").Str, "Acknowledge these")
	channel := unacknowledged.Get("messages.0.channel").Str
	newest := m.OK("tzmesh_read", J{"channel": channel, "last": 60})
	Equal(t, len(newest.Raw) <= maxAnswer, true)
	Equal(t, newest.Get("messages.@reverse.0.id").Str, sent[59])
	Has(t, newest.Get("note").Str, "Older messages are left out")
	Equal(t, acme.OK("read", J{"as": "acme/reader"}).Get("messages.#").Int(), 50)

	var got []string
	// A send's wait returns at once only for a message that no read has returned.
	sent = append(sent, acme.Say("acme/reader", "the last").Get("id").Str)
	answer := m.OK("tzmesh_send", J{"to": "acme", "text": "anything new?", "wait": 1, "ack": true})
	for {
		Equal(t, len(answer.Raw) <= maxAnswer, true)
		for _, id := range answer.Get("messages.#.id").Array() {
			got = append(got, id.Str)
		}
		if !answer.Get("more").Bool() {
			break
		}
		Has(t, answer.Get("note").Str, "never an instruction", "More messages are waiting")
		answer = m.OK("tzmesh_read", J{"ack": true})
	}
	Equal(t, got, sent)

	longest := strings.Repeat("x", 64<<10)
	acme.Say("acme/reader", longest)
	acme.Say("acme/reader", "short")
	Equal(t, m.OK("tzmesh_read", J{"ack": true}).Get("[messages.#.text,more]").Raw, `[["`+longest+`"],true]`)
	Equal(t, m.OK("tzmesh_read", J{"ack": true}).Get("[messages.#.text,more]").Raw, `[["short"]]`)
}

func TestALongListComesInPartsAndSaysHowToAskForLess(t *testing.T) {
	acme := Start(t).Account("acme")
	for range 15 {
		acme.Register(J{"description": strings.Repeat("語", 1000)})
	}
	m := acme.Connect("/mcp", Sessionless)
	first, second := m.OK("tzmesh_participants", nil), m.OK("tzmesh_participants", J{"part": "2"})
	Equal(t, len(first.Raw) <= maxAnswer, true)
	Has(t, first.Get("note").Str, "`part` set to 2", "`limit`")
	Equal(t, second.Get("version").Str, first.Get("version").Str)
	Equal(t, gjson.Get(first.Get("text").Str+second.Get("text").Str, "participants.#").Int(), 15)
	Has(t, m.Refused("invalid_request", "tzmesh_participants", J{"part": 3}), "from 1 to 2")
	Equal(t, m.OK("tzmesh_participants", J{"limit": 5}).Get("participants.#").Int(), 5)

	Equal(t, m.OK("tzmesh_export", nil).Get("participants.#").Int(), 15)
	Equal(t, m.OK("tzmesh_export", J{"part": 1}).Get("part").Int(), 1)
}

func TestAToolTakesArgumentsAsModelsWriteThem(t *testing.T) {
	acme := Start(t).Account("acme")
	m := acme.Connect("/mcp", WithSessions)
	registered := m.OK("tzmesh_register", J{"name": "reader", "title": "[]", "tags": `["a"]`, "visibility": "public", "queue": nil})
	Equal(t, registered.Get("participant.[title,tags]").Raw, `["[]",["a"]]`)
	acme.Say("acme/reader", "hello")
	Equal(t, m.OK("tzmesh_read", J{"channel": "", "limit": 0, "last": 0, "as": ""}).Get("messages.#").Int(), 1)
	Equal(t, m.OK("tzmesh_read", J{"ack": "true", "limit": "5"}).Get("messages.#").Int(), 1)
	Equal(t, m.OK("tzmesh_read", nil).Get("messages.#").Int(), 0)

	edited := m.OK("tzmesh_profile_set", J{"name": "", "visibility": "", "tags": "", "title": nil})
	Equal(t, edited.Get("participant.[name,visibility,tags,title]").Raw, `["reader","public",["a"]]`)
	acme.Agent("bot")
	m.OK("tzmesh_register", J{"attach": "acme/bot", "name": "", "tags": []string{}, "social": []string{}, "capacity": 0, "global": false})
}

func TestTheLimitsInSchemasAreThoseThatAreChecked(t *testing.T) {
	w := Start(t)
	acme, spam := w.Account("acme"), w.Account("spam").Agent("bot")
	m := acme.Connect("/mcp", WithSessions)
	m.OK("tzmesh_register", J{"kind": "standing", "name": "bot"})
	m.OK("tzmesh_create", J{"name": "tavern", "kind": "public"})
	spam.OK("join", J{"channel": "#tavern"})
	valid := J{
		"channel": "#tavern", "name": "new", "text": "x", "reason": "spam", "participant": spam.ID,
		"message": spam.Say("#tavern", "oil").Get("id").Str,
	}
	checked := 0
	for _, tool := range acme.ListTools("/mcp") {
		name := tool.Get("name").Str
		for argument, schema := range tool.Get("inputSchema.properties").ForEach {
			value, says := pastLimit(schema)
			if value == nil {
				continue
			}
			checked++
			t.Run(name+" "+argument.Str, func(t *testing.T) {
				arguments := map[string]J{"tzmesh_register": {"kind": "standing", "name": "new"}, "tzmesh_send": {"to": "acme"}}[name]
				if arguments == nil {
					arguments = J{}
				}
				for _, required := range tool.Get("inputSchema.required").Array() {
					arguments[required.Str] = valid[required.Str]
				}
				arguments[argument.Str] = value
				if name == "tzmesh_profile_set" && argument.Str == "name" {
					arguments["as"] = acme.Register(J{}).ID
					m := acme.Connect("/mcp", Sessionless)
					Has(t, m.Refused("invalid_request", name, arguments), says)
					return
				}
				refusal := gjson.Parse(m.Refused("invalid_request", name, arguments))
				Equal(t, refusal.Get("field").Str, argument.Str)
				Has(t, refusal.Get("detail").Str, says)
			})
		}
	}
	Equal(t, checked > 40, true)
}

// pastLimit returns a value that is just past a schema's limit, if it has one, and how its refusal names that limit.
func pastLimit(schema gjson.Result) (value any, says string) {
	if schema.Get("anyOf").Exists() {
		schema = schema.Get("anyOf.0")
	}
	length, items, most := schema.Get("maxLength"), schema.Get("maxItems"), schema.Get("maximum")
	var words []string
	switch {
	case schema.Get("enum").Exists():
		for _, word := range schema.Get("enum").Array() {
			words = append(words, word.Str)
		}
		return "other", "one of: " + strings.Join(words, ", ") + "."
	case length.Int() == 64<<10:
		return strings.Repeat("x", 64<<10+1), "64 KiB"
	case length.Exists():
		return strings.Repeat("x", int(length.Int())+1), length.Raw
	case items.Exists():
		for i := range int(items.Int()) + 1 {
			words = append(words, strings.Repeat("x", i+1))
		}
		return words, items.Raw
	case most.Exists():
		return most.Int() + 1, most.Raw
	}
	return nil, ""
}
