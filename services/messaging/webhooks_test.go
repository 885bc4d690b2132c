package messaging_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/backup"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// hooked is an owner with an agent and one webhook.
type hooked struct {
	*World
	*Receiver
	owner, bot Caller
	id, secret string
}

func startHooked(t *testing.T, options J, adjust ...func(*server.Config)) hooked {
	t.Parallel()
	w := Start(t, append(adjust, ReachLoopback)...)
	h := hooked{World: w, Receiver: NewReceiver(t), owner: w.Account("acme")}
	h.bot = h.owner.Agent("bot", Public)
	options["url"] = h.URL
	created := h.owner.OK("webhook_create", options)
	h.id, h.secret = created.Get("webhook.id").Str, created.Get("secret").Str
	// An agent's new webhook looks for what already waits, and must not find the test's first message.
	awaitJobs(w)
	return h
}

func (h hooked) log() gjson.Result { return h.owner.OK("webhook_log", J{"webhook": h.id}) }

func isSigned(t *testing.T, got Delivery, secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	Check(t, err)
	return verifier.Verify([]byte(got.Body), got.Header) == nil
}

func TestAWebhookIsSignedAndCarriesTextOnlyIfChosen(t *testing.T) {
	h := startHooked(t, J{"client_id": "form"})
	repeat := h.owner.OK("webhook_create", J{"url": h.URL, "client_id": "form"})
	Equal(t, repeat.Get("webhook.id").Str, h.id)
	Equal(t, repeat.Get("secret").Exists(), false)

	item := askOwner(h.bot, "May I drop this table?")
	got := h.Next()
	Equal(t, isSigned(t, got, h.secret), true)
	Equal(t, got.JSON().Get("type").Str, "inbox.alert")
	Equal(t, got.JSON().Get("data.items.0.url").Str, h.Origin+"/me/inbox/"+item)
	Lacks(t, got.Body, "drop", "Go on")

	h.owner.OK("webhook_set", J{"webhook": h.id, "include_text": true})
	rotate := J{"webhook": h.id, "client_id": "again"}
	rotated := h.owner.OK("webhook_rotate", rotate).Get("secret").Str
	Equal(t, h.owner.OK("webhook_rotate", rotate).Get("unchanged").Bool(), true)
	skipGaps(h.World)
	askOwner(h.bot, "And this one?")
	got = h.Next()
	Has(t, got.Body, "And this one?", "Go on")
	Equal(t, isSigned(t, got, rotated), true)
	Equal(t, isSigned(t, got, h.secret), true)
	Lacks(t, h.Dump()+h.log().Raw, SecretPath, h.secret, rotated)

	other := h.Account("initech")
	for _, call := range []string{"webhook_set", "webhook_rotate", "webhook_test", "webhook_log"} {
		other.Refused("not_found", call, J{"webhook": h.id})
	}
	Equal(t, other.OK("webhook_delete", J{"webhook": h.id}).Get("unchanged").Bool(), true)
	other.Refused("participant_not_found", "webhook_create", J{"url": h.URL, "participant": h.bot.ID})
	h.bot.Refused("forbidden", "webhooks", nil)
	Equal(t, h.owner.OK("webhook_delete", J{"webhook": h.id}).Get("unchanged").Bool(), false)
}

func TestAWebhooksAddressIsCheckedWhenItIsSaved(t *testing.T) {
	t.Parallel()
	owner, to := Start(t).Account("acme"), NewReceiver(t)
	Has(t, owner.Refused("invalid_request", "webhook_create", J{"url": to.URL}), "--outbound-allow")
	Has(t, owner.Refused("invalid_request", "webhook_create", J{"url": "not an address"}), "https://")
	owner.Refused("invalid_request", "webhook_create", nil)
}

func TestAFailedDeliveryIsRetriedUnderItsIDUntilItsItemIsDone(t *testing.T) {
	h := startHooked(t, J{})
	h.AnswerWith(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "120")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	item := askOwner(h.bot, "Anyone?")
	first := h.Next()
	h.Answer(http.StatusBadGateway)
	retryNow(h.World)
	awaitJobs(h.World)
	Equal(t, len(h.Got), 0)
	attempt := h.log().Get("attempts.0")
	Equal(t, attempt.Get("retry_at").Time().Sub(attempt.Get("at").Time()), 2*time.Minute)

	h.SQL(`UPDATE destinations SET retry_after = NULL`)
	retryNow(h.World)
	second := h.Next()
	Equal(t, second.Header.Get("Webhook-Id"), first.Header.Get("Webhook-Id"))
	Equal(t, second.Body, first.Body)
	awaitJobs(h.World)
	log := h.log()
	Equal(t, log.Get("webhook.state").Str, "failing")
	Equal(t, log.Get("attempts.#.number").Raw, "[2,1]")
	Equal(t, log.Get("attempts.#.status").Raw, "[502,429]")
	Lacks(t, log.Raw, "own words")

	h.owner.OK("inbox_set", J{"items": []string{item}, "state": "done"})
	retryNow(h.World)
	awaitJobs(h.World)
	Equal(t, len(h.Got), 0)
	Equal(t, h.Count(`SELECT count(*) FROM river_job WHERE finalized_at IS NULL`), 0)
}

func TestAWebhookThatKeepsFailingIsPausedAndItsLogIsBounded(t *testing.T) {
	var log bytes.Buffer
	h := startHooked(t, J{"name": "Pager"}, func(c *server.Config) { c.Log = slog.New(slog.NewTextHandler(&log, nil)) })
	for range 52 {
		h.owner.OK("webhook_test", J{"webhook": h.id})
	}
	Equal(t, h.Count(`SELECT count(*) FROM delivery_attempts`), 50)

	h.AnswerWith(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	h.SQL(`UPDATE destinations SET failures = 9, failing_since = now() - interval '25 hours'`)
	askOwner(h.bot, "Anyone?")
	awaitJobs(h.World)
	Equal(t, h.log().Get("webhook.state").Str, "failed")
	Equal(t, h.log().Get("attempts.0.outcome").Str, "unreachable")
	Has(t, h.owner.OK("audit", nil).Raw, "Paused a webhook that kept failing", "Pager")
	Equal(t, h.owner.OK("webhook_set", J{"webhook": h.id, "paused": false}).Get("webhook.state").Str, "active")

	Check(t, h.Close())
	Has(t, log.String(), "a delivery was not answered")
	Lacks(t, log.String(), SecretPath)
}

func TestAWebhooksEditAndQuietHoursExpectVersions(t *testing.T) {
	h := startHooked(t, J{})
	versions := h.owner.OK("webhook_set", J{"webhook": h.id}).Get("versions").Value()
	h.owner.OK("webhook_set", J{"webhook": h.id, "name": "First", "expected_versions": versions})
	h.owner.Refused("stale", "webhook_set", J{"webhook": h.id, "name": "Second", "expected_versions": versions})
	h.owner.OK("webhook_set", J{"webhook": h.id, "level": "urgent", "expected_versions": versions})
	Equal(t, h.log().Get("webhook.[name,level]").Raw, `["First","urgent"]`)

	versions = h.owner.OK("quiet_hours", nil).Get("versions").Value()
	h.owner.OK("quiet_hours", J{"from": "21:00", "expected_versions": versions})
	h.owner.Refused("stale", "quiet_hours", J{"from": "23:00", "expected_versions": versions})
	Equal(t, h.owner.OK("quiet_hours", J{"until": "06:00", "expected_versions": versions}).Get("quiet_hours.from").Str, "21:00")
}

func TestATestThatIsPressedTwiceIsSentOnce(t *testing.T) {
	h := startHooked(t, J{}, func(c *server.Config) { c.Rates.AlertTest = limit.Defaults.AlertTest })
	test := func() string { return h.owner.Do("webhook_test", J{"webhook": h.id}).Get("delivery").Str }
	atOnce := Later(test)
	first := test()
	Equal(t, Receive(t, atOnce), first)
	Equal(t, test(), first)
	Equal(t, h.Next().Header.Get("Webhook-Id"), first)
	Equal(t, len(h.Got), 0)

	h.owner.OK("webhook_set", J{"webhook": h.id, "format": "ntfy"})
	Equal(t, test() == first, false)
}

func TestARetryGoesAsSoonAsWhatHeldItIsChanged(t *testing.T) {
	h := startHooked(t, J{})
	awaitHeld := func() {
		Eventually(t, "the job is put off", func() bool {
			return h.Count(`SELECT count(*) FROM river_job WHERE finalized_at IS NULL AND scheduled_at > now() + interval '5 minutes'`) == 1
		})
	}
	h.AnswerWith(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	askOwner(h.bot, "Anyone?")
	id := h.Next().Header.Get("Webhook-Id")
	retryNow(h.World)
	awaitHeld()

	mended := NewReceiver(t)
	h.owner.OK("quiet_hours", quietNow(t))
	h.owner.OK("webhook_set", J{"webhook": h.id, "url": mended.URL})
	Eventually(t, "it waits for the quiet hours", func() bool {
		return h.Count(`SELECT count(*) FROM river_job WHERE scheduled_at > now() + interval '30 minutes'`) == 1
	})
	h.owner.OK("quiet_hours", J{"on": false})
	Equal(t, mended.Next().Header.Get("Webhook-Id"), id)
}

func TestEndpointsThatHangDelayNoOtherDelivery(t *testing.T) {
	h := startHooked(t, J{})
	other, dead := h.Account("initech"), NewReceiver(t)
	dead.Hang()
	for i := range 20 {
		agent := other.Agent(fmt.Sprint("agent-", i))
		other.OK("webhook_create", J{"url": dead.URL, "participant": agent.ID})
		other.Say(agent.Handle, "Wake up")
	}
	Check(t, h.Messaging.CatchUp(t.Context()))
	for range 16 {
		dead.Next()
	}
	askOwner(h.bot, "Anyone?")
	h.Next()
	// None has timed out yet, and the rest wait their turn.
	Equal(t, h.Count(`SELECT count(*) FROM delivery_attempts WHERE outcome = 'unreachable'`), 0)
	Equal(t, len(dead.Got), 0)
}

func TestAnAgentsWebhookFollowsTheWakeRules(t *testing.T) {
	h := startHooked(t, J{"participant": "bot"})
	h.owner.Refused("already_done", "webhook_create", J{"url": h.URL, "participant": "bot"})
	h.owner.Refused("invalid_request", "webhook_set", J{"webhook": h.id, "format": "slack"})
	h.owner.OK("profile_set", J{"participant": h.bot.ID, "queue": false})
	visitor := h.Account("initech").Agent("visitor")
	say := func(text string) gjson.Result {
		receipt := visitor.Say(h.bot.Handle, text)
		awaitDispatch(h.World)
		return receipt
	}
	nextSeqs := func() string { return h.Next().JSON().Get("data.messages.#.seq").Raw }

	first := say("Hello there")
	got := h.Next()
	Equal(t, isSigned(t, got, h.secret), true)
	Equal(t, got.JSON().Get("type").Str, "messages.waiting")
	Equal(t, got.JSON().Get("data.messages.0.id").Str, first.Get("id").Str)
	Lacks(t, got.Body, "Hello")
	Equal(t, h.Count(`SELECT count(*) FROM participants WHERE id = $1 AND last_read IS NULL AND last_send IS NULL`, h.bot.ID), 1)
	Equal(t, h.owner.OK("activity", nil).Get("unattended").Int(), 0)
	awaitJobs(h.World)

	h.owner.OK("agent_stop", J{"all": true})
	say("While it is stopped")
	Equal(t, h.Count(`SELECT count(*) FROM river_job WHERE finalized_at IS NULL`), 0)
	h.owner.OK("agent_start", J{"all": true})
	Equal(t, nextSeqs(), "[1,2]")
	h.bot.OK("read", J{"ack": true})
	awaitJobs(h.World)

	conversation := J{"channel": first.Get("channel").Str}
	h.owner.OK("take_over", conversation)
	say("While it is taken over")
	Equal(t, h.Count(`SELECT count(*) FROM river_job WHERE finalized_at IS NULL`), 0)
	h.owner.OK("webhook_set", J{"webhook": h.id, "include_text": true})
	h.Answer(http.StatusInternalServerError)
	h.owner.OK("hand_back", conversation)
	Equal(t, h.Next().JSON().Get("data.messages.#.text").Raw, `["While it is taken over"]`)

	// What comes while a notice waits to be retried adds no job.
	awaitJobs(h.World)
	h.SQL(`UPDATE river_job SET scheduled_at = now() + interval '1 hour' WHERE finalized_at IS NULL`)
	say("One more")
	say("And another")
	Equal(t, h.Count(`SELECT count(*) FROM river_job WHERE finalized_at IS NULL`), 1)

	h.owner.OK("block", J{"participant": visitor.ID})
	retryNow(h.World)
	awaitJobs(h.World)
	Equal(t, len(h.Got), 0)

	h.owner.OK("webhook_set", J{"webhook": h.id, "paused": true})
	h.owner.Refused("nobody_listening", "send", J{"to": h.bot.Handle, "text": "Anyone?"})
	h.owner.OK("end", J{"participant": h.bot.ID})
	Equal(t, h.Count(`SELECT count(*) FROM destinations`), 0)
}

func TestANoticeSurvivesARestoreAndARotationAndALostKeyIsMended(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	key, err := secret.EnsureKey(path)
	Check(t, err)
	h := startHooked(t, J{"participant": "bot"}, func(c *server.Config) { c.Key = key })
	page := h.InBrowser(h.owner)
	pushKey := page.OK("push_subscriptions", nil).Get("key").Str
	h.Answer(http.StatusServiceUnavailable)
	waiting := h.owner.Say(h.bot.Handle, "Anyone?").Get("id").Str
	h.Next()
	awaitJobs(h.World)
	Check(t, h.Close())
	for len(h.Got) > 0 {
		h.Next()
	}

	job := backup.Job{URL: h.DB.Dashboard.Config().ConnString(), Schemas: server.Schemas, Progress: func(int64, int64) {}}
	var saved bytes.Buffer
	_, err = job.Write(t.Context(), &saved, "v1")
	Check(t, err)
	file, err := backup.Open(&saved)
	Check(t, err)
	Check(t, job.Restore(t.Context(), file, func(postgres.DB) error { return nil }))
	// These connections have prepared statements for the tables that the restore replaced.
	h.DB.Messaging.Reset()
	_, err = h.DB.RotateKey(t.Context(), path)
	Check(t, err)
	rotated, err := secret.ReadKey(path)
	Check(t, err)

	h.Answer(http.StatusOK)
	page.Origin = h.Replica(func(c *server.Config) { c.Key = rotated }).Address
	got := h.Next()
	Equal(t, got.JSON().Get("data.messages.0.id").Str, waiting)
	Equal(t, isSigned(t, got, h.secret), true)
	Equal(t, page.OK("push_subscriptions", nil).Get("key").Str, pushKey)

	h.owner.Origin = h.Replica(func(c *server.Config) { c.Key = NewKey(t) }).Address
	Equal(t, h.log().Get("webhook.state").Str, "unreadable")
	Has(t, h.owner.Refused("invalid_request", "webhook_test", J{"webhook": h.id}), "secret key")
	mended := h.owner.OK("webhook_set", J{"webhook": h.id, "url": h.URL})
	h.owner.OK("webhook_test", J{"webhook": h.id})
	Equal(t, isSigned(t, h.Next(), mended.Get("secret").Str), true)
}
