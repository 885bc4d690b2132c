package handlers

import (
	"context"
	"net/url"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	// pageSize is how many rows a list shows at once.
	pageSize = 50
	// sampleSize is how many rows a page shows of a list that has a page of its own.
	sampleSize = 5
)

// Load runs a page's handler. If the rows of its page have all gone, it shows the page before, and failing that the first.
func (page Page) Load(ctx context.Context, r *Request) (views.Page, error) {
	cursors := r.Query["page"]
	previousPage := cursors[:max(0, len(cursors)-1)]
	for _, fallback := range [][]string{previousPage, nil} {
		loaded, err := page(ctx, r)
		if err != nil {
			return views.Page{}, err
		}
		if !r.pastEnd {
			return loaded, nil
		}
		r.Query["page"] = fallback
		r.pastEnd = false
	}
	return page(ctx, r)
}

// paging asks for the page that the address names. The address holds the cursor of every page so far, which gives the way back.
func (r *Request) paging() api.Paging { return pagingOf(r.Query) }

func pagingOf(query url.Values) api.Paging {
	paging := api.Paging{Limit: pageSize}
	if cursors := query["page"]; len(cursors) > 0 {
		paging.Cursor = cursors[len(cursors)-1]
	}
	return paging
}

// pager links to the neighbouring pages of the list at path, keeping the named parts of the query.
// It also notes an empty later page, for Page.Load.
func (r *Request) pager(path string, paged api.Paged, shown int, keep ...string) ui.Pager {
	cursors := r.Query["page"]
	r.pastEnd = len(cursors) > 0 && shown == 0

	link := func(cursors []string) string {
		query := r.queryWith(keep...)
		query["page"] = cursors
		return views.WithQuery(path, query)
	}
	first := len(cursors)*pageSize + 1
	if paged.Total > 0 {
		// Rows of earlier pages may have gone since they were passed.
		first = min(first, paged.Total-shown+1)
	}
	pager := ui.Pager{First: max(1, first), Shown: shown, Total: paged.Total}
	if len(cursors) > 0 {
		pager.Previous = link(cursors[:len(cursors)-1])
	}
	if paged.NextCursor != "" {
		pager.Next = link(append(slices.Clone(cursors), paged.NextCursor))
	}
	return pager
}
