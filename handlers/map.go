package handlers

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// Map shows who talked to whom. Its stream's address says where each participant sits, so that an update moves nobody.
func Map(ctx context.Context, r *Request) (views.Page, error) {
	traffic, err := messaging.Traffic.Do(ctx, r.Messaging, messaging.TrafficRequest{Period: messaging.Period(r.Query.Get("period"))})
	if err != nil {
		return views.Page{}, err
	}
	layout := views.LayOutMap(traffic.Pairs, strings.Split(r.Query.Get("seats"), "."))
	page := views.Page{
		Title:   "Map",
		Section: views.Overview,
		Body:    views.MapPage(traffic, layout),
		Stream:  views.WithQuery(r.Path, url.Values{"period": {string(traffic.Period)}, "seats": {strings.Join(layout.SeatIDs(), ".")}}),
		Watch:   views.EventsOfKind(messaging.EventChannel, messaging.EventMessage),
		// No event says that a message has left the period.
		Refresh: time.Minute,
	}
	// With more talk than fits, each message could change who is shown, and nobody could read that.
	if traffic.More > 0 {
		page.Watch, page.Refresh = views.EventsOfKind(messaging.EventChannel), 15*time.Second
	}
	return page, nil
}
