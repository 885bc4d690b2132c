package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

const (
	// sessionsShown bounds the overview's sessions, and endedShown those among them that have ended.
	sessionsShown = 24
	endedShown    = 3
)

// loadActivityAndSessions spares an account with no reported session the call for them.
func (r *Request) loadActivityAndSessions(ctx context.Context, data *views.OverviewData) (err error) {
	data.Activity, err = messaging.Activity.Do(ctx, r.Messaging, messaging.ActivityRequest{Zone: r.Now.Location().String()})
	if err != nil {
		return err
	}
	if len(data.Activity.SessionStates) == 0 {
		return nil
	}
	list, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{
		State: messaging.AnyState, Order: messaging.ByState, Brief: true, Paging: api.Paging{Limit: sessionsShown},
	})
	if err != nil {
		return err
	}
	data.Sessions = list.Participants
	if firstEnded := slices.IndexFunc(data.Sessions, hasEnded); firstEnded >= 0 {
		data.Sessions = data.Sessions[:min(len(data.Sessions), firstEnded+endedShown)]
	}
	return nil
}

func hasEnded(session messaging.Record) bool { return session.State == messaging.Closed }

// loadMostActive loads a few agents and sessions, or a few of one kind.
func (r *Request) loadMostActive(ctx context.Context, kind messaging.Kind) ([]messaging.Record, error) {
	list, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{
		Kind: kind, Order: messaging.ByActivity, Brief: true, Activity: true, Paging: api.Paging{Limit: sampleSize},
	})
	if err != nil {
		return nil, err
	}
	return list.Participants, nil
}

// withoutReported keeps the overview from listing a session twice. If sessions had crowded agents out, it lists those alone.
func (r *Request) withoutReported(ctx context.Context, mostActive []messaging.Record) ([]messaging.Record, error) {
	isReported := func(a messaging.Record) bool { return a.State != "" }
	if len(mostActive) == sampleSize && slices.ContainsFunc(mostActive, isReported) {
		return r.loadMostActive(ctx, messaging.Standing)
	}
	return slices.DeleteFunc(mostActive, isReported), nil
}
