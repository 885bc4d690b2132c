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

var messagingAnswers = []entry{
	by(messaging.Participants, view.participants),
	by(messaging.Keys, view.keys),
	by(messaging.Summarise, view.summary),
	by(messaging.Activity, view.activity),
	by(messaging.Register, view.register),
	by(messaging.ProfileSet, view.profileSet),
	by(messaging.InterruptPolicy, view.interruptPolicy),
	by(messaging.Conversations, view.conversations),
	by(messaging.History, view.history),
	by(messaging.Search, view.search),
	by(messaging.Channels, view.channels),
	by(messaging.Members, view.members),
	by(messaging.Create, view.create),
	by(messaging.Join, view.join),
	by(messaging.Leave, view.leave),
	by(messaging.Invite, view.invite),
	by(messaging.ChannelSet, view.channelSet),
	by(messaging.RoleSet, view.roleSet),
	by(messaging.End, view.end),
	by(messaging.Directory, view.directory),
}

func findRecord(records []messaging.Record, name string) (messaging.Record, error) {
	i := slices.IndexFunc(records, func(r messaging.Record) bool { return r.ID == name })
	if i < 0 {
		i = slices.IndexFunc(records, func(r messaging.Record) bool {
			return r.Presence != messaging.Over && (isNamed(r.ID, r.Handle, name) || isNamed(r.ID, r.Name, name))
		})
	}
	if i < 0 {
		return messaging.Record{}, messaging.ErrParticipantNotFound.New("Your account has no such agent or session.").At("participant")
	}
	return records[i], nil
}

func (v view) participants(ctx context.Context, in messaging.ParticipantsRequest) (messaging.ParticipantList, error) {
	out, _, err := v.readRoster(ctx)
	if err != nil {
		return out, err
	}
	words := fold.Words(in.Query)
	found := keep(out.Participants, func(r messaging.Record) bool {
		return cmp.Or(in.Kind, r.Kind) == r.Kind && cmp.Or(in.Presence, r.Presence) == r.Presence && holds(words, r.Handle, r.Title, r.Description, strings.Join(r.Tags, " "))
	})
	if in.Participant != "" {
		one, err := findRecord(out.Participants, in.Participant)
		if err != nil {
			// Only an export has those that have ended.
			if a := v.glance(ctx); a != nil {
				one, err = findRecord(a.Participants, in.Participant)
			}
		}
		if found = []messaging.Record{one}; err != nil {
			return messaging.ParticipantList{}, err
		}
	}
	slices.SortFunc(found, func(a, b messaging.Record) int {
		return cmp.Or(cmp.Compare(rank(b, in.Order), rank(a, in.Order)), strings.Compare(strings.ToLower(a.Handle), strings.ToLower(b.Handle)))
	})
	if in.Limit == 0 {
		in.Limit = len(found)
	}
	if out.Participants, out.Paged, err = pageOf(found, in.Paging); in.Activity {
		v.addActivity(ctx, out.Participants)
	}
	return out, err
}

// rank is higher for those that an order puts first.
func rank(r messaging.Record, order messaging.Order) int64 {
	millis := func(t *time.Time) int64 { return cmp.Or(t, &time.Time{}).UnixMilli() }
	switch order {
	case messaging.ByLastRead:
		return millis(r.LastRead)
	case messaging.ByLastSend:
		return millis(r.LastSend)
	case messaging.ByNewest:
		return millis(&r.CreatedAt)
	case messaging.ByActivity:
		latest := max(millis(r.LastRead), millis(r.LastSend), millis(&r.CreatedAt))
		if r.Presence == messaging.Connected {
			latest += 1 << 60
		}
		return latest
	}
	return 0
}

func keysOf(records []messaging.Record) (keys []messaging.Key) {
	for _, r := range records {
		for _, l := range r.ServedBy {
			if r.Kind == messaging.Standing {
				used := *cmp.Or(l.LastCall, &l.CreatedAt)
				keys = append(keys, messaging.Key{Listener: l, Participant: r.ID, Handle: r.Handle, Stale: time.Since(used) > messaging.StaleAfterDays*24*time.Hour})
			}
		}
	}
	slices.SortStableFunc(keys, func(a, b messaging.Key) int {
		return strings.Compare(strings.ToLower(a.Handle), strings.ToLower(b.Handle))
	})
	return keys
}

func (v view) keys(ctx context.Context, in messaging.KeysRequest) (out messaging.KeyList, err error) {
	roster, _, err := v.readRoster(ctx)
	if err != nil {
		return out, err
	}
	out.Keys, out.Paged, err = pageOf(keep(keysOf(roster.Participants), func(k messaging.Key) bool {
		return in.State == "" || in.State == messaging.StaleKey && k.Stale || in.State == messaging.NeverUsed && k.LastCall == nil
	}), in.Paging)
	return out, err
}

// register leaves out client_id, which is ours. A form that is sent twice therefore makes two keys.
func (v view) register(ctx context.Context, in messaging.RegisterRequest) (messaging.Registration, error) {
	if in.ClientID = ""; in.Attach != "" {
		// The documented call takes a handle.
		roster, _, _ := v.readRoster(ctx)
		agent, _ := findRecord(roster.Participants, in.Attach)
		in.Attach = cmp.Or(agent.Handle, in.Attach)
	}
	return write(ctx, v, messaging.Register, in)
}

// profileSet acts as the participant, which is the only documented way to name one.
func (v view) profileSet(ctx context.Context, in messaging.ProfileSetRequest) (messaging.ParticipantAnswer, error) {
	if in.Global.Sent || in.Team.Sent || in.OwnerVisibility.Sent {
		return messaging.ParticipantAnswer{}, ErrLacking.New("This messaging service sets an agent's team, its global name and whether it names its owner only when it is made. Put those back as they were.")
	}
	in.As, in.Participant = cmp.Or(in.Participant, in.As), ""
	// The service keeps no versions, so the most that can be done is to compare with what it says just before.
	v.forgetReads()
	roster, _, err := v.readRoster(ctx)
	if err != nil {
		return messaging.ParticipantAnswer{}, err
	}
	before, err := findRecord(roster.Participants, in.As)
	if err != nil {
		return messaging.ParticipantAnswer{}, err
	}
	after := before
	in.Apply(&after.Profile)
	in.Name.Apply(&after.Name)
	edited, err := in.Expected.Check(messaging.ErrStale, before.Fields(), after.Fields())
	if err != nil {
		return messaging.ParticipantAnswer{}, err
	}
	in.Expected = nil
	out, err := write(ctx, v, messaging.ProfileSet, in)
	out.Effect = edited.Effect
	if messaging.ErrNotServing.Is(err) {
		err = ErrLacking.New("This messaging service lets only what serves an agent change its profile. Ask the agent to call profile_set.")
	}
	return out, err
}

// end knows a repeat by its refusal, which is all that the service says of one.
func (v view) end(ctx context.Context, in messaging.EndRequest) (messaging.Ended, error) {
	out, err := write(ctx, v, messaging.End, in)
	if messaging.ErrParticipantNotFound.Is(err) || messaging.ErrListenerNotFound.Is(err) {
		return messaging.Ended{Participant: in.Participant, Listener: in.Listener.Value, Effect: api.Effect{Unchanged: true}}, nil
	}
	return out, err
}

func (v view) interruptPolicy(ctx context.Context, in messaging.PolicyRequest) (messaging.Policy, error) {
	if in.Mentions != nil {
		return write(ctx, v, messaging.InterruptPolicy, in)
	}
	policy, _, err := v.readPolicy(ctx)
	return policy, err
}
