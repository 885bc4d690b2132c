package views

import (
	"fmt"
	"math"
	"strconv"

	"github.com/meshdeck/meshdeck/api/messaging"
)

const (
	// phoneScale is the pixels in a unit across, on a screen of 390.
	phoneScale = 3.58
	// knobGap is the pixels between two knobs' centres that let a finger tell them apart.
	knobGap = 32.0
	// knobInset keeps knobs off the names.
	knobInset = 31.0
)

type point struct{ x, y float64 }

// mapLine is a cubic curve between two seats. Its knob holds its count, and is the part that no other line covers.
type mapLine struct {
	messaging.Pair
	from, to int
	curve    [4]point
	knob     point
}

// route takes the plainest curve and the place nearest its middle that leave the knob clear of others, or else the clearest.
func (l *mapLine) route(others []mapLine, height float64) {
	best := -1.0
	for _, bend := range []float64{0, 1, -1, 2, -2, 3, -3, 4, -4} {
		curve := curveBetween(seatPoint(l.from), seatPoint(l.to), bend)
		if middle := pointOn(curve, 0.5); middle.y < knobGap/2 || middle.y > height-knobGap/2 {
			continue
		}
		for _, t := range []float64{0.5, 0.43, 0.57, 0.36, 0.64, 0.29, 0.71, 0.22, 0.78} {
			knob := pointOn(curve, t)
			if room := roomAround(knob, others); room > best {
				best, l.curve, l.knob = room, curve, knob
			}
			if best >= knobGap {
				return
			}
		}
	}
}

func roomAround(knob point, others []mapLine) float64 {
	if knob.x < knobInset || knob.x > 100-knobInset {
		return 0
	}
	room := knobGap
	for _, other := range others {
		room = min(room, math.Hypot((knob.x-other.knob.x)*phoneScale, knob.y-other.knob.y))
	}
	return room
}

// curveBetween leaves both seats towards the middle. Within a column it bows further for a longer way, so that lines nest.
func curveBetween(a, b point, bend float64) [4]point {
	if a.x != b.x {
		return [4]point{a, {50, a.y + bend*22}, {50, b.y + bend*22}, b}
	}
	depth := math.Copysign(min(22+math.Abs(a.y-b.y)/seatHeight*3, 44)+bend*10, 50-a.x)
	return [4]point{a, {a.x + depth, a.y}, {b.x + depth, b.y}, b}
}

func pointOn(curve [4]point, t float64) (at point) {
	u := 1 - t
	for i, weight := range [4]float64{u * u * u, 3 * u * u * t, 3 * u * t * t, t * t * t} {
		at.x, at.y = at.x+weight*curve[i].x, at.y+weight*curve[i].y
	}
	return at
}

func (l mapLine) path() string {
	c := l.curve
	return fmt.Sprintf("M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0f", c[0].x, c[0].y, c[1].x, c[1].y, c[2].x, c[2].y, c[3].x, c[3].y)
}

// weight grows slowly, so that one message is seen beside a hundred.
func (l mapLine) weight() string {
	return strconv.FormatFloat(1.25+math.Log2(float64(max(l.Messages, 1))), 'f', 1, 64)
}

func (p point) across() string { return strconv.FormatFloat(p.x, 'f', 1, 64) + "%" }

func (p point) down() string { return wholePixels(p.y) }

func wholePixels(length float64) string { return strconv.Itoa(int(math.Round(length))) }
