package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// Directory shows what is public.
func Directory(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Directory.Do(ctx, r.Messaging, messaging.DirectoryRequest{Query: r.Query.Get("q"), Kind: messaging.Kind(r.Query.Get("kind")), Paging: r.paging()})
	d := views.DirectoryData{Entries: list.Results, Filter: r.only("q", "kind"), Pager: r.pager(r.Path, list.Paged, len(list.Results), "q", "kind")}
	watch := views.Any(messaging.EventDirectory, messaging.EventChannel)
	return views.Page{Title: "Directory", Section: views.Channels, Body: views.DirectoryPage(d), Watch: watch}, err
}
