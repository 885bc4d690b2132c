// Command screenshots photographs the demo: the README's pictures, or with -all every screen in both themes at both widths.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/chromedp/chromedp"

	"github.com/meshdeck/meshdeck/e2e/chrome"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

type look struct {
	width int64
	theme string
}

func main() {
	only := flag.String("only", "^(overview)$", "the names of the screens to take, as a regular expression")
	all := flag.Bool("all", false, "take each in both themes at both widths")
	flag.Parse()
	looks := []look{{1440, "light"}, {1440, "dark"}}
	if *all {
		looks = append(looks, look{390, "light"}, look{390, "dark"})
	}
	if err := photograph(context.Background(), cmp.Or(flag.Arg(0), "."), regexp.MustCompile(*only), looks); err != nil {
		log.Fatal(err)
	}
}

func photograph(ctx context.Context, into string, only *regexp.Regexp, looks []look) error {
	scratch, err := os.MkdirTemp("", "meshdeck-screenshots-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	program, err := harness.Build(ctx, scratch)
	if err != nil {
		return err
	}
	demo, err := program.Start(ctx, "demo", "--listen", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer demo.Stop(os.Interrupt) //nolint:errcheck // The pictures are taken by then.
	browser, stop, err := chrome.Launch(ctx)
	defer stop()
	if err != nil {
		return err
	}
	tab, err := chrome.NewTab(browser)
	if err != nil {
		return err
	}
	if err := tab.Do(chromedp.Navigate(demo.Link)); err != nil {
		return err
	}
	if err := tab.Follow("Open the dashboard"); err != nil {
		return err
	}
	if err := os.MkdirAll(into, 0o755); err != nil {
		return err
	}
	for _, screen := range chrome.Tour {
		if !only.MatchString(screen.Name) {
			continue
		}
		if err := photographScreen(tab, demo.Origin, screen, into, looks); err != nil {
			return fmt.Errorf("photograph %s: %w", screen.Name, err)
		}
	}
	return nil
}

func photographScreen(tab chrome.Tab, origin string, screen chrome.Stop, into string, looks []look) error {
	// The tour's links are all in view only on a wide screen.
	if err := tab.Look(1440, "light"); err != nil {
		return err
	}
	if err := tab.Reach(origin, screen); err != nil {
		return err
	}
	for _, look := range looks {
		if err := tab.Look(look.width, look.theme); err != nil {
			return err
		}
		name := fmt.Sprintf("%s-%s-%d.png", screen.Name, look.theme, look.width)
		if err := tab.Screenshot(filepath.Join(into, name)); err != nil {
			return err
		}
	}
	return nil
}
