package remote

import (
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

func (v view) summary(ctx context.Context, _ api.None) (out messaging.Summary, err error) {
	roster, _, err := v.readRoster(ctx)
	if err != nil {
		return out, err
	}
	out = messaging.Summary{Account: roster.Account, Keys: len(keysOf(roster.Participants))}
	out.Agents = count(roster.Participants, func(r messaging.Record) bool { return r.Kind == messaging.Standing })
	out.Sessions = len(roster.Participants) - out.Agents
	var a *archive
	if v.person.CountsCases {
		a, err = v.archive(ctx)
	} else {
		a = v.glance(ctx)
	}
	if a == nil || len(a.reports) == 0 {
		return out, err
	}
	d, err := v.deskOver(ctx, a)
	out.OpenCases = count(d.cases, func(c messaging.CaseLine) bool { return c.State == messaging.CaseOpen })
	return out, err
}

func (v view) activity(ctx context.Context, in messaging.ActivityRequest) (out messaging.Overview, err error) {
	roster, _, err := v.readRoster(ctx)
	if err != nil {
		return out, err
	}
	a, err := v.archive(ctx)
	if err != nil {
		return out, err
	}
	where, err := zone.Find("zone", in.Zone)
	if err != nil {
		return out, err
	}
	out.Connected = count(roster.Participants, func(r messaging.Record) bool { return r.Presence == messaging.Connected })
	out.Stopped = count(roster.Participants, func(r messaging.Record) bool { return r.Presence == messaging.Stopped })
	out.StaleKeys = count(keysOf(roster.Participants), func(k messaging.Key) bool { return k.Stale })
	out.Days = make([]messaging.Day, messaging.ActivityDays)
	for day, date := range a.eachRecent(where, func(day int, m messaging.Message) {
		if a.parties[m.Channel] != nil || m.Kind != messaging.System && a.isOwn(m.SenderID, m.Sender) {
			out.Days[day].Messages++
		}
	}) {
		out.Days[day].Date = date.Format(time.DateOnly)
	}
	return out, nil
}

func (v view) addActivity(ctx context.Context, records []messaging.Record) {
	a := v.glance(ctx)
	if a == nil {
		return
	}
	counts := map[string][]int{}
	for i := range records {
		records[i].Activity = make([]int, messaging.ActivityDays)
		counts[records[i].ID] = records[i].Activity
	}
	a.eachRecent(time.UTC, func(day int, m messaging.Message) {
		ids := []string{m.SenderID}
		if sides := a.parties[m.Channel]; sides != nil {
			ids = []string{sides[0].ID, sides[1].ID}
		}
		for _, id := range ids {
			if days := counts[id]; days != nil {
				days[day]++
			}
		}
	})
}

// eachRecent visits the messages of the last ActivityDays days, each with its day's place among the dates returned.
func (a *archive) eachRecent(zone *time.Location, visit func(day int, m messaging.Message)) (dates []time.Time) {
	year, month, today := time.Now().In(zone).Date()
	for day := range messaging.ActivityDays {
		dates = append(dates, time.Date(year, month, today+1+day-messaging.ActivityDays, 0, 0, 0, 0, zone))
	}
	for _, c := range a.Channels {
		for _, m := range slices.Backward(c.Messages) {
			day, midnight := slices.BinarySearchFunc(dates, m.At, time.Time.Compare)
			if !midnight {
				day--
			}
			if day < 0 {
				break
			}
			visit(day, m)
		}
	}
	return dates
}
