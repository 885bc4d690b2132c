package server_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/demo"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// signsInAs returns the handle of the account that a name and a password sign in to, or "".
func signsInAs(w *World, name, password string) string {
	b := w.Browser()
	b.Fill(b.Open("/me"), "login", name, "password", password)
	_, handle, _ := strings.Cut(regexp.MustCompile(`You sign in as [\w-]+`).FindString(b.Open("/me/settings").Body), " as ")
	return handle
}

func TestAnAccountHasOneNameEverywhere(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	project := acme.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str
	globex = acme.In(project).Admit(globex, "member")
	b := w.SignIn(acme)
	people := w.SignIn(globex).Watch("/projects/" + project + "/settings")

	// The change goes through a process that runs no other service.
	alone := w.Replica(func(c *server.Config) { c.Parts.Only = []server.Part{server.Messaging} })
	Caller{T: t, Origin: alone.Address, Token: acme.Token}.OK("account_set", J{"handle": " NewCo "})
	people.Await("newco")
	Equal(t, signsInAs(w, "newco", Password), "newco")
	Equal(t, signsInAs(w, "acme", Password), "")
	found, err := w.Accounts.Find(t.Context(), "newco")
	Check(t, err)
	Equal(t, found.ID, acme.ID)
	acme.Agent("sage", J{"global": true})
	Has(t, b.Open("/me/activity").Body, "Changed the handle", "from acme to newco")
	Equal(t, acme.OK("audit", nil).Get("entries.#.who").Raw, `["newco","newco"]`)

	for _, name := range []string{"newco", "acme", "sage", "guest"} {
		t.Run(name, func(t *testing.T) {
			globex := globex.For(t)
			_, err := w.Accounts.Add(t.Context(), name)
			Equal(t, api.HasStatus(err, http.StatusConflict), true)
			globex.Refused("handle_taken", "account_set", J{"handle": name})
		})
	}
	Equal(t, w.Count(`SELECT count(*) FROM identity.accounts`), 2)
	w.SQL(`UPDATE messaging.names SET released_at = released_at - interval '31 days'`)
	Equal(t, w.Account("acme").Agent("bot").Handle, "acme/bot")
}

func TestOfThoseWhoWantOneNameAtOnceOneGetsIt(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	for i := range 10 {
		name := fmt.Sprint("name-", i)
		rename := func(who Caller) <-chan bool {
			return Later(func() bool { return who.Do("account_set", J{"handle": name}).Status == http.StatusOK })
		}
		add := Later(func() bool { _, err := w.Accounts.Add(t.Context(), name); return err == nil })
		winners := 0
		for _, try := range []<-chan bool{rename(acme), rename(globex), add} {
			if Receive(t, try) {
				winners++
			}
		}
		Equal(t, winners, 1)
	}
	Equal(t, w.Count(`
		SELECT count(*) FROM identity.accounts i LEFT JOIN messaging.accounts m USING (id) WHERE login IS DISTINCT FROM handle`), 0)
}

func TestEachAccountSettingIsLoggedByNameAndOnlyWhenItChanges(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	acme.Agent("helper")
	b := w.SignIn(acme)
	for _, c := range []struct{ form, field, value, done, already, entry string }{
		{"choice", "unlisted", "false", "Saved: your account is in the directory", "No change", "Listed the account in the directory"},
		{"choice", "public", "false", "Saved: your agents may not join", "No change", "Stopped agents from joining public channels"},
		{"answered-by", "answered_by", "helper", "Saved: acme/helper answers", "No change", "Set who answers for the account"},
		{"handle", "handle", "newco", "Saved: your handle is newco", "No change", "Changed the handle"},
		{"policy", "mentions", "true", "Mentions now wake", "on already", "Set the interrupt policy"},
	} {
		t.Run(c.entry, func(t *testing.T) {
			acme, b := acme.For(t), b.For(t)
			before := acme.OK("audit", nil).Get("total").Int()
			Has(t, b.Submit("/me/settings/"+c.form, c.field, c.value).Body, c.done)
			Has(t, b.Submit("/me/settings/"+c.form, c.field, c.value).Body, c.already)
			log := acme.OK("audit", nil)
			Equal(t, log.Get("total").Int(), before+1)
			Equal(t, log.Get("entries.0.action").Str, c.entry)
		})
	}
	zone := b.Open("/me/settings/zone")
	Has(t, zone.Body, `list="field-zone-suggestions"`, `<option value="Europe/Berlin">`)
	Has(t, b.Fill(zone).Body, "That is your time zone already")
	Has(t, b.Fill(zone, "zone", "europe/berlin").Body, "Time zone saved")
	Has(t, b.Fill(zone, "zone", "Europe/Berlin").Body, "That is your time zone already")
}

func TestActivityHoldsNoRawID(t *testing.T) {
	w := Start(t)
	_, err := demo.Seed(t.Context(), w.Server, w.DB)
	Check(t, err)
	owner := w.Account("zenith")
	bot := owner.Agent("bot")
	channel := owner.Say(bot.ID, "by its id").Get("channel").Str
	owner.OK("send", J{"channel": channel, "text": "by the conversation's id"})
	owner.OK("send", J{"channel": owner.OK("create", J{"name": "plans"}).Get("channel.id").Str, "text": "by the channel's id"})
	owner.OK("end", J{"participant": bot.ID, "listener": "l1"})
	entries, err := postgres.Values[string](t.Context(), w.DB.Messaging, "read the audit log", `
		SELECT concat_ws(' | ', who, app, action, object) FROM audit_log`, nil)
	Check(t, err)
	Equal(t, len(entries) > 50, true)
	rawID := regexp.MustCompile(`\b[a-z]+_[0-9a-z]{26}\b|[0-9a-f]{8}-[0-9a-f]{4}-|: l\d+$`)
	for _, entry := range entries {
		if rawID.MatchString(entry) {
			t.Error("an id in:", entry)
		}
	}
}

// divergedSQL is what the first release could store.
const divergedSQL = `
	INSERT INTO identity.accounts (id, login, password_hash) VALUES
		('a_renamed', 'acme', :one), ('a_second', 'newco', :two), ('a_left', 'left', :one), ('a_right', 'right', :two),
		('a_plain', 'newco-2', :one), ('a_unenrolled', 'loner', :one);
	INSERT INTO messaging.accounts (id, handle) VALUES
		('a_renamed', 'newco'), ('a_second', NULL), ('a_left', 'right'), ('a_right', 'left'), ('a_plain', 'newco-2');
	INSERT INTO messaging.names SELECT handle, id FROM messaging.accounts WHERE handle IS NOT NULL;
	INSERT INTO messaging.participants (id, account_id, kind, name, path)
		SELECT 'p_' || id, id, 'human', handle, handle FROM messaging.accounts WHERE handle IS NOT NULL;

	INSERT INTO identity.grants (id, account_id, client_id, audiences, is_owner, name)
		VALUES ('g_live', 'a_plain', 'personal', '{}', true, '');
	INSERT INTO messaging.participants (id, account_id, kind, name, path) VALUES ('p_bot', 'a_plain', 'standing', 'bot', 'newco-2/bot');
	INSERT INTO messaging.listeners (participant_id, number, account_id, kind, is_key, label, secret_hash, holder_id, grant_id) VALUES
		('p_bot', 1, 'a_plain', 'session', true, '', '1', 'a_plain', 'g_gone'),
		('p_bot', 2, 'a_plain', 'program', true, '', '2', 'a_plain', 'g_gone'),
		('p_bot', 3, 'a_plain', 'session', true, '', '3', 'a_plain', 'g_live');
	INSERT INTO messaging.channels (id, kind, mark, creator_id) VALUES ('c_direct', 'direct', 'p_a_plain p_bot', 'p_bot');
	INSERT INTO messaging.audit (account_id, id, who, app, action, object, folded)
		SELECT 'a_plain', object, '', '', 'Sent a message in person', object, object FROM unnest('{p_bot,c_direct}'::text[]) object;

	INSERT INTO projects.projects (name, key, review_mode, created_by) VALUES ('Payments', 'PAY', 'medium', 'a_left');
	INSERT INTO projects.members SELECT p.id, a.id, a.login, 'lead' FROM projects.projects p, identity.accounts a;
	INSERT INTO projects.agents (project_id, account_id, name, platform, role)
		SELECT project_id, account_id, name || '''s AI tool', 'oauth', 'generator' FROM projects.members`

func TestAnUpgradeGivesDivergedAccountsOneNameAndLocksNobodyOut(t *testing.T) {
	w, ctx := Start(t), t.Context()
	const one, two = Password, "the second password"
	hashOf := func(password string) (hash string) {
		account := w.Account(fmt.Sprint("model-", len(password)))
		Check(t, w.Browser().UseLink(ctx, w.Link(account), password))
		Check(t, w.DB.Identity.QueryRow(ctx, `SELECT quote_literal(password_hash) FROM accounts WHERE id = $1`, account.ID).Scan(&hash))
		return hash
	}
	w = Upgraded(t, strings.NewReplacer(":one", hashOf(one), ":two", hashOf(two)).Replace(divergedSQL))

	for _, c := range []struct{ name, password, want string }{
		{"newco", one, "newco"}, {"acme", one, "newco"},
		{"newco", two, "newco-3"}, {"newco-3", two, "newco-3"}, {"acme", two, ""},
		{"left", one, "right"}, {"left", two, "left"}, {"loner", one, "loner"},
	} {
		t.Run(c.name+" with "+c.password, func(t *testing.T) { Equal(t, signsInAs(w.For(t), c.name, c.password), c.want) })
	}
	Equal(t, w.Count(`
		SELECT count(*) FROM identity.accounts a JOIN messaging.names n ON (n.name, n.account_id) = (a.login, a.id)
		JOIN projects.members m ON (m.account_id, m.name) = (a.id, a.login)
		JOIN projects.agents g ON (g.account_id, g.name) = (a.id, a.login || '''s AI tool')`), 6)
	Equal(t, w.Count(`SELECT sum(number) FROM messaging.listeners WHERE ended_at IS NULL`), 2+3)
	Equal(t, w.Count(`SELECT count(*) FROM audit_log WHERE service = 'messaging' AND object = 'newco-2/bot' AND folded = object`), 2)

	b := w.Browser()
	b.Fill(b.Open("/me"), "login", "newco", "password", two)
	Has(t, b.Submit("/me/settings/handle", "handle", "initech").Body, "your handle is initech")
	Equal(t, signsInAs(w, "initech", two), "initech")
	Equal(t, signsInAs(w, "newco", two), "")
}
