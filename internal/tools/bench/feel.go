package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	cdptarget "github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/e2e/chrome"
)

const (
	feltLatency  = 150 * time.Millisecond
	feltSlowdown = 4
	feltRounds   = 5
	// feltPause is a person's between two acts.
	feltPause = 500 * time.Millisecond
)

// stopwatch times, from the next click or key, the end of the first frame in which each of two expressions is true.
// It also notes when the result was put into the page, since what is asked for after that holds up no frame.
// The browser's own Back has no event before popstate.
const stopwatch = `window.felt = new Promise((done) => {
	const painted = (truth) => new Promise((found) => {
		const afterFrame = () => scheduler.postTask(() => found(performance.now()), {priority: "user-blocking"});
		const look = () => truth() ? afterFrame() : requestAnimationFrame(look);
		requestAnimationFrame(look);
	});
	const $ = (selector) => document.querySelector(selector);
	const effect = () => %s, settled = () => %s;
	if (effect() || settled()) done(Promise.reject(new Error("it is so before anything is done")));
	for (const name of ["click", "keydown", "popstate"]) addEventListener(name, async ({timeStamp}) => {
		const arrived = new Promise((found) => new MutationObserver((_, observer) => {
			if (settled()) found(performance.now()), observer.disconnect();
		}).observe(document.body, {subtree: true, childList: true, attributes: true}));
		const times = await Promise.all([painted(() => effect() || settled()), arrived, painted(settled)]);
		done([timeStamp, ...times].map((time) => performance.timeOrigin + time));
	}, {capture: true, once: true});
}), true`

// measureFeel does what people do, in Chromium, on a slow network and a slow processor.
func (f *fixture) measureFeel(ctx context.Context) error {
	origin, _ := url.Parse(f.process.Origin)
	slow, err := newSlowNetwork(ctx, origin.Host, feltLatency)
	if err != nil {
		return err
	}
	defer slow.Close()
	browser, stop, err := chrome.Launch(ctx)
	defer stop()
	if err != nil {
		return fmt.Errorf("start Chromium: %w", err)
	}
	// The server takes a request in the form in which a proxy is sent it, so the relay needs to know nothing of HTTP.
	tab, err := chrome.NewTab(browser, chromedp.WithNewBrowserContext(func(p *cdptarget.CreateBrowserContextParams) {
		p.ProxyServer, p.ProxyBypassList = slow.Addr().String(), "<-loopback>"
	}))
	if err != nil {
		return err
	}
	defer tab.Close()
	for _, cookie := range f.browser.Jar.Cookies(origin) {
		params := network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: origin.String()}
		if _, err := chromedp.Call(tab.Context, network.SetCookie, params); err != nil {
			return err
		}
	}
	throttle := emulation.SetCPUThrottlingRateParams{Rate: feltSlowdown}
	if _, err := chromedp.Call(tab.Context, emulation.SetCPUThrottlingRate, throttle); err != nil {
		return err
	}
	s := &script{ctx: ctx}
	for _, act := range f.feltActs(s, tab) {
		s.try(func() error { return f.judgeAct(tab, slow, act) })
	}
	do(s, messaging.CaseUpdate, f.owner, messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: feltCase}, State: messaging.CaseOpen})
	return s.err
}

// judgeAct takes the median of the times, and the most round trips.
func (f *fixture) judgeAct(tab chrome.Tab, slow *slowNetwork, act feltAct) error {
	if err := tab.Do(chromedp.Navigate(f.process.Origin + act.page)); err != nil {
		return fmt.Errorf("open %s: %w", act.page, err)
	}
	var effects, settles []float64
	trips := 0
	for round := range feltRounds {
		at, err := timeAct(tab, act.round(round))
		if err != nil {
			return fmt.Errorf("time %q: %w", act.name, err)
		}
		effects, settles = append(effects, at.effect-at.start), append(settles, at.settled-at.start)
		trips = max(trips, slow.tripsBetween(time.UnixMilli(int64(at.start)), time.UnixMilli(int64(at.arrived))))
	}
	slices.Sort(effects)
	slices.Sort(settles)
	effect, settled := effects[feltRounds/2], settles[feltRounds/2]
	f.judge("Feel: "+act.name, "shows in 100 ms; 1 round trip", effect <= 100 && trips == 1,
		"%.0f ms; %d, settled in %.0f ms", effect, trips, settled)
	return nil
}

// feltTimes are in milliseconds since 1970.
type feltTimes struct{ start, effect, arrived, settled float64 }

func timeAct(tab chrome.Tab, round feltRound) (feltTimes, error) {
	const idle = `document.documentElement.dataset.live === "live" && !document.querySelector("[aria-busy], .pending")`
	for _, step := range round.before {
		if err := tab.Until(idle); err != nil {
			return feltTimes{}, err
		}
		if err := step(); err != nil {
			return feltTimes{}, err
		}
	}
	if err := tab.Until(idle); err != nil {
		return feltTimes{}, err
	}
	time.Sleep(feltPause)
	if _, err := chrome.Eval[bool](tab, fmt.Sprintf(stopwatch, round.effect, round.settled)); err != nil {
		return feltTimes{}, err
	}
	if err := round.do(); err != nil {
		return feltTimes{}, err
	}
	at, err := chrome.Eval[[4]float64](tab, "felt")
	return feltTimes{start: at[0], effect: at[1], arrived: at[2], settled: at[3]}, err
}
