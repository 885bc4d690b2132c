package ui

import (
	"encoding/hex"
	"math"
	"os"
	"regexp"
	"testing"
)

type rgb [3]float64

// coloursIn reads a style sheet's variables in one theme: 0 for light and 1 for dark.
func coloursIn(t *testing.T, sheet string, theme int) map[string][]rgb {
	t.Helper()
	css, err := os.ReadFile("../../static/src/" + sheet)
	if err != nil {
		t.Fatal(err)
	}
	colours := map[string][]rgb{}
	for _, found := range regexp.MustCompile(`--(\w+): light-dark\(#(\w{6}), #(\w{6})\)`).FindAllStringSubmatch(string(css), -1) {
		b, _ := hex.DecodeString(found[2+theme])
		colours[found[1]] = append(colours[found[1]], rgb{float64(b[0]) / 255, float64(b[1]) / 255, float64(b[2]) / 255})
	}
	return colours
}

// tinted is a ground under 12% of a colour.
func (ground rgb) tinted(c rgb) rgb {
	for i := range ground {
		ground[i] += (c[i] - ground[i]) * 0.12
	}
	return ground
}

// checkContrast holds two colours to WCAG's 4.5 for small text.
func checkContrast(t *testing.T, ink, ground rgb) {
	t.Helper()
	luminance := func(c rgb) float64 {
		linear := func(v float64) float64 { return max(math.Pow((v+0.055)/1.055, 2.4), min(v, 0.04045)/12.92) }
		return 0.2126*linear(c[0]) + 0.7152*linear(c[1]) + 0.0722*linear(c[2]) + 0.05
	}
	if ratio := luminance(ink) / luminance(ground); max(ratio, 1/ratio) < 4.5 {
		t.Errorf("%.2f on %.2f has a contrast of %.2f", ink, ground, max(ratio, 1/ratio))
	}
}

func TestEveryMarkAndTerminalColourCanBeRead(t *testing.T) {
	for theme := range 2 {
		base, marks, terminal := coloursIn(t, "base.css", theme), coloursIn(t, "marks.css", theme)["hue"], coloursIn(t, "code.css", theme)
		if len(marks) != hues || len(terminal) != int(grey) {
			t.Fatalf("found %d hues and %d terminal colours", len(marks), len(terminal))
		}
		for _, name := range []string{"page", "side", "raised"} {
			ground := base[name][0]
			for _, hue := range marks {
				checkContrast(t, hue, ground)
				checkContrast(t, hue, base["page"][0].tinted(hue))
			}
			for _, ink := range terminal {
				for _, tint := range terminal {
					checkContrast(t, ink[0], ground.tinted(tint[0]))
				}
			}
		}
	}
}
