package web_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const alertsPage = "/me/settings/alerts"

// subscribe posts a subscription as the page's script does, with more names and values in pairs.
func subscribe(browser Browser, service *Receiver, more ...string) harness.Answer {
	keys := service.Subscription()["keys"].(J)
	fields := []string{"endpoint", service.URL, "p256dh", keys["p256dh"].(string), "auth", keys["auth"].(string)}
	return browser.Submit("/push/device", append(fields, more...)...)
}

func jsonAt(browser Browser, address string) gjson.Result {
	return gjson.Parse(browser.Open(address).Body)
}

func TestADeviceIsTurnedOnTestedChangedAndTurnedOff(t *testing.T) {
	w, service := Start(t, ReachLoopback), NewReceiver(t)
	owner := w.Account("acme")
	phone, laptop := w.SignIn(owner), w.Browser()
	laptop.Fill(laptop.Open("/me"), "login", "acme", "password", Password)
	list := laptop.Watch(alertsPage)
	Has(t, list.Text(), "No device gets alerts yet")

	device := gjson.Parse(subscribe(phone, service, "level", "urgent").Body)
	Equal(t, device.Get("subscription.level").Str, "urgent")
	list.Await("Only urgent items, with text")
	other := jsonAt(laptop, "/push/device")
	Equal(t, other.Get("subscription").Exists(), false)
	Equal(t, other.Get("key").Str, device.Get("key").Str)
	Equal(t, other.Get("sign_in").Str == device.Get("sign_in").Str, false)

	Has(t, phone.Submit(alertsPage+"/device/set", "only_urgent", "false").Body, "Saved: every item, with text")
	Has(t, phone.Submit(alertsPage+"/device/set", "hide_text", "true").Body, "Saved: every item, without text")
	Has(t, phone.Submit(alertsPage+"/device/set", "hide_text", "true").Body, "No change")
	Has(t, phone.Submit(alertsPage+"/device/test").Body, "Sent. If nothing appears")
	Equal(t, service.NextPush().JSON().Get("tag").Str, "test")

	page := laptop.Open(alertsPage).Body
	Lacks(t, page, SecretPath)
	id := regexp.MustCompile(`push_\w+`).FindString(page)
	service.Answer(http.StatusForbidden)
	Has(t, laptop.Submit(alertsPage+"/device/test", "device", id).Body, "Not sent: the push service answered 403 Forbidden")
	stranger := w.SignIn(w.Account("globex"))
	Equal(t, stranger.Submit(alertsPage+"/device/test", "device", id).Status, http.StatusNotFound)
	stranger.Submit(alertsPage+"/device/off", "device", id)
	Has(t, laptop.Submit(alertsPage+"/device/off", "device", id).Body, "Alerts are turned off", "No device gets alerts yet")
	Has(t, laptop.Submit(alertsPage+"/device/off", "device", id).Body, "Alerts were off already")
	Equal(t, jsonAt(phone, "/push/device").Get("subscription").Exists(), false)
}

func TestWhatTheScriptsAskIsPrivateAndChecked(t *testing.T) {
	fix := newFixture(t)
	browser, nobody := fix.SignIn(fix.owner), fix.Browser()
	for _, address := range []string{"/push/device", "/push/inbox"} {
		t.Run(address, func(t *testing.T) {
			Equal(t, browser.For(t).Open(address).Header.Get("Cache-Control"), "no-store")
			Equal(t, nobody.For(t).Open(address).URL.Path, "/login")
		})
	}
	Equal(t, nobody.Submit("/push/device").Status, http.StatusUnauthorized)
	Equal(t, nobody.Submit("/push/looking").Status, http.StatusUnauthorized)
	refused := browser.Submit("/push/device", "endpoint", "nonsense")
	Equal(t, refused.Status, http.StatusBadRequest)
	Has(t, gjson.Get(refused.Body, "problem").Str, "https://")

	Has(t, jsonAt(browser, "/push/inbox").Get("paths").Raw, `"/me/inbox"`, `"/me/inbox/`+fix.ids["item"]+`"`)
	Equal(t, jsonAt(fix.SignIn(fix.Account("globex")), "/push/inbox").Get("paths").Raw, "[]")

	const looking = `SELECT count(*) FROM messaging.alert_schedules WHERE looking_until > now()`
	browser.Submit("/push/looking", "items", fix.ids["item"])
	Equal(t, fix.Count(looking), 1)
	browser.Submit("/push/looking", "away", "true")
	Equal(t, fix.Count(looking), 0)
}

func TestQuietHoursAreReadAsPeopleTypeThem(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	browser := w.SignIn(owner)
	browser.Fill(browser.Open("/me/settings/zone"), "zone", "Asia/Tokyo")
	form := func() harness.Answer { return browser.Open(alertsPage + "/quiet") }
	for typed, want := range map[string]string{
		"22:00": "22:00", "3": "03:00", "730": "07:30", "0730": "07:30", " 9.15 ": "09:15", "22h": "22:00", "22h30": "22:30",
		"10pm": "22:00", "10:30 P.M.": "22:30", "12 am": "00:00", "12pm": "12:00", "6a": "06:00", "Midnight": "00:00", "24:00": "00:00",
		"noon": "12:00",
	} {
		t.Run(typed, func(t *testing.T) {
			Has(t, browser.For(t).Fill(form(), "from", typed, "until", "05:01").Body, want+" to 05:01, Asia/Tokyo")
		})
	}
	for _, typed := range []string{"", "25", "7:60", "13 pm", "7:5", "-1", "late", "22:00:00", "05:01"} {
		t.Run("not "+typed, func(t *testing.T) {
			Has(t, browser.For(t).Fill(form(), "from", "05:01", "until", typed).Body, `id="field-until-error"`, `value="`+typed+`"`)
		})
	}

	Has(t, browser.Fill(form(), "from", "10", "until", "7").Body, "Write 10 am or 10 pm")
	saved := browser.Fill(form(), "from", "22", "until", "7", "zone", "europe/berlin", "allow_urgent", "true")
	Has(t, saved.Body, "22:00 to 07:00, Europe/Berlin", "Urgent items still alert you", "Your own time zone is Asia/Tokyo")
	Has(t, browser.Submit(alertsPage+"/quiet/off").Body, "Quiet hours are turned off", "Alerts come at any hour")
	Equal(t, owner.OK("quiet_hours", nil).Get("quiet_hours.on").Bool(), false)
}

func TestAnOldFormOfQuietHoursReplacesNothingUnseen(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	browser := w.SignIn(owner)
	old := browser.Open(alertsPage + "/quiet")
	owner.OK("quiet_hours", J{"from": "21:00", "allow_urgent": true})
	Has(t, browser.Fill(old, "until", "6 am").Body, "21:00 to 06:00", "Urgent items still alert you")
	clash := browser.Fill(old, "from", "11 pm")
	Has(t, clash.Body, `id="field-from-error"`, "Someone else has saved this meanwhile", "21:00", `value="11 pm"`)
	Has(t, browser.Fill(clash).Body, "23:00 to 06:00")
}
