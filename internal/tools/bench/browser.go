package main

import (
	"context"
	"net/url"
	"slices"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/meshdeck/meshdeck/e2e/chrome"
)

const coldLoads = 21

// firstPaint is when the list was painted, and the bytes of script that the load took.
const firstPaint = `new Promise((done) => new PerformanceObserver((list) => done([
	list.getEntries().at(-1).startTime,
	performance.getEntriesByType("resource").filter((r) => r.name.includes(".js")).reduce((sum, r) => sum + r.transferSize, 0),
])).observe({type: "largest-contentful-paint", buffered: true}))`

// measureColdLoad opens the list of agents in Chromium, each time with an empty cache.
func (st *stage) measureColdLoad(ctx context.Context) error {
	browser, stop, err := chrome.Launch(ctx)
	defer stop()
	var paints []float64
	var load [2]float64
	for len(paints) < coldLoads && err == nil {
		load, err = st.coldLoad(browser)
		paints = append(paints, load[0])
	}
	if err == nil {
		slices.Sort(paints)
		st.judge("JavaScript on a cold load", "30 kB", load[1] <= 30_000, "%.1f kB", load[1]/1000)
		st.judge("Cold load until agents are visible", "135 ms", paints[coldLoads/2] <= 135, "%.0f ms", paints[coldLoads/2])
	}
	return err
}

func (st *stage) coldLoad(browser context.Context) (load [2]float64, err error) {
	tab, err := chrome.NewTab(browser, chromedp.WithNewBrowserContext())
	if err != nil {
		return load, err
	}
	defer tab.Close()
	origin, _ := url.Parse(st.process.Origin)
	for _, cookie := range st.browser.Jar.Cookies(origin) {
		if err == nil {
			_, err = chromedp.Call(tab.Context, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: origin.String()})
		}
	}
	if err == nil {
		err = tab.Do(chromedp.Navigate(st.process.Origin + "/me/agents"))
	}
	if err == nil {
		err = tab.Live()
	}
	if err != nil {
		return load, err
	}
	return chrome.Eval[[2]float64](tab, firstPaint)
}
