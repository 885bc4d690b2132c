package static

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"
	"sync"
)

// backdrop is what stands behind the logo's mark.
type backdrop int

const (
	// roundedSquare is the logo's own.
	roundedSquare backdrop = iota
	// fullSquare is for a system that cuts the icon to a shape of its own.
	fullSquare
	// transparent is for a system that uses only the mark's outline.
	transparent
)

// appIcon is the logo as a PNG, which phones need. It is drawn when it is first asked for.
type appIcon struct {
	name   string
	pixels int
	// purpose is the manifest's word for it, if it is listed there.
	purpose string
	png     func() ([]byte, error)
}

var (
	touchIcon = newIcon("apple-touch-icon.png", 180, "", fullSquare, 1)
	appIcons  = []appIcon{
		touchIcon,
		newIcon("icon-192.png", 192, "any", roundedSquare, 1),
		newIcon("icon-512.png", 512, "any", roundedSquare, 1),
		newIcon("icon-maskable.png", 512, "maskable", fullSquare, 0.85),
		newIcon("badge.png", 96, "monochrome", transparent, 1.45),
	}
)

// newIcon describes an icon whose mark is zoom times as large as in the logo.
func newIcon(name string, pixels int, purpose string, behind backdrop, zoom float64) appIcon {
	encode := func() ([]byte, error) {
		shapes, err := parseLogo(embedded("logo.svg"))
		if err != nil {
			return nil, err
		}
		var file bytes.Buffer
		if err := png.Encode(&file, shapes.draw(pixels, behind, zoom)); err != nil {
			return nil, fmt.Errorf("encode %s: %w", name, err)
		}
		return file.Bytes(), nil
	}
	return appIcon{name: name, pixels: pixels, purpose: purpose, png: sync.OnceValues(encode)}
}

func (icon appIcon) address() string { return address(icon.name, embedded("logo.svg")) }

type point struct{ x, y float64 }

// stroke is a line with round ends. A dot is one that ends where it begins.
type stroke struct {
	from, to point
	radius   float64
}

// logo is a white mark on a coloured square.
type logo struct {
	side, corner float64
	colour       color.NRGBA
	mark         []stroke
}

// logoFile is as much of SVG as logo.svg uses.
type logoFile struct {
	Square struct {
		Side   float64 `xml:"width,attr"`
		Corner float64 `xml:"rx,attr"`
		Fill   string  `xml:"fill,attr"`
	} `xml:"rect"`
	Line struct {
		Points string  `xml:"points,attr"`
		Width  float64 `xml:"stroke-width,attr"`
	} `xml:"polyline"`
	Dots []struct {
		X      float64 `xml:"cx,attr"`
		Y      float64 `xml:"cy,attr"`
		Radius float64 `xml:"r,attr"`
	} `xml:"g>circle"`
}

func parseLogo(svg []byte) (logo, error) {
	var file logoFile
	if err := xml.Unmarshal(svg, &file); err != nil {
		return logo{}, fmt.Errorf("read the logo: %w", err)
	}
	shapes := logo{side: file.Square.Side, corner: file.Square.Corner, colour: color.NRGBA{A: math.MaxUint8}}
	if _, err := fmt.Sscanf(file.Square.Fill, "#%2x%2x%2x", &shapes.colour.R, &shapes.colour.G, &shapes.colour.B); err != nil {
		return logo{}, fmt.Errorf("read the logo's colour: %w", err)
	}
	var previous point
	for i, pair := range strings.Fields(file.Line.Points) {
		var next point
		if _, err := fmt.Sscanf(pair, "%g,%g", &next.x, &next.y); err != nil {
			return logo{}, fmt.Errorf("read the logo's line: %w", err)
		}
		if i > 0 {
			shapes.mark = append(shapes.mark, stroke{from: previous, to: next, radius: file.Line.Width / 2})
		}
		previous = next
	}
	for _, dot := range file.Dots {
		centre := point{dot.X, dot.Y}
		shapes.mark = append(shapes.mark, stroke{from: centre, to: centre, radius: dot.Radius})
	}
	return shapes, nil
}

// draw shades each pixel by its distance from the nearest edge, which makes the edges smooth.
func (l logo) draw(pixels int, behind backdrop, zoom float64) image.Image {
	picture := image.NewNRGBA(image.Rect(0, 0, pixels, pixels))
	scale, middle := float64(pixels)/l.side, l.side/2
	for y := range pixels {
		for x := range pixels {
			offset := point{(float64(x)+0.5)/scale - middle, (float64(y)+0.5)/scale - middle}
			inMark := coverage(l.distanceToMark(point{middle + offset.x/zoom, middle + offset.y/zoom}) * scale * zoom)
			pixel := color.NRGBA{whiten(l.colour.R, inMark), whiten(l.colour.G, inMark), whiten(l.colour.B, inMark), math.MaxUint8}
			switch behind {
			case roundedSquare:
				pixel.A = whiten(0, coverage(l.distanceToSquare(offset)*scale))
			case transparent:
				pixel = color.NRGBA{math.MaxUint8, math.MaxUint8, math.MaxUint8, whiten(0, inMark)}
			}
			picture.SetNRGBA(x, y, pixel)
		}
	}
	return picture
}

// coverage is how much of a pixel a shape covers, whose edge is this many pixels away. Inside a shape the distance is negative.
func coverage(distance float64) float64 { return min(max(0.5-distance, 0), 1) }

func whiten(channel uint8, amount float64) uint8 {
	return channel + uint8(math.Round(float64(math.MaxUint8-channel)*amount))
}

func (l logo) distanceToMark(at point) float64 {
	nearest := math.Inf(1)
	for _, line := range l.mark {
		nearest = min(nearest, line.distanceTo(at))
	}
	return nearest
}

// distanceToSquare takes a point's offset from the middle.
func (l logo) distanceToSquare(offset point) float64 {
	straight := l.side/2 - l.corner
	return math.Hypot(max(math.Abs(offset.x)-straight, 0), max(math.Abs(offset.y)-straight, 0)) - l.corner
}

func (s stroke) distanceTo(at point) float64 {
	length, offset := point{s.to.x - s.from.x, s.to.y - s.from.y}, point{at.x - s.from.x, at.y - s.from.y}
	along := 0.0
	if s.from != s.to {
		along = min(max((offset.x*length.x+offset.y*length.y)/(length.x*length.x+length.y*length.y), 0), 1)
	}
	return math.Hypot(offset.x-along*length.x, offset.y-along*length.y) - s.radius
}
