// Package chrome drives Chromium as a person would: by the words and labels on the page.
package chrome

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// Timeout is how long a condition may take to come true.
const Timeout = 15 * time.Second

// Launch starts a browser, which is found on PATH unless CHROMIUM names one.
func Launch(ctx context.Context) (browser context.Context, stop func(), err error) {
	return launch(ctx, os.Getenv("CHROMIUM"))
}

// LaunchShell starts Chromium's headless shell where that is installed, and otherwise is Launch.
// It draws pages alike for a third of the processor's time, but has no windows, notifications or web apps.
func LaunchShell(ctx context.Context) (browser context.Context, stop func(), err error) {
	shell, _ := exec.LookPath("chromium-headless-shell")
	return launch(ctx, cmp.Or(os.Getenv("CHROMIUM"), shell))
}

func launch(ctx context.Context, path string) (browser context.Context, stop func(), err error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	if path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	allocator, release := chromedp.NewExecAllocator(ctx, options...)
	browser, cancel := chromedp.NewContext(allocator)
	return browser, func() { cancel(); release() }, chromedp.Do(browser)
}

// Tab is one page.
type Tab struct {
	Context context.Context //nolint:containedctx // The library's handle on a tab is a context.
	Close   func()
}

// NewTab opens a tab at desktop size, with cookies of its own unless options say otherwise.
func NewTab(parent context.Context, options ...chromedp.ContextOption) (Tab, error) {
	ctx, cancel := chromedp.NewContext(parent, options...)
	return Tab{Context: ctx, Close: cancel}, chromedp.Do(ctx, chromedp.EmulateViewport(1440, 900))
}

// Do runs steps, for no longer than Timeout.
func (t Tab) Do(steps ...chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(t.Context, Timeout)
	defer cancel()
	return chromedp.Do(ctx, steps...)
}

// Eval returns the value of a JavaScript expression, once it settles.
func Eval[T any](t Tab, expression string) (T, error) {
	ctx, cancel := context.WithTimeout(t.Context, Timeout)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Until waits for an expression to be true, across any navigation.
func (t Tab) Until(expression string) error {
	for deadline := time.Now().Add(Timeout); ; time.Sleep(20 * time.Millisecond) {
		ok, err := Eval[bool](t, "!!("+expression+")")
		if ok {
			return nil
		}
		if time.Now().After(deadline) {
			text, _ := Eval[string](t, "location.href + '\\n' + document.body.innerText")
			return fmt.Errorf("still not true: %s (%w)\nThe page:\n%.3000s", expression, err, text)
		}
	}
}

// Live waits until the page's stream has caught up.
func (t Tab) Live() error { return t.Until(`document.documentElement.dataset.live === "live"`) }

// find is an expression for the first visible match of selector whose words start with text, in the open dialog if there is one.
func find(selector, text string) string {
	return fmt.Sprintf(`[...(document.querySelector("dialog[open]") ?? document).querySelectorAll(%q)].find((e) =>
		e.checkVisibility() && (e.innerText.trim() || e.title || e.ariaLabel || "")
			.replace(/\s+/g, " ").startsWith(%s))`, selector, strconv.Quote(text))
}

// Click presses the link, button or label with these words, with the mouse.
func (t Tab) Click(text string, options ...chromedp.MouseOption) error {
	target := find("a, button, label, summary", text)
	if err := t.Until(`document.readyState === "complete" && ` + target); err != nil {
		return err
	}
	at, err := Eval[[2]float64](t, `(() => { const e = `+target+`; e.scrollIntoView({block: "nearest"});
		const r = e.getClientRects()[0]; return [r.x + r.width / 2, r.y + r.height / 2] })()`)
	if err != nil {
		return err
	}
	return t.Do(chromedp.MouseClickXY(at[0], at[1], options...))
}

// Field is an expression for the input with this label.
func Field(label string) string { return find("label", label) + "?.control" }

// SetNetwork makes every request of the tab wait for its answer, or fail.
func (t Tab) SetNetwork(latency time.Duration, offline bool) error {
	conditions := &network.Conditions{
		Latency:            float64(latency.Milliseconds()),
		DownloadThroughput: -1,
		UploadThroughput:   -1,
		Offline:            offline,
	}
	rules := network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: []*network.Conditions{conditions}}
	if _, err := chromedp.Call(t.Context, network.EmulateNetworkConditionsByRule, rules); err != nil {
		return err
	}
	state := network.OverrideNetworkStateParams{Offline: offline, DownloadThroughput: -1, UploadThroughput: -1}
	_, err := chromedp.Call(t.Context, network.OverrideNetworkState, state)
	return err
}

// Look sets the window's width, and the system's theme.
func (t Tab) Look(width int64, theme string) error {
	_, err := chromedp.Call(t.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: strings.ToLower(theme)}},
	})
	if err != nil {
		return err
	}
	return t.Do(chromedp.EmulateViewport(width, 900))
}

// Screenshot saves what the window shows as a PNG.
func (t Tab) Screenshot(path string) error {
	picture, err := chromedp.Run(t.Context, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(path, picture, 0o644)
}
