package identity_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/services/identity"
)

// leaves puts a person in another group.
func (f *firm) leaves(name string) {
	f.says(name, employee{id: merged(member(name), J{"groups": "alumni"})})
}

func TestALapseStopsEveryCredentialUntilTheNextSignIn(t *testing.T) {
	f := startFirm(t)
	leaver := f.hire("leaver")
	b := f.Browser()
	f.visit(b, "leaver", "")
	app := f.App("Editor")
	tokens := app.SignIn(b, "/mcp")
	tool, bot := leaver.With(tokens.Get("access_token").Str), leaver.Agent("bot", Public)
	project := leaver.In(leaver.OK("POST /api/mesh/project", J{"name": "Shop"}).Get("data.id").Str)
	type use struct {
		Caller
		call string
	}
	uses := []use{
		{leaver, "POST /api/identity/grants"}, {tool, "register"}, {f.Machine(leaver), "register"}, {bot, "read"},
		{project.Pair("builder", "generator"), "GET /api/mesh/context"},
	}
	page, events := b.Watch("/me"), leaver.Events("/api/tzmesh/events")
	session := tool.OK("register", nil)
	socket, wake := f.Listen(session), "GET "+strings.TrimPrefix(session.Get("wake_url").Str, f.Origin)
	wait := Later(func() Reply { return bot.Do("read", J{"wait": 30}) })
	Eventually(t, "the wait is held", func() bool {
		return f.Count(`SELECT count(*) FROM messaging.waits WHERE participant_id = $1`, bot.ID) == 1
	})

	f.leaves("leaver")
	f.hours(1)
	f.hasLapsed("leaver")
	Receive(t, page.Ended)
	Receive(t, events.Ended)
	Equal(t, Receive(t, wait).Status, 401)
	_ = Receive(t, Later(func() error {
		for {
			if _, _, err := socket.Read(t.Context()); err != nil {
				return err
			}
		}
	}))
	for _, each := range uses {
		refused := each.Do(each.call, nil)
		Equal(t, refused.Status, 401)
		Has(t, refused.Raw, "lapsed")
	}
	Equal(t, tool.Do(wake+"?seconds=0", nil).Status, 404)
	Equal(t, refreshApp(app, tokens).Get("error").Str, "invalid_grant")
	Equal(t, b.Open("/me").URL.Path, "/login")

	f.hours(1)
	f.says("leaver", employee{id: member("leaver")})
	Equal(t, f.signIn("leaver").URL.Path, "/me")
	for _, each := range uses {
		each.OK(each.call, nil)
	}
	Equal(t, refreshApp(app, tokens).Get("error").Str, "")
	Equal(t, leaver.OK("POST /api/identity/audit", J{"query": "lapse"}).Get("entries.#.action").Raw,
		`["Ended the lapse by signing in","Lapsed the account: the company's provider no longer admits you"]`)
	Equal(t, strings.Count(f.log.String(), `msg="a company account lapsed" account=leaver cause="the claim groups has none`), 1)
}

func TestALapseStopsTheWebhooksOfAgentsAndOfAlerts(t *testing.T) {
	f := startFirm(t)
	received := map[string][]*Receiver{}
	for _, name := range []string{"leaver", "stayer"} {
		owner, forAgent, forAlerts := f.hire(name), NewReceiver(t), NewReceiver(t)
		received[name] = []*Receiver{forAgent, forAlerts}
		for _, each := range received[name] {
			// This keeps each delivery queued.
			each.AnswerWith(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "600")
				w.WriteHeader(http.StatusTooManyRequests)
			})
		}
		bot := owner.Agent("bot")
		owner.OK("webhook_create", J{"url": forAlerts.URL})
		bot.OK("send", J{"text": "May I?", "choices": []string{"Go on", "Stop"}})
		hooked := owner.Agent("hooked")
		bot.Say(hooked.ID, "Wake up")
		owner.OK("webhook_create", J{"url": forAgent.URL, "participant": hooked.ID})
	}
	for _, each := range slices.Concat(received["leaver"], received["stayer"]) {
		each.Next()
		each.Answer(http.StatusOK)
	}
	f.leaves("leaver")
	f.hours(1)
	const unfinished = `SELECT count(*) FROM river_job WHERE finalized_at IS NULL`
	Eventually(t, "all four are put off", func() bool { return f.Count(unfinished+` AND state <> 'running'`) == 4 })
	f.SQL(`
		UPDATE destinations SET retry_after = NULL;
		UPDATE river_job SET state = 'available', scheduled_at = now() WHERE finalized_at IS NULL;
		SELECT pg_notify('messaging.river_insert', '{"queue": "default"}')`)
	Eventually(t, "all have been tried again", func() bool { return f.Count(unfinished) == 0 })
	for name, receivers := range received {
		for _, each := range receivers {
			Equal(t, len(each.Got) > 0, name == "stayer")
		}
	}
}

func TestARefusedSignInLapsesAtOnceAndNothingOlderUndoesThat(t *testing.T) {
	f := startFirm(t)
	f.says("leaver", employee{id: member("leaver")})
	early := f.Browser()
	form := f.visit(early, "leaver", "")
	f.hire("leaver")
	f.says("leaver", employee{id: merged(member("leaver"), J{"email_verified": false})})
	Equal(t, f.signIn("leaver").Status, 403)
	f.hasLapsed()

	// A check has just been told that they are admitted, when their sign-in is refused.
	f.says("leaver", employee{id: member("leaver")})
	f.provider.with(func() {
		f.provider.onRefresh = func() {
			f.leaves("leaver")
			Equal(t, f.signIn("leaver").Status, 403)
		}
	})
	f.hours(1)
	f.hasLapsed("leaver")
	Equal(t, f.tokensKept(), 0)
	Has(t, early.Fill(form).Body, "has lapsed")
	f.hasLapsed("leaver")
}

func TestARefreshTokenIsSealedSurvivesARotationAndGoesWithItsAccount(t *testing.T) {
	f := startFirm(t)
	leaver := f.hire("leaver")
	f.says("visitor", employee{id: member("visitor")})
	Has(t, f.signIn("visitor").Body, "Choose your handle")
	dump := f.Dump()
	f.provider.with(func() {
		for _, token := range f.provider.issued {
			Lacks(t, dump, token, fmt.Sprintf("%x", token))
		}
	})

	path := filepath.Join(t.TempDir(), "key")
	Check(t, os.WriteFile(path, nil, 0o600))
	Check(t, f.key.Replace(path))
	Check(t, f.Close())
	Eventually(t, "the key is rotated", func() bool {
		rotation, err := f.DB.RotateKey(t.Context(), path)
		return err == nil && rotation.Step == 3
	})
	var err error
	f.key, err = secret.ReadKey(path)
	Check(t, err)
	f.restart(&f.settings)
	f.leaves("leaver")
	f.hours(2)
	f.hasLapsed("leaver")

	Check(t, f.Accounts.Delete(t.Context(), identity.Account{ID: leaver.ID}))
	Equal(t, f.Count(`SELECT count(*) FROM identity.company_people`), 0)
}

func TestAnAccountFromBeforeTheUpgradeHasAWeekToSignIn(t *testing.T) {
	f := startFirm(t)
	f.Account("local")
	for _, name := range []string{"absent", "present", "refused"} {
		f.says(name, employee{id: member(name)})
		f.SQL(`UPDATE identity.accounts SET issuer = $1, subject = login, created_at = '2020-01-01' WHERE id = $2`,
			f.provider.URL, f.Account(name).ID)
	}
	f.leaves("refused")
	f.signIn("refused")
	f.hasLapsed("refused")
	f.unvouched(7*oneDay - 2*time.Hour)
	f.hours(1)
	f.hasLapsed("refused")
	Equal(t, f.signIn("present").URL.Path, "/me")
	f.hours(1)
	f.hasLapsed("absent", "refused")
}

func TestAPasswordTakesTheProvidersPlaceOnlyOnceThatIsNoLongerUsed(t *testing.T) {
	for _, next := range []string{"none", "another"} {
		t.Run(next, func(t *testing.T) {
			f := startFirm(t)
			f.SignIn(f.hire("leaver"))
			f.SignIn(f.hire("moved"))
			stranded := f.hire("stranded")
			f.leaves("leaver")
			f.hours(1)
			f.hasLapsed("leaver")
			Has(t, logIn(f.Browser(), "leaver", Password).Body, "has lapsed")

			other, settings := newStandIn(t), f.settings
			settings.Issuer = other.URL
			if next == "none" {
				f.restart(nil)
			} else {
				f.restart(&settings)
			}
			f.hours(2)
			f.hasLapsed("leaver")
			f.unvouched(7 * oneDay)
			f.hours(1)
			f.hasLapsed("leaver", "stranded")
			other.with(func() { Equal(t, other.spent, 0) })

			f.Browser().Submit(f.Link(stranded), "password", Password)
			f.hours(2)
			f.hasLapsed("leaver")
			Equal(t, logIn(f.Browser(), "stranded", Password).URL.Path, "/me/keys")
		})
	}
}

func TestALapsedAccountMovesToItsOwnersNewIdentityByItsPassword(t *testing.T) {
	f := startFirm(t)
	mover := f.hire("mover")
	f.leaves("mover")
	f.hours(1)
	Has(t, f.Browser().Submit(f.Link(mover), "password", Password).Body, "has lapsed")
	f.hours(1)
	f.hasLapsed("mover")

	f.says("anew", employee{id: member("mover")})
	b := f.Browser()
	Equal(t, b.Fill(f.visit(b, "anew", ""), "password", Password).URL.Path, "/me")
	f.hours(2)
	f.hasLapsed()
	f.leaves("anew")
	f.hours(1)
	f.hasLapsed("mover")
}
