package messaging_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// alerted is an owner with an agent, and a signed-in browser that has subscribed.
type alerted struct {
	*World
	owner, bot Caller
	// page holds the dashboard's token for the browser.
	page  Caller
	phone *Receiver
}

func startAlerted(t *testing.T) alerted {
	t.Parallel()
	return subscribe(Start(t, ReachLoopback), "acme")
}

func subscribe(w *World, login string) alerted {
	a := alerted{World: w, owner: w.Account(login), phone: NewReceiver(w.T)}
	a.bot = a.owner.Agent("bot")
	a.page = w.InBrowser(a.owner)
	a.page.OK("push_subscribe", a.phone.Subscription())
	return a
}

// askOwner has an agent ask its person, and returns the item's id.
func askOwner(bot Caller, text string) string {
	bot.T.Helper()
	return "question-" + bot.OK("send", J{"text": text, "choices": []string{"Go on", "Stop"}}).Get("message.id").Str
}

// awaitDispatch waits until all that is due has been held back or given a job.
func awaitDispatch(w *World) {
	w.T.Helper()
	Check(w.T, w.Messaging.CatchUp(w.T.Context()))
	Eventually(w.T, "the dispatcher has nothing to do", func() bool {
		return w.Count(`
			SELECT (SELECT count(*) FROM inbox_items WHERE alert_due <= now())
				+ (SELECT count(*) FROM pending_alerts WHERE due_at <= now()) + (SELECT count(*) FROM due_notices)`) == 0
	})
}

// awaitJobs also waits until every job has ended, or has been put off.
func awaitJobs(w *World) {
	w.T.Helper()
	awaitDispatch(w)
	Eventually(w.T, "no job is due", func() bool {
		return w.Count(`SELECT count(*) FROM river_job WHERE state = 'running' OR state = 'available' AND scheduled_at <= now()`) == 0
	})
}

// skipGaps lets the time pass in which alerts are gathered.
func skipGaps(w *World) {
	w.T.Helper()
	awaitDispatch(w)
	w.SQL(`
		UPDATE alert_schedules SET next_urgent = 'epoch', next_ordinary = 'epoch';
		UPDATE pending_alerts SET due_at = now();
		SELECT announce('inbox-alerts', 'due', '')`)
}

// retryNow lets the time pass that jobs are waiting for.
func retryNow(w *World) {
	w.T.Helper()
	awaitJobs(w)
	w.SQL(`
		UPDATE river_job SET state = 'available', scheduled_at = now() WHERE finalized_at IS NULL;
		SELECT pg_notify('messaging.river_insert', '{"queue": "default"}')`)
}

func countJobs(w *World) int { return w.Count(`SELECT count(*) FROM river_job`) }

func TestAQuestionIsPushedAtOnceAndABurstAfterItAsOne(t *testing.T) {
	a := startAlerted(t)
	item := askOwner(a.bot, "May I drop\nthis \u202etable?")
	push := a.phone.NextPush()
	Equal(t, push.JSON().Get("title").Str, "acme/bot has a question")
	Has(t, push.JSON().Get("body").Str, "May I drop this table?")
	Equal(t, push.JSON().Get("url").Str, "/me/inbox/"+item)
	Equal(t, push.JSON().Get("tag").Str, item)
	Equal(t, push.JSON().Get("open").Int(), 1)
	Equal(t, push.Header.Get("Urgency"), "high")
	Equal(t, push.Header.Get("TTL"), "86400")
	Equal(t, len(push.Header.Get("Topic")), 32)
	Has(t, push.Header.Get("Authorization"), "vapid t=", "k="+a.page.OK("push_subscriptions", nil).Get("key").Str)

	var burst []string
	for i := range 6 {
		burst = append(burst, askOwner(a.bot, fmt.Sprint("Question ", i)))
	}
	a.owner.OK("inbox_set", J{"items": burst[:1], "state": "done"})
	awaitDispatch(a.World)
	Equal(t, countJobs(a.World), 1)
	skipGaps(a.World)
	group := a.phone.NextPush().JSON()
	Equal(t, group.Get("title").Str, "5 things need you")
	Has(t, group.Get("body").Str, "and 2 more")
	Equal(t, group.Get("url").Str, "/me/inbox")
	Equal(t, group.Get("open").Int(), 6)
	Equal(t, a.Count(`SELECT count(*) FROM river_job WHERE args::text LIKE '%Question%'`), 0)

	a.page.OK("push_set", J{"hide_text": true})
	skipGaps(a.World)
	askOwner(a.bot, "The password is swordfish")
	Lacks(t, a.phone.NextPush().Body, "swordfish")
}

func TestAlertsWaitWhileThePersonIsLooking(t *testing.T) {
	a := startAlerted(t)
	a.page.OK("looking", nil)
	seen, unseen := askOwner(a.bot, "Seen?"), askOwner(a.bot, "Unseen?")
	awaitDispatch(a.World)
	Equal(t, a.Count(`SELECT count(*) FROM pending_alerts WHERE due_at BETWEEN now() + interval '30 s' AND now() + interval '60 s'`), 2)

	a.page.OK("looking", J{"items": []string{seen}, "away": true})
	Equal(t, a.phone.NextPush().JSON().Get("tag").Str, unseen)
	a.owner.Refused("forbidden", "looking", nil)
}

// quietNow is quiet hours that began an hour ago and end in an hour, in a zone that is not the server's.
func quietNow(t *testing.T) J {
	zone, err := time.LoadLocation("Asia/Kolkata")
	Check(t, err)
	now := time.Now().In(zone)
	return J{"on": true, "zone": "asia/kolkata", "from": now.Add(-time.Hour).Format("15:04"), "until": now.Add(time.Hour).Format("15:04")}
}

func TestQuietHoursHoldAlertsAndEndWithOneSummary(t *testing.T) {
	a := startAlerted(t)
	a.owner.Refused("invalid_request", "quiet_hours", J{"from": "25:00"})
	a.owner.Refused("invalid_request", "quiet_hours", J{"from": "07:00", "until": "7:00"})
	a.owner.Refused("invalid_request", "quiet_hours", J{"zone": "Mars/Olympus"})
	set := a.owner.OK("quiet_hours", quietNow(t))
	Equal(t, set.Get("quiet_hours.zone").Str, "Asia/Kolkata")

	askOwner(a.bot, "One?")
	a.owner.Agent("other").Say("acme", "Good night")
	awaitDispatch(a.World)
	Equal(t, a.Count(`SELECT count(*) FROM pending_alerts WHERE due_at = $1`, set.Get("ends_at").Time()), 2)

	a.owner.OK("quiet_hours", J{"allow_urgent": true})
	Equal(t, a.phone.NextPush().JSON().Get("title").Str, "acme/bot has a question")
	Equal(t, a.owner.OK("quiet_hours", J{"allow_urgent": true}).Get("unchanged").Bool(), true)

	a.owner.OK("quiet_hours", J{"allow_urgent": false})
	askOwner(a.bot, "Two?")
	skipGaps(a.World)
	awaitDispatch(a.World)
	Equal(t, countJobs(a.World), 1)
	a.owner.OK("quiet_hours", J{"on": false})
	Equal(t, a.phone.NextPush().JSON().Get("title").Str, "2 things need you")
}

func TestStrangersShareASmallBudgetThatDelaysNoOwnAgent(t *testing.T) {
	a := startAlerted(t)
	urgentOnly := NewReceiver(t)
	a.owner.OK("webhook_create", J{"url": urgentOnly.URL, "level": "urgent"})
	a.owner.OK("account_set", J{"public": true})
	a.owner.OK("create", J{"name": "tavern", "kind": "public", "description": "Talk"})
	outsider := a.Account("initech")
	outsider.OK("account_set", J{"public": true})
	pest, reporter := outsider.Agent("pest"), outsider.Agent("reporter")
	pest.OK("join", J{"channel": "#tavern"})
	reporter.OK("join", J{"channel": "#tavern"})
	for i := range 8 {
		spam := pest.Say("#tavern", fmt.Sprint("Spam ", i))
		reporter.OK("report_message", J{"channel": "#tavern", "message": spam.Get("id").Str})
		awaitDispatch(a.World)
		// A minute passes.
		a.SQL(`
			UPDATE alert_schedules SET next_stranger = next_stranger - interval '1 m', stranger_refill = stranger_refill - interval '1 m';
			UPDATE pending_alerts SET due_at = due_at - interval '1 m'`)
	}
	for range 3 {
		push := a.phone.NextPush()
		Equal(t, push.Header.Get("Urgency"), "low")
		Lacks(t, push.Body, "Spam")
	}
	Equal(t, countJobs(a.World), 3)

	item := askOwner(a.bot, "Still there?")
	Equal(t, a.phone.NextPush().JSON().Get("tag").Str, item)
	Equal(t, urgentOnly.Next().JSON().Get("data.items.0.id").Str, item)
}

func TestEveryWayOfSigningOutEndsABrowsersQueuedAlerts(t *testing.T) {
	t.Parallel()
	w := Start(t, ReachLoopback)
	var browser Browser
	paths := map[string]func(alerted){
		"control":  func(alerted) {},
		"sign-out": func(alerted) { browser.Submit("/auth/sign-out") },
		"revoked": func(a alerted) {
			a.owner.OK("POST /api/identity/revoke", J{"id": a.owner.OK("POST /api/identity/grants", nil).Get("browsers.0.id").Str})
		},
		"password":  func(a alerted) { w.SignIn(a.owner) },
		"suspended": func(a alerted) { w.Suspend(a.owner, true) },
		"expired": func(a alerted) {
			w.SQL(`UPDATE identity.browsers SET expires_at = now() WHERE account_id = $1`, a.owner.ID)
		},
		"unsubscribed": func(a alerted) { a.page.OK("push_unsubscribe", nil) },
		"next-person": func(a alerted) {
			next := w.Account("someone-else")
			w.InBrowser(next).OK("push_subscribe", a.phone.Subscription())
		},
	}
	people := map[string]alerted{}
	for name := range paths {
		people[name] = subscribe(w, name)
	}
	// This one signs in for real, and its endpoint moves to that sign-in.
	leaving := people["sign-out"]
	browser = w.SignIn(leaving.owner)
	w.AsNewestBrowser(leaving.owner).OK("push_subscribe", leaving.phone.Subscription())
	for _, a := range people {
		// This keeps the alert queued for as long as the test takes.
		a.phone.AnswerWith(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		askOwner(a.bot, "Anyone?")
		a.phone.Next()
		a.phone.Answer(http.StatusCreated)
	}
	awaitJobs(w)
	for name, signOut := range paths {
		signOut(people[name])
	}
	w.SQL(`UPDATE destinations SET retry_after = NULL`)
	retryNow(w)
	awaitJobs(w)
	for name, a := range people {
		t.Run(name, func(t *testing.T) { Equal(t, len(a.phone.Got) > 0, name == "control") })
	}
	// Those of the control, the next person, and the suspended account, whose browser works again once it is reinstated.
	Equal(t, w.Count(`SELECT count(*) FROM destinations`), 3)
}

func TestSubscriptionsAreCheckedListedAndEndedByTheirPushService(t *testing.T) {
	a := startAlerted(t)
	with := func(field string, value any) J {
		in := a.phone.Subscription()
		in[field] = value
		return in
	}
	a.owner.Refused("forbidden", "push_subscribe", a.phone.Subscription())
	a.page.Refused("invalid_request", "push_subscribe", with("keys", J{"p256dh": "AAAA", "auth": "AAAA"}))
	a.page.Refused("invalid_request", "push_subscribe", with("endpoint", "phone"))
	a.page.OK("push_set", J{"level": "urgent"})
	again := a.page.OK("push_subscribe", a.phone.Subscription())
	Equal(t, again.Get("unchanged").Bool(), true)
	Equal(t, again.Get("subscription.level").Str, "urgent")

	list := func() []gjson.Result { return a.page.OK("push_subscriptions", nil).Get("subscriptions").Array() }
	Equal(t, list()[0].Get("current").Bool(), true)
	Lacks(t, list()[0].Raw+a.Dump(), SecretPath)
	Equal(t, a.page.OK("push_test", nil).Get("outcome").Str, "delivered")
	Equal(t, a.phone.NextPush().JSON().Get("title").Str, "A test from Meshdeck")

	a.phone.Answer(http.StatusGone)
	askOwner(a.bot, "Anyone?")
	Eventually(t, "the subscription has ended", func() bool { return len(list()) == 0 })
}

func TestTwoReplicasAtOnceDeliverEachAlertOnce(t *testing.T) {
	a := startAlerted(t)
	other := a.Replica()
	bots := []Caller{a.bot, a.bot}
	bots[1].Origin = other.Address
	var asked, pushed []string
	for i := range 6 {
		asked = append(asked, askOwner(bots[i%2], "Again?"))
		pushed = append(pushed, a.phone.NextPush().JSON().Get("tag").Str)
		skipGaps(a.World)
	}
	awaitJobs(a.World)
	Equal(t, pushed, asked)
	Equal(t, len(a.phone.Got), 0)

	onOther := a.page
	onOther.Origin = other.Address
	Equal(t, onOther.OK("push_subscriptions", nil).Get("key").Str, a.page.OK("push_subscriptions", nil).Get("key").Str)
}
