package ui

import (
	"math"
	"strconv"
	"strings"
)

// colour is one of the few that static/src/code.css can show on any ground, in either theme. The first six are in a terminal's order.
type colour uint8

const (
	noColour colour = iota
	red
	green
	yellow
	blue
	magenta
	cyan
	grey
)

// pen is a terminal's style. It has no way to conceal, and a ground is only a tint, so every word stays in sight.
type pen struct {
	ink, ground                                     colour
	bold, faint, italic, underline, inverse, struck bool
}

// apply takes a sequence's codes, such as "1;32". It reports whether they are all known.
func (p *pen) apply(sequence string) bool {
	var codes []int
	for field := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(sequence, "::", ":"), ":", ";"), ";") {
		code, err := strconv.ParseUint("0"+field, 10, 8)
		if err != nil {
			return false
		}
		codes = append(codes, int(code))
	}
	for len(codes) > 0 {
		used := p.applyFirst(codes)
		if used == 0 {
			return false
		}
		codes = codes[used:]
	}
	return true
}

// applyFirst returns how many numbers the first code takes, or 0 if it is unknown.
func (p *pen) applyFirst(codes []int) (used int) {
	switch code := codes[0]; code {
	case 0:
		*p = pen{}
	case 1:
		p.bold = true
	case 2:
		p.faint = true
	case 22:
		p.bold, p.faint = false, false
	case 3, 23:
		p.italic = code == 3
	case 4, 24:
		p.underline = code == 4
	case 7, 27:
		p.inverse = code == 7
	case 9, 29:
		p.struck = code == 9
	case 5, 6, 25, 8, 28: // Nothing blinks, and nothing is concealed.
	case 38:
		p.ink, used = extendedColour(codes)
		return used
	case 48:
		p.ground, used = extendedColour(codes)
		return used
	case 30, 31, 32, 33, 34, 35, 36, 37, 39:
		p.ink = basicColour(code - 30)
	case 90, 91, 92, 93, 94, 95, 96, 97:
		p.ink = basicColour(code - 90)
		if code == 90 {
			p.ink = grey
		}
	case 40, 41, 42, 43, 44, 45, 46, 47, 49, 100, 101, 102, 103, 104, 105, 106, 107:
		p.ground = basicColour(code % 10)
	default:
		return 0
	}
	return 1
}

// basicColour leaves black and white to the theme, where one of them would be the page's own colour.
func basicColour(number int) colour {
	if number > int(cyan) {
		return noColour
	}
	return colour(number)
}

// extendedColour reads "38;5;N", one of 256 colours, or "38;2;R;G;B".
func extendedColour(codes []int) (c colour, used int) {
	const brightBlack, firstOfCube, firstGrey = 8, 16, 232
	if len(codes) >= 5 && codes[1] == 2 {
		return nearestColour(codes[2], codes[3], codes[4]), 5
	}
	if len(codes) < 3 || codes[1] != 5 {
		return noColour, 0
	}
	switch n := codes[2]; {
	case n == brightBlack:
		return grey, 3
	case n < firstOfCube:
		return basicColour(n % 8), 3
	case n < firstGrey:
		levels := [...]int{0, 95, 135, 175, 215, 255}
		n -= firstOfCube
		return nearestColour(levels[n/36], levels[n/6%6], levels[n%6]), 3
	default:
		level := 8 + 10*(n-firstGrey)
		return nearestColour(level, level, level), 3
	}
}

// nearestColour goes by hue alone.
func nearestColour(r, g, b int) colour {
	const faintestHue, darkest, lightest = 32, 48, 208
	if brightest := max(r, g, b); brightest-min(r, g, b) < faintestHue {
		if brightest < darkest || brightest > lightest {
			return noColour
		}
		return grey
	}
	angle := math.Atan2(math.Sqrt(3)*float64(g-b), float64(2*r-g-b))
	sixth := int(math.Round(angle/(math.Pi/3))+6) % 6
	return [...]colour{red, yellow, green, cyan, blue, magenta}[sixth]
}

// classes are short, since a test run has hundreds.
func (p pen) classes() string {
	if p.inverse {
		p.ink, p.ground = p.ground, p.ink
		if p.ground == noColour {
			p.ground = grey
		}
	}
	if p.faint && p.ink == noColour {
		p.ink = grey
	}
	var classes []string
	add := func(applies bool, class string) {
		if applies {
			classes = append(classes, class)
		}
	}
	add(p.ink != noColour, "t"+strconv.Itoa(int(p.ink)))
	add(p.ground != noColour, "g"+strconv.Itoa(int(p.ground)))
	add(p.bold, "tb")
	add(p.italic, "ti")
	add(p.underline, "tu")
	add(p.struck, "ts")
	return strings.Join(classes, " ")
}
