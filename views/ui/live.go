package ui

import (
	"context"
	"io"
	"strings"

	"github.com/a-h/templ"
)

// Region is a part of a page that live updates replace, as HTML.
type Region struct{ ID, HTML string }

type regionsKey struct{}

// Live marks its children as a region. Keep anything that people type into outside it.
// A page has the same regions whatever its data.
func Live(id string, class ...string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		region := box(id, strings.Join(class, " "))
		regions, collecting := ctx.Value(regionsKey{}).(*[]Region)
		if !collecting {
			return region.Render(ctx, w)
		}
		var html strings.Builder
		if err := region.Render(ctx, &html); err != nil {
			return err
		}
		*regions = append(*regions, Region{ID: id, HTML: html.String()})
		return nil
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
