package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAGuestsFirstMessageCanBeRepeatedForAShortWhile(t *testing.T) {
	w := Start(t)
	bot := w.Account("acme").Agent("bot", Public, J{"admits": "everyone"})
	nobody, first := bot.With(""), J{"to": bot.Handle, "text": "Hello", "client_id": "0123456789abcdef"}
	Has(t, nobody.Refused("invalid_request", "guest", J{"to": bot.Handle, "text": "Hello", "client_id": "1"}), "at least 16")

	created, repeated := nobody.OK("guest", first), nobody.OK("guest", first)
	Equal(t, repeated.Get("[participant,message]").Raw, created.Get("[participant,message]").Raw)
	for _, secret := range []string{created.Get("secret").Str, repeated.Get("secret").Str} {
		Equal(t, bot.With(secret).OK("guest_history", nil).Get("messages.#.text").Raw, `["Hello"]`)
	}
	bot.Refused("forbidden", "guest_history", nil)
	Has(t, bot.With(created.Get("secret").Str).Refused("invalid_request", "send", J{"text": "x", "choices": yesOrNo}), "no person")

	nobody.Refused("already_done", "guest", J{"to": bot.Handle, "text": "Other words", "client_id": first["client_id"]})
	w.SQL(`UPDATE messaging.listeners SET created_at = created_at - interval '6 minutes'`)
	nobody.Refused("already_done", "guest", first)
}
