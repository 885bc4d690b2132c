package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyList shows every key, by agent.
func KeyList(ctx context.Context, r *Request) (views.Page, error) {
	state := messaging.KeyState(r.Query.Get("show"))
	list, err := messaging.Keys.Do(ctx, r.Messaging, messaging.KeysRequest{State: state, Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	var watch []api.Event
	for _, key := range list.Keys {
		watch = append(watch, activityOf(key.Participant))
	}
	data := views.KeyListData{Keys: list.Keys, State: state, Pager: r.pager(r.Path, list.Paged, len(list.Keys), "show")}
	return views.Page{Title: "Keys", Section: views.Keys, Body: views.KeyListPage(data), Watch: watch}, nil
}

// KeyExport is every key, working and ended, as a spreadsheet.
func KeyExport(ctx context.Context, r *Request) (File, error) {
	// This finds an outage while the download can still be refused.
	if _, err := r.Summary(); err != nil {
		return File{}, err
	}
	header := []string{"Agent", "Key", "Label", "Kind", "Created (UTC)", "Last call (UTC)", "Ended (UTC)"}
	return csvFile(r.exportName("keys"), header, func(add addRow) error {
		const working messaging.KeyState = ""
		if err := r.addKeyRows(ctx, working, add); err != nil {
			return err
		}
		return r.addKeyRows(ctx, messaging.EndedKey, add)
	}), nil
}

func (r *Request) addKeyRows(ctx context.Context, state messaging.KeyState, add addRow) error {
	in := messaging.KeysRequest{State: state, Paging: api.Paging{Limit: exportBatch}}
	for {
		list, err := messaging.Keys.Do(ctx, r.Messaging, in)
		if err != nil {
			return err
		}
		for _, key := range list.Keys {
			created, lastCall, ended := csvTime(&key.CreatedAt), csvTime(key.LastCall), csvTime(key.EndedAt)
			if err := add(key.Handle, key.ID, key.Label, string(key.Kind), created, lastCall, ended); err != nil {
				return err
			}
		}
		if list.NextCursor == "" {
			return nil
		}
		in.Cursor = list.NextCursor
	}
}
