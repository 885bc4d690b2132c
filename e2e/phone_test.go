package e2e_test

import (
	"bytes"
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/serviceworker"
	"github.com/chromedp/chromedp"
	json "github.com/go-json-experiment/json/v1"
	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/e2e/chrome"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// sealed is a request that the server sent, with what alert-receiver.js needs in order to open it.
type sealed struct {
	Body       []byte            `json:"body"`
	Headers    map[string]string `json:"headers"`
	Secret     string            `json:"secret"`
	PrivateKey []byte            `json:"privateKey"`
}

func sealedWith(secret string, got Delivery) sealed {
	request := sealed{Body: []byte(got.Body), Headers: map[string]string{}, Secret: secret}
	for name := range got.Header {
		request.Headers[strings.ToLower(name)] = got.Header.Get(name)
	}
	return request
}

// open has npm's libraries decrypt a push or verify a webhook. It returns the content, or their complaint.
func (request sealed) open(t *testing.T, kind string) string {
	input, err := json.Marshal(request)
	Check(t, err)
	node := exec.CommandContext(t.Context(), "node", "alert-receiver.js", kind)
	node.Stdin = bytes.NewReader(input)
	out, err := node.CombinedOutput()
	if err != nil {
		return fmt.Sprintf("refused (%v): %s", err, out)
	}
	return string(out)
}

// phone is a tab of a phone's width, which subscribes to a push service of the test's own.
type phone struct {
	tab
	browser     context.Context //nolint:containedctx // The library's handle on a browser is a context.
	pushService *Receiver
	key         *ecdh.PrivateKey
	auth        []byte

	// worker and registration are known after attachWorker.
	worker       tab
	registration serviceworker.RegistrationID
}

// newPhone uses a whole browser and its own profile, since a private one can install no app.
func newPhone(t *testing.T, origin string) phone {
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	Check(t, err)
	whole := wholeBrowser(t)
	p := phone{tab: newTab(whole, t, origin), browser: whole, pushService: NewReceiver(t), key: key, auth: []byte(rand.Text()[:16])}
	Check(t, p.SetNetwork(0, false))
	Check(t, p.Look(390, "light"))

	standIn, err := os.ReadFile("push-stand-in.js")
	Check(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	source := fmt.Sprintf("window.ownSubscription = {endpoint: %q, keys: {p256dh: %q, auth: %q}};\n%s",
		p.pushService.URL, encode(key.PublicKey().Bytes()), encode(p.auth), standIn)
	_, err = chromedp.Call(p.Context, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
	Check(t, err)
	return p
}

// in returns the same phone, reporting to a subtest.
func (p phone) in(t *testing.T) phone {
	p.tab, p.worker = p.tab.in(t), p.worker.in(t)
	return p
}

// permit answers the browser's question about notifications.
func (p phone) permit(setting cdpbrowser.PermissionSetting) {
	p.t.Helper()
	_, err := chromedp.CallBrowser(p.Context, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
		Permission: &cdpbrowser.PermissionDescriptor{Name: "notifications"}, Setting: setting, Origin: p.origin,
	})
	Check(p.t, err)
}

// whyNotInstallable lists Chromium's objections to installing the page as an app.
func (p phone) whyNotInstallable() string {
	p.t.Helper()
	found, err := chromedp.Call(p.Context, page.GetInstallabilityErrors, cdp.Empty{})
	Check(p.t, err)
	var objections []string
	for _, objection := range found.InstallabilityErrors {
		objections = append(objections, objection.ErrorID)
	}
	return strings.Join(objections, " ")
}

// setWindow takes the page out of sight, or brings it back.
func (p phone) setWindow(state cdpbrowser.WindowState) {
	p.t.Helper()
	window, err := chromedp.Call(p.Context, cdpbrowser.GetWindowForTarget, cdpbrowser.GetWindowForTargetParams{})
	Check(p.t, err)
	bounds := cdpbrowser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &cdpbrowser.Bounds{WindowState: state}}
	_, err = chromedp.CallBrowser(p.Context, cdpbrowser.SetWindowBounds, bounds)
	Check(p.t, err)
}

// forgetCookies does what 30 days would.
func (p phone) forgetCookies() {
	p.t.Helper()
	jar, err := chromedp.Call(p.Context, network.GetCookies, network.GetCookiesParams{})
	Check(p.t, err)
	for _, cookie := range jar.Cookies {
		_, err := chromedp.Call(p.Context, network.DeleteCookies, network.DeleteCookiesParams{Name: cookie.Name, URL: p.origin})
		Check(p.t, err)
	}
}

// replaceSubscription tells the worker that the browser has dropped its subscription, and has it get one at another push service.
func (p phone) replaceSubscription(service *Receiver) {
	p.t.Helper()
	subscription, err := json.Marshal(service.Subscription())
	Check(p.t, err)
	p.worker.eval(`new Promise((done, fail) => {
		const next = ` + string(subscription) + `;
		PushManager.prototype.subscribe = async () => ({endpoint: next.endpoint, toJSON: () => next});
		const change = new ExtendableEvent("pushsubscriptionchange");
		change.waitUntil = (work) => work.then(() => done(true), fail);
		dispatchEvent(change);
	})`)
}

// paste fills in a field at once.
func (p phone) paste(label, text string) {
	p.t.Helper()
	p.until(chrome.Field(label))
	p.eval(fmt.Sprintf("(%s).value = %q", chrome.Field(label), text))
}

// attachWorker waits for the service worker to run, and connects to it.
func (p *phone) attachWorker() {
	p.t.Helper()
	running := make(chan *serviceworker.Version, 1)
	Check(p.t, chromedp.Listen(p.Context, func(event any) {
		updated, ok := event.(*serviceworker.EventWorkerVersionUpdated)
		if !ok {
			return
		}
		for _, version := range updated.Versions {
			if strings.HasPrefix(version.ScriptURL, p.origin+"/") && version.TargetID != "" && len(running) == 0 {
				running <- version
			}
		}
	}))
	_, err := chromedp.Call(p.Context, serviceworker.Enable, cdp.Empty{})
	Check(p.t, err)
	version := Receive(p.t, running)
	ctx, detach := chromedp.NewContext(p.browser, chromedp.WithTargetID(version.TargetID), chromedp.WithDetachOnCancel())
	p.t.Cleanup(detach)
	Check(p.t, chromedp.Do(ctx))
	p.registration, p.worker = version.RegistrationID, tab{Tab: chrome.Tab{Context: ctx}, t: p.t}
}

// nextPush waits for the push service to get a push, and decrypts it.
func (p phone) nextPush() gjson.Result {
	p.t.Helper()
	push := sealedWith(base64.StdEncoding.EncodeToString(p.auth), Receive(p.t, p.pushService.Got))
	push.PrivateKey = p.key.Bytes()
	plain := push.open(p.t, "push")
	if !gjson.Valid(plain) {
		p.t.Fatal(plain)
	}
	return gjson.Parse(plain)
}

// deliver hands the worker a push, as the browser does once it has decrypted one.
func (p phone) deliver(push string) {
	p.t.Helper()
	// Listing the notifications while one is being put up can lose it, so this waits until it is up.
	p.worker.eval(`self.shown = new Promise((done) => {
		const show = ServiceWorkerRegistration.prototype.showNotification.bind(registration);
		registration.showNotification = (title, options) => show(title, options).then(done);
	}); true`)
	params := serviceworker.DeliverPushMessageParams{Origin: p.origin, RegistrationID: p.registration, Data: push}
	_, err := chromedp.Call(p.Context, serviceworker.DeliverPushMessage, params)
	Check(p.t, err)
	p.worker.eval(`shown.then(() => true)`)
}

// notifies waits until the notifications have just these titles.
func (p phone) notifies(titles ...string) {
	p.t.Helper()
	const listed = `registration.getNotifications().then((all) => all.map((each) => each.title).sort().join(", "))`
	want := strings.Join(titles, ", ")
	Eventually(p.t, "the notifications are: "+want, func() bool { return p.worker.eval(listed) == want })
}

// tapNotification sends the worker the event of a tap. No protocol can press a real notification, and a made-up event may
// neither keep the worker alive nor open a window, so the address of one that it asks for is only noted, in opened.
func (p phone) tapNotification() {
	p.t.Helper()
	p.worker.eval(`registration.getNotifications().then(([notification]) => {
		clients.openWindow = async (address) => (self.opened = address);
		const tap = new NotificationEvent("notificationclick", {notification});
		return new Promise((done) => {
			tap.waitUntil = (work) => work.catch(() => {}).then(() => done(true));
			dispatchEvent(tap);
		});
	})`)
}

func (p phone) hasBadge(count int) {
	p.t.Helper()
	p.until(fmt.Sprintf(`localStorage.getItem("test badge") === "%d"`, count))
}
