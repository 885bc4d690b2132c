package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// Directory shows what is public.
func Directory(ctx context.Context, r *Request) (views.Page, error) {
	in := messaging.DirectoryRequest{Query: r.Query.Get("q"), Kind: messaging.Kind(r.Query.Get("kind")), Paging: r.paging()}
	list, err := messaging.Directory.Do(ctx, r.Messaging, in)
	if err != nil {
		return views.Page{}, err
	}
	data := views.DirectoryData{
		Entries: list.Results,
		Filter:  r.queryWith("q", "kind"),
		Pager:   r.pager(r.Path, list.Paged, len(list.Results), "q", "kind"),
	}
	return views.Page{
		Title:   "Directory",
		Section: views.Channels,
		Body:    views.DirectoryPage(data),
		Watch:   views.EventsOfKind(messaging.EventDirectory, messaging.EventChannel),
	}, nil
}
