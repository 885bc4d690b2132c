package harness

import (
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

var (
	regionStart = regexp.MustCompile(`<div id="([^"]+)"[^>]* data-hash="`)
	divTag      = regexp.MustCompile(`</?div[ >]`)
	regionHash  = regexp.MustCompile(`^(<[^>]*?)(?: data-hash="([\w-]+)")?>`)
	itemHash    = regexp.MustCompile(` data-item="([\w-]+)">`)
	streamLink  = regexp.MustCompile(`href="([^"]*)"`)
)

// Regions are the pieces of a page's live regions, by id, kept as static/src/regions.js keeps them.
type Regions map[string][]string

// RegionsOf finds the regions in a page.
func RegionsOf(page string) Regions {
	regions := Regions{}
	for _, found := range regionStart.FindAllStringSubmatchIndex(page, -1) {
		end := found[0]
		for depth := 0; depth > 0 || end == found[0]; {
			tag := divTag.FindStringIndex(page[end:])
			if depth++; page[end+tag[0]+1] == '/' {
				depth -= 2
			}
			end += tag[1]
		}
		regions[page[found[2]:found[3]]] = cut(page[found[0]:end])
	}
	return regions
}

// HTML is a region without the words of its relative times, which a tab ages by itself.
func (r Regions) HTML(id string) string {
	var html strings.Builder
	for _, piece := range r[id] {
		if words := strings.IndexByte(piece, '>') + 1; strings.HasPrefix(piece, "<time ") {
			piece = piece[:words] + piece[words+strings.IndexByte(piece[words:], '<'):]
		}
		html.WriteString(piece)
	}
	return html.String()
}

func cut(html string) (pieces []string) {
	for _, part := range strings.Split(html, "<")[1:] {
		if strings.HasPrefix(part, "/") {
			pieces[len(pieces)-1] += "<" + part
		} else {
			pieces = append(pieces, "<"+part)
		}
	}
	return pieces
}

// Stream is the address of the page's stream.
func (r Regions) Stream() string {
	return html.UnescapeString(streamLink.FindStringSubmatch(r.HTML("stream"))[1])
}

// Claims is what a tab says that it has.
func (r Regions) Claims() string {
	var claims strings.Builder
	for _, id := range slices.Sorted(maps.Keys(r)) {
		pieces := r[id]
		fmt.Fprintf(&claims, "%s %s %d", id, regionHash.FindStringSubmatch(pieces[0])[2], len(pieces))
		for from, piece := range pieces {
			if item := itemHash.FindStringSubmatch(piece); item != nil {
				count := slices.IndexFunc(pieces[from:], func(piece string) bool { return strings.HasPrefix(piece, "<!--") })
				fmt.Fprintf(&claims, " %s %d %d", item[1], from, count)
			}
		}
		claims.WriteString(",")
	}
	return claims.String()
}

// Apply makes one of a stream's changes.
func (r Regions) Apply(id string, change []byte) error {
	var steps []any
	if err := json.Unmarshal(change, &steps); err != nil {
		return fmt.Errorf("read the change to #%s: %w", id, err)
	}
	var pieces []string
	for i := 1; i < len(steps); i++ {
		if text, isHTML := steps[i].(string); isHTML {
			pieces = append(pieces, cut(text)...)
			continue
		}
		from, count := int(steps[i].(float64)), int(steps[i+1].(float64))
		pieces = append(pieces, r[id][from:from+count]...)
		i++
	}
	pieces[0] = regionHash.ReplaceAllString(pieces[0], fmt.Sprintf(`$1 data-hash="%s">`, steps[0]))
	r[id] = pieces
	return nil
}
