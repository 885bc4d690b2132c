package server_test

import (
	"reflect"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestChangingAnAnswerThatWasHandedOverChangesNoLaterOne(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	lead := acme.In(acme.OK("POST /api/mesh/project", J{"name": "Shop"}).Get("data.id").Str)
	lead.Pair("builder", "generator")
	acme.Agent("bot", J{"tags": []string{"refunds"}})

	client := lead.Client()
	client.Transport, client.Header = w.Transport(), lead.Header
	sharesNothing(t, client, messaging.SavedReasons, "Spam")
	sharesNothing(t, client, messaging.InterruptPolicy, "direct message")
	sharesNothing(t, client, messaging.Participants, "refunds")
	sharesNothing(t, client, projects.Agents, string(projects.WriteHandoff))
}

// sharesNothing makes a call, overwrites every text in the answer, and makes it again.
func sharesNothing[In, Out any](t *testing.T, client api.Client, call api.Call[In, Out], holds string) {
	t.Run(call.Name, func(t *testing.T) {
		var in In
		for range 3 {
			answer, err := call.Do(t.Context(), client, in)
			Check(t, err)
			text, err := api.Marshal(answer)
			Check(t, err)
			Has(t, string(text), holds)
			Lacks(t, string(text), "overwritten")
			overwriteTexts(reflect.ValueOf(&answer))
		}
	})
}

func overwriteTexts(value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.String && value.CanSet():
		value.SetString("overwritten")
	case kind == reflect.Pointer:
		overwriteTexts(value.Elem())
	case kind == reflect.Slice:
		for _, item := range value.Seq2() {
			overwriteTexts(item)
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			overwriteTexts(value.Field(i))
		}
	}
}
