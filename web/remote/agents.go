package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

// findRecord finds a participant by its id, or one that has not ended by its handle or its name.
func findRecord(records []messaging.Record, name string) (messaging.Record, error) {
	for _, record := range records {
		if record.ID == name {
			return record, nil
		}
	}
	for _, record := range records {
		if record.Presence != messaging.Over && (isNamed(record.ID, record.Handle, name) || isNamed(record.ID, record.Name, name)) {
			return record, nil
		}
	}
	return messaging.Record{}, messaging.ErrParticipantNotFound.New("Your account has no such agent or session.").At("participant")
}

func (e emulator) participants(ctx context.Context, in messaging.ParticipantsRequest) (messaging.ParticipantList, error) {
	out, _, err := e.readParticipants(ctx)
	if err != nil {
		return messaging.ParticipantList{}, err
	}
	found, err := e.selectParticipants(ctx, out.Participants, in)
	if err != nil {
		return messaging.ParticipantList{}, err
	}
	slices.SortFunc(found, func(a, b messaging.Record) int {
		return cmp.Or(cmp.Compare(rank(b, in.Order), rank(a, in.Order)), compareHandles(a.Handle, b.Handle))
	})
	in.Limit = cmp.Or(in.Limit, len(found))
	out.Participants, out.Paged, err = pageOf(found, in.Paging)
	if err != nil {
		return messaging.ParticipantList{}, err
	}
	if in.Activity {
		e.addActivity(ctx, out.Participants)
	}
	return out, nil
}

// selectParticipants returns, in a new slice, the one that a request names or else those that pass its filters.
func (e emulator) selectParticipants(
	ctx context.Context, current []messaging.Record, in messaging.ParticipantsRequest,
) ([]messaging.Record, error) {
	if in.Participant == "" {
		words := fold.Words(in.Query)
		return filter(current, func(record messaging.Record) bool {
			return passes(in.Kind, record.Kind) && passes(in.Presence, record.Presence) && passes(in.State, record.State) &&
				hasWords(words, record.Handle, record.Title, record.Description, strings.Join(record.Tags, " "))
		}), nil
	}
	record, err := findRecord(current, in.Participant)
	if err != nil {
		// Only an export has those that have ended.
		export := e.exportIfQuick(ctx)
		if export == nil {
			return nil, err
		}
		record, err = findRecord(export.Participants, in.Participant)
		if err != nil {
			return nil, err
		}
	}
	return []messaging.Record{record}, nil
}

func compareHandles(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

// rank is higher for those that an order puts first.
func rank(record messaging.Record, order messaging.Order) int64 {
	// connectedBonus is more than any time in milliseconds.
	const connectedBonus = 1 << 60
	millis := func(at *time.Time) int64 { return cmp.Or(at, &time.Time{}).UnixMilli() }
	switch order {
	case messaging.ByLastRead:
		return millis(record.LastRead)
	case messaging.ByLastSend:
		return millis(record.LastSend)
	case messaging.ByNewest:
		return millis(&record.CreatedAt)
	case messaging.ByActivity, messaging.ByNeed:
		latest := max(millis(record.LastRead), millis(record.LastSend), millis(&record.CreatedAt))
		if record.Presence == messaging.Connected {
			latest += connectedBonus
		}
		return latest
	}
	return 0
}

// keysOf lists the keys of the standing agents among some participants, in the order of their handles.
func keysOf(records []messaging.Record) []messaging.Key {
	var keys []messaging.Key
	for _, record := range records {
		if record.Kind != messaging.Standing {
			continue
		}
		for _, listener := range record.ServedBy {
			lastUsed := *cmp.Or(listener.LastCall, &listener.CreatedAt)
			stale := time.Since(lastUsed) > messaging.StaleAfterDays*24*time.Hour
			keys = append(keys, messaging.Key{Listener: listener, Participant: record.ID, Handle: record.Handle, Stale: stale})
		}
	}
	slices.SortStableFunc(keys, func(a, b messaging.Key) int { return compareHandles(a.Handle, b.Handle) })
	return keys
}

func (e emulator) keys(ctx context.Context, in messaging.KeysRequest) (messaging.KeyList, error) {
	list, _, err := e.readParticipants(ctx)
	if err != nil {
		return messaging.KeyList{}, err
	}
	found := filter(keysOf(list.Participants), func(key messaging.Key) bool {
		return in.State == "" || in.State == messaging.StaleKey && key.Stale || in.State == messaging.NeverUsed && key.LastCall == nil
	})
	page, paged, err := pageOf(found, in.Paging)
	if err != nil {
		return messaging.KeyList{}, err
	}
	return messaging.KeyList{Keys: page, Paged: paged}, nil
}

// register leaves out client_id, which is ours. A form that is sent twice therefore creates two keys.
func (e emulator) register(ctx context.Context, in messaging.RegisterRequest) (messaging.Registration, error) {
	in.ClientID = ""
	if in.Attach != "" {
		// The documented call takes a handle. If none is found, the service judges what was given.
		list, _, _ := e.readParticipants(ctx)
		agent, _ := findRecord(list.Participants, in.Attach)
		in.Attach = cmp.Or(agent.Handle, in.Attach)
	}
	return write(ctx, e, messaging.Register, in)
}

// profileSet acts as the participant, which is the only documented way to name one.
func (e emulator) profileSet(ctx context.Context, in messaging.ProfileSetRequest) (messaging.ParticipantAnswer, error) {
	var none messaging.ParticipantAnswer
	if in.Global.Sent || in.Team.Sent || in.Shared.Sent || in.OwnerVisibility.Sent {
		return none, ErrLacking.New("This messaging service sets an agent's team, its global name and whether it names its owner " +
			"only when it is created. Put those back as they were.")
	}
	in.As, in.Participant = cmp.Or(in.Participant, in.As), ""

	// The service keeps no versions, so the most that can be done is to compare with what it says just before.
	e.cache.forget()
	list, _, err := e.readParticipants(ctx)
	if err != nil {
		return none, err
	}
	before, err := findRecord(list.Participants, in.As)
	if err != nil {
		return none, err
	}
	after := before
	in.Apply(&after.Profile)
	in.Name.Apply(&after.Name)
	edited, err := in.Expected.Check(messaging.ErrStale, before.Fields(), after.Fields())
	if err != nil {
		return none, err
	}

	in.Expected = nil
	out, err := write(ctx, e, messaging.ProfileSet, in)
	if messaging.ErrNotServing.Is(err) {
		return none, ErrLacking.New("This messaging service lets only what serves an agent change its profile. " +
			"Ask the agent to call profile_set.")
	}
	if err != nil {
		return none, err
	}
	out.Effect = edited.Effect
	return out, nil
}

// end knows a repeat by its refusal, which is all that the service says of one.
func (e emulator) end(ctx context.Context, in messaging.EndRequest) (messaging.Ended, error) {
	out, err := write(ctx, e, messaging.End, in)
	if messaging.ErrParticipantNotFound.Is(err) || messaging.ErrListenerNotFound.Is(err) {
		return messaging.Ended{Participant: in.Participant, Listener: in.Listener.Value, Effect: api.Effect{Unchanged: true}}, nil
	}
	return out, err
}

func (e emulator) interruptPolicy(ctx context.Context, in messaging.PolicyRequest) (messaging.Policy, error) {
	if in.Mentions != nil {
		return write(ctx, e, messaging.InterruptPolicy, in)
	}
	policy, _, err := e.readPolicy(ctx)
	return policy, err
}
