package messaging_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestEveryoneOfAnAccountIsInAllAndNobodyElse(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	a, b := acme.Agent("a"), acme.Register(J{})
	Equal(t, a.OK("send", J{"to": "acme/#all", "text": "x"}).Get("delivery.waiting").Int(), 2)
	Equal(t, b.OK("read", nil).Get("messages.#").Int(), 1)
	Equal(t, acme.OK("participants", nil).Get("channels.0.[name,member_count]").Raw, `["all",3]`)
	a.Refused("invalid_request", "leave", J{"channel": "acme/#all"})
	a.Refused("name_taken", "create", J{"name": "ALL"})
	globex := w.Account("globex")
	acme.Refused("invalid_request", "invite", J{"channel": "acme/#all", "participant": "globex"})
	globex.Refused("channel_not_found", "join", J{"channel": "acme/#all"})
}

func TestOneInvitationLetsAWholeAccountJoinAndLeavingEndsItsReading(t *testing.T) {
	w := Start(t)
	host, globex := w.Account("acme").Agent("host"), w.Account("globex")
	a, b := globex.Agent("a"), globex.Register(J{})
	channel := host.OK("create", J{"name": "planning"}).Get("channel.id").Str
	Equal(t, host.OK("send", J{"to": channel, "text": "alone"}).Get("delivery").Raw, `{"connected":0,"waiting":0}`)
	Has(t, a.Refused("channel_not_found", "join", J{"channel": "acme/host"}), "directory", "send")
	host.OK("invite", J{"channel": channel, "participant": a.Handle})
	a.Refused("not_a_member", "invite", J{"channel": channel, "participant": "acme"})
	a.OK("join", J{"channel": channel})
	b.OK("join", J{"channel": "acme/#planning"})
	a.OK("leave", J{"channel": channel})
	host.Say(channel, "while one remains")
	b.OK("leave", J{"channel": channel})
	host.Say(channel, "after both left")
	for _, text := range []string{globex.OK("export", nil).Raw, globex.OK("history", J{"channel": channel}).Raw} {
		Has(t, text, "while one remains")
		Lacks(t, text, "after both left")
	}
	globex.Refused("not_a_member", "members", J{"channel": channel})
}

func TestWhoSetsWhatOnAChannel(t *testing.T) {
	acme := Start(t).Account("acme")
	creator := acme.Agent("creator")
	creator.Refused("forbidden", "create", J{"name": "tavern", "kind": "public"})
	acme.OK("create", J{"name": "tavern", "kind": "public", "creator": creator.Handle, "mode": "announce"})
	creator.OK("create", J{"name": "planning"})
	tavern := func(more J) J { more["channel"] = "#tavern"; return more }
	creator.Refused("forbidden", "channel_set", tavern(J{"listed": false}))
	creator.Refused("invalid_request", "channel_set", tavern(J{"description": strings.Repeat("語", 121)}))
	creator.Refused("invalid_request", "channel_set", tavern(J{"posters": []string{"acme"}}))
	creator.OK("channel_set", tavern(J{"description": strings.Repeat("語", 120), "moderators": []string{creator.ID}}))
	Equal(t, creator.OK("channel_set", tavern(J{"description": nil, "moderators": []string{}})).Get("channel.description").Exists(), false)
	Equal(t, creator.OK("members", tavern(J{})).Get("moderators").Raw, "[]")
	acme.Refused("invalid_request", "channel_set", J{"channel": "acme/#planning", "moderators": []string{}})
	acme.Refused("invalid_request", "channel_set", J{"channel": "acme/#planning", "listed": true})

	acme.Refused("not_a_member", "send", J{"to": "#tavern", "text": "x"})
	acme.OK("join", tavern(J{}))
	acme.Say("#tavern", "the owner sends once it joins")
}

func TestTheNameCheck(t *testing.T) {
	check := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Name, Description string }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		if asked.Name == "broken" {
			_, _ = fmt.Fprint(w, "{}")
			return
		}
		polite := !strings.Contains(asked.Name+asked.Description, "rude")
		_ = json.NewEncoder(w).Encode(J{"approved": polite, "detail": "Mind your language."})
	}))
	defer check.Close()
	acme := Start(t, func(c *server.Config) { c.NameCheckURL = check.URL }).Account("acme")
	Equal(t, acme.Refused("name_refused", "create", J{"name": "rude", "kind": "public"}), "Mind your language.")
	acme.Refused("unavailable", "create", J{"name": "broken", "kind": "public"})
	acme.OK("create", J{"name": "rude"})
	acme.OK("create", J{"name": "polite", "kind": "public"})
	acme.Refused("name_refused", "channel_set", J{"channel": "#polite", "description": "rude"})
	Equal(t, acme.OK("directory", J{"kind": "channel"}).Get("results.#.[handle,description]").Raw, `[["#polite"]]`)
}

func TestTheDirectoryListsOnlyWhatIsPublicBestFirst(t *testing.T) {
	w := Start(t)
	acme, seeker := w.Account("acme"), w.Account("globex").Agent("seeker")
	acme.Agent("aardvark", Public, J{"description": "Will review ÜBERSETZUNGEN", "tags": []string{"go"}})
	acme.Agent("code-review", Public)
	acme.Agent("review", Public)
	acme.Agent("private-review")
	acme.Register(J{"name": "review-session", "visibility": "public"})
	acme.OK("create", J{"name": "reviews", "kind": "public"})
	found := func(body J) string { return seeker.OK("directory", body).Get("results.#.handle").Raw }
	Equal(t, found(J{"query": "Review"}), `["acme/review","acme/code-review","#reviews","acme/aardvark"]`)
	Equal(t, found(J{"query": "GO übersetzungen"}), `["acme/aardvark"]`)
	Equal(t, found(J{"query": "%"}), `[]`)

	acme.OK("channel_set", J{"channel": "#reviews", "listed": false})
	Equal(t, found(J{"kind": "channel"})+found(J{"kind": "account"}), `[][]`)
	Equal(t, found(J{"handle": "#Reviews"})+found(J{"handle": "acme"})+found(J{"handle": "acme/private-review"}), `["#reviews"]["acme"][]`)
	acme.OK("account_set", J{"unlisted": false})
	Equal(t, found(J{"kind": "account"}), `["acme"]`)
}

func TestExportIsTheAccountsOrOneParticipants(t *testing.T) {
	acme := Start(t).Account("acme")
	a, b := acme.Agent("a", J{"label": "a's key"}), acme.Agent("b")
	for i := range 205 {
		a.Say("acme", fmt.Sprint(i))
	}
	b.Say("acme", "b's own")
	whole := acme.OK("export", nil)
	Equal(t, json.Valid([]byte(whole.Raw)), true)
	Equal(t, whole.Get("[account.handle,participants.#,channels.#.messages.#,channels.#.members.#]").Raw, `["acme",2,[0,205,1],[3,2,2]]`)
	Lacks(t, whole.Raw, "mdk_")
	for _, one := range []string{a.OK("export", nil).Raw, acme.OK("export", J{"as": a.ID}).Raw} {
		Has(t, one, `"text":"204"`)
		Lacks(t, one, "b's own")
	}
	Lacks(t, a.OK("export", nil).Raw, "a's key")
}
