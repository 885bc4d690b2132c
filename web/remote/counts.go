package remote

import (
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

// summary still says whose account it is when it fails to count the cases.
func (e emulator) summary(ctx context.Context, _ api.None) (messaging.Summary, error) {
	list, _, err := e.readParticipants(ctx)
	if err != nil {
		return messaging.Summary{}, err
	}
	out := messaging.Summary{Account: list.Account, Keys: len(keysOf(list.Participants))}
	out.Agents = count(list.Participants, func(record messaging.Record) bool { return record.Kind == messaging.Standing })
	out.Sessions = len(list.Participants) - out.Agents
	out.OpenCases, err = e.countOpenCases(ctx)
	return out, err
}

// countOpenCases says none if the export is slow or fails, unless the page needs the number.
func (e emulator) countOpenCases(ctx context.Context) (int, error) {
	if !e.person.NeedsCaseCount {
		return e.countOpenCasesIn(ctx, e.exportIfQuick(ctx))
	}
	export, err := e.export(ctx)
	if err != nil {
		return 0, err
	}
	return e.countOpenCasesIn(ctx, export)
}

func (e emulator) countOpenCasesIn(ctx context.Context, export *export) (int, error) {
	if export == nil || len(export.reported) == 0 {
		return 0, nil
	}
	queue, err := e.queueOf(ctx, export)
	if err != nil {
		return 0, err
	}
	return count(queue.cases, func(line messaging.CaseLine) bool { return line.State == messaging.CaseOpen }), nil
}

func (e emulator) activity(ctx context.Context, in messaging.ActivityRequest) (messaging.Overview, error) {
	list, _, err := e.readParticipants(ctx)
	if err != nil {
		return messaging.Overview{}, err
	}
	export, err := e.export(ctx)
	if err != nil {
		return messaging.Overview{}, err
	}
	location, err := zone.Find("zone", in.Zone)
	if err != nil {
		return messaging.Overview{}, err
	}

	var out messaging.Overview
	out.Connected = count(list.Participants, func(record messaging.Record) bool { return record.Presence == messaging.Connected })
	out.Stopped = count(list.Participants, func(record messaging.Record) bool { return record.Presence == messaging.Stopped })
	out.StaleKeys = count(keysOf(list.Participants), func(key messaging.Key) bool { return key.Stale })
	days := activityDays(location)
	for _, midnight := range days {
		out.Days = append(out.Days, messaging.Day{Date: midnight.Format(time.DateOnly)})
	}
	export.eachMessageIn(days, func(day int, message messaging.Message) {
		isDirect := export.sides[message.Channel] != nil
		if isDirect || message.Kind != messaging.System && export.isOwn(message.SenderID, message.Sender) {
			out.Days[day].Messages++
		}
	})
	return out, nil
}

// addActivity counts each participant's messages by day, if the export comes soon.
func (e emulator) addActivity(ctx context.Context, records []messaging.Record) {
	export := e.exportIfQuick(ctx)
	if export == nil {
		return
	}
	activityByID := map[string][]int{}
	for i := range records {
		records[i].Activity = make([]int, messaging.ActivityDays)
		activityByID[records[i].ID] = records[i].Activity
	}
	export.eachMessageIn(activityDays(time.UTC), func(day int, message messaging.Message) {
		ids := []string{message.SenderID}
		if sides := export.sides[message.Channel]; sides != nil {
			ids = []string{sides[0].ID, sides[1].ID}
		}
		for _, id := range ids {
			if activity := activityByID[id]; activity != nil {
				activity[day]++
			}
		}
	})
}

// activityDays returns the midnights that begin the last messaging.ActivityDays days, of which today is the last.
func activityDays(location *time.Location) []time.Time {
	return zone.LastDays(location, messaging.ActivityDays)[:messaging.ActivityDays]
}

// eachMessageIn calls do for each message since the first of some days, with the index of its day.
func (x *export) eachMessageIn(days []time.Time, do func(day int, message messaging.Message)) {
	for _, channel := range x.Channels {
		for _, message := range slices.Backward(channel.Messages) {
			day, atMidnight := slices.BinarySearchFunc(days, message.At, time.Time.Compare)
			if !atMidnight {
				day--
			}
			if day < 0 {
				break
			}
			do(day, message)
		}
	}
}
