package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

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
func (f *fixture) measureColdLoad(ctx context.Context) error {
	browser, stop, err := chrome.Launch(ctx)
	defer stop()
	if err != nil {
		return fmt.Errorf("start Chromium: %w", err)
	}
	var paints, barePaints []float64
	var scriptBytes float64
	for range coldLoads {
		agents, err := f.coldLoad(browser, f.process.Origin+agentsPage)
		if err != nil {
			return fmt.Errorf("load the agents in Chromium: %w", err)
		}
		bare, err := f.coldLoad(browser, f.bare.URL+"/50")
		if err != nil {
			return fmt.Errorf("load the bare table in Chromium: %w", err)
		}
		paints, barePaints, scriptBytes = append(paints, agents.PaintMS), append(barePaints, bare.PaintMS), agents.ScriptBytes
	}
	slices.Sort(paints)
	slices.Sort(barePaints)
	median, floor := paints[coldLoads/2], barePaints[coldLoads/2]
	f.judge("JavaScript on a cold load", "35 kB", scriptBytes <= 35_000, "%.1f kB", scriptBytes/1000)
	f.judge("Cold load until agents are visible", "1.5 times a bare table of 50 rows", median <= 1.5*floor,
		"%.2f times: %.0f ms against %.0f", median/floor, median, floor)
	return nil
}

type pageLoad struct{ PaintMS, ScriptBytes float64 }

func (f *fixture) coldLoad(browser context.Context, address string) (pageLoad, error) {
	tab, err := chrome.NewTab(browser, chromedp.WithNewBrowserContext())
	if err != nil {
		return pageLoad{}, err
	}
	defer tab.Close()
	origin, _ := url.Parse(f.process.Origin)
	for _, cookie := range f.browser.Jar.Cookies(origin) {
		params := network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: origin.String()}
		if _, err := chromedp.Call(tab.Context, network.SetCookie, params); err != nil {
			return pageLoad{}, err
		}
	}
	if err := tab.Do(chromedp.Navigate(address)); err != nil {
		return pageLoad{}, err
	}
	if strings.HasPrefix(address, f.process.Origin) {
		if err := tab.Live(); err != nil {
			return pageLoad{}, err
		}
	}
	figures, err := chrome.Eval[[2]float64](tab, firstPaint)
	if err != nil {
		return pageLoad{}, err
	}
	return pageLoad{PaintMS: figures[0], ScriptBytes: figures[1]}, nil
}
