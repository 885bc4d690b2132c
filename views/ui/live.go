package ui

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"iter"
	"strings"

	"github.com/a-h/templ"
	"github.com/cespare/xxhash/v2"
)

// What a page carries so that its tab can say what it has. static/src/regions.js reads them.
const (
	// RegionAttribute and ItemAttribute hold a hash, and come last in their tag.
	RegionAttribute = "data-hash"
	ItemAttribute   = "data-item"
	// ItemEnd follows an item. Neither escaped text nor an attribute's value can hold both its bracket and its quotes.
	ItemEnd = `<!--"end"-->`
)

// hashBytes keeps short the header in which a tab names hundreds of items.
const hashBytes = 6

// Region is a part of a page that live updates replace, as HTML. Every replica gives the same content the same Hash.
type Region struct{ ID, HTML, Hash string }

type regionsKey struct{}

// Live marks its children as a region. Keep anything that people type into outside it.
// A page has the same regions whatever its data.
func Live(id string, class ...string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		region := box(id, strings.Join(class, " "))
		regions, collecting := ctx.Value(regionsKey{}).(*[]Region)
		if !collecting {
			_, err := writeHashed(ctx, w, region, RegionAttribute)
			return err
		}
		var html strings.Builder
		hash, err := writeHashed(ctx, &html, region, RegionAttribute)
		if err != nil {
			return err
		}
		*regions = append(*regions, Region{ID: id, HTML: html.String(), Hash: hash})
		return nil
	})
}

// Item marks one element of a region, which has an id and holds no other item, as a thing that may be large and seldom changes.
// While it is unchanged, no stream sends it again and no patch touches it, or whatever a script has put into it.
func Item(element templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		if _, err := writeHashed(ctx, w, element, ItemAttribute); err != nil {
			return err
		}
		_, err := io.WriteString(w, ItemEnd)
		return err
	})
}

// Regions renders a page and returns only its regions, so a page and its updates cannot differ.
func Regions(ctx context.Context, page templ.Component) ([]Region, error) {
	var regions []Region
	if err := page.Render(context.WithValue(ctx, regionsKey{}, &regions), io.Discard); err != nil {
		return nil, err
	}
	return regions, nil
}

// writeHashed writes an element with its own hash in an attribute.
func writeHashed(ctx context.Context, w io.Writer, element templ.Component, attribute string) (string, error) {
	html := templ.GetBuffer()
	defer templ.ReleaseBuffer(html)
	if err := element.Render(ctx, html); err != nil {
		return "", err
	}
	digest := xxhash.New()
	for part := range Timeless(html.Bytes()) {
		_, _ = digest.Write(part)
	}
	hash := base64.RawURLEncoding.EncodeToString(digest.Sum(nil)[:hashBytes])

	tag := html.Next(bytes.IndexByte(html.Bytes(), '>'))
	if _, err := io.WriteString(w, string(tag)+" "+attribute+`="`+hash+`"`); err != nil {
		return "", err
	}
	_, err := html.WriteTo(w)
	return hash, err
}

// Timeless yields HTML without the words of its relative times, which static/src/time.js ages in the page.
func Timeless(html []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			end := bytes.Index(html, []byte("</time>"))
			if end < 0 {
				yield(html)
				return
			}
			if !yield(html[:bytes.LastIndexByte(html[:end], '>')+1]) {
				return
			}
			html = html[end+1:]
		}
	}
}
