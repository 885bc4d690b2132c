package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

const (
	maxExport = 64 << 20
	// exportRounds is how many polls one export serves, unless an agent reads or sends meanwhile.
	exportRounds = 4
	// glanceTime is how long a page that only counts messages waits for an export.
	glanceTime = time.Second
)

// briefLife ends just before the next poll, which therefore asks again.
func (v view) briefLife() time.Duration { return v.config.Every * 9 / 10 }

func (v view) readRoster(ctx context.Context) (messaging.ParticipantList, uint64, error) {
	list, sum, err := v.roster.get(ctx, v, messaging.Participants.Spec, v.briefLife(), func(ctx context.Context, c api.Client) (messaging.ParticipantList, error) {
		list, err := messaging.Participants.Do(ctx, c, messaging.ParticipantsRequest{})
		list.Participants = slices.DeleteFunc(named(list.Participants), func(r messaging.Record) bool {
			return r.Presence == messaging.Over || r.Kind == messaging.Human || r.Kind == messaging.Guest
		})
		return list, err
	})
	if err == nil {
		if before := v.rosterSum.Swap(sum); before != 0 && before != sum {
			v.export.forget(false)
		}
	}
	return list, sum, err
}

func named(records []messaging.Record) []messaging.Record {
	for i, r := range records {
		records[i].Name = cmp.Or(r.Name, r.Handle[strings.LastIndex(r.Handle, "/")+1:])
	}
	return records
}

func (v view) readPolicy(ctx context.Context) (messaging.Policy, uint64, error) {
	return v.policy.get(ctx, v, messaging.InterruptPolicy.Spec, exportRounds*v.briefLife(), func(ctx context.Context, c api.Client) (messaging.Policy, error) {
		return messaging.InterruptPolicy.Do(ctx, c, messaging.PolicyRequest{})
	})
}

func (v view) readExport(ctx context.Context) (*archive, uint64, error) {
	return v.export.get(ctx, v, messaging.Export.Spec, exportRounds*v.briefLife(), func(ctx context.Context, c api.Client) (*archive, error) {
		c.MaxAnswer, c.Timeout = maxExport, exportFactor*c.Timeout
		all, err := messaging.Export.Do(ctx, c, messaging.Acting{})
		if err != nil {
			return nil, err
		}
		return newArchive(all), nil
	})
}

func (v view) archive(ctx context.Context) (*archive, error) {
	a, _, err := v.readExport(ctx)
	return a, err
}

// channel returns the export, and one channel in it.
func (v view) channel(ctx context.Context, name string) (a *archive, c *messaging.ExportedChannel, err error) {
	if a, err = v.archive(ctx); err == nil {
		c, err = a.channel(name)
	}
	return a, c, err
}

// participant returns the export, and the id of one of the account's own in it.
func (v view) participant(ctx context.Context, name string) (a *archive, id string, err error) {
	if a, err = v.archive(ctx); err == nil {
		id, err = a.participant(name)
	}
	return a, id, err
}

// forgetReads has the next reads ask the service, for a write whose answer depends on how things stand now.
func (m *mirror) forgetReads() {
	m.roster.forget(true)
	m.policy.forget(true)
	m.export.forget(true)
}

// glance returns the export if it comes soon, for a page that can do without it. Otherwise it is nil.
func (v view) glance(ctx context.Context) *archive {
	ctx, cancel := context.WithTimeout(ctx, glanceTime)
	defer cancel()
	a, _ := v.archive(ctx)
	return a
}

// archive is an export, indexed. Nothing changes it afterwards.
type archive struct {
	messaging.Exported
	own      map[string]bool
	channels map[string]*messaging.ExportedChannel
	// parties are the two sides of each direct conversation, and talks those conversations, newest first.
	parties map[string][]messaging.Party
	talks   []messaging.Conversation
	// moderated holds the channels that reports have come from.
	moderated map[string]bool
	reports   []*reported
}

func newArchive(all messaging.Exported) *archive {
	a := &archive{
		Exported: all, own: map[string]bool{}, channels: map[string]*messaging.ExportedChannel{},
		parties: map[string][]messaging.Party{}, moderated: map[string]bool{},
	}
	for _, p := range named(a.Participants) {
		a.own[p.ID] = true
	}
	for i := range a.Channels {
		c := &a.Channels[i]
		c.Channel, c.MemberCount = marked(c.Channel, a.Account.Handle), len(c.Members)
		slices.SortStableFunc(c.Messages, func(a, b messaging.Message) int { return cmp.Compare(a.Seq, b.Seq) })
		for j := range c.Messages {
			m := &c.Messages[j]
			m.Channel, m.Kind, m.Removed = c.ID, cmp.Or(m.Kind, messaging.Said), m.Removed || m.Text == messaging.RemovedText
		}
		if a.channels[c.ID] = c; c.Kind != messaging.DirectChannel {
			continue
		}
		if a.parties[c.ID] = a.sides(c); len(c.Messages) > 0 {
			last := c.Messages[len(c.Messages)-1]
			last.Text = excerpt(last.Text, excerptLength)
			a.talks = append(a.talks, messaging.Conversation{Channel: c.ID, Parties: a.parties[c.ID], Last: last})
		}
	}
	slices.SortStableFunc(a.talks, func(a, b messaging.Conversation) int { return b.Last.At.Compare(a.Last.At) })
	a.gatherReports()
	return a
}

// marked gives a channel its mark. A private one whose name has no account in front is taken for the caller's.
func marked(c messaging.Channel, account string) messaging.Channel {
	switch {
	case c.Mark != "" || c.Kind == messaging.DirectChannel:
	case strings.Contains(c.Name, "#"):
		c.Mark, c.Name = c.Name, c.Name[strings.Index(c.Name, "#")+1:]
	case c.Kind == messaging.PublicChannel:
		c.Mark = "#" + c.Name
	default:
		c.Mark = account + "/#" + c.Name
	}
	return c
}

func accountOf(handle string) string {
	account, _, _ := strings.Cut(handle, "/")
	return account
}

func (a *archive) isOwn(id, handle string) bool {
	return a.own[id] || handle != "" && strings.EqualFold(accountOf(handle), a.Account.Handle)
}

// sides returns exactly two parties, the account's own agent first. One that is no longer a member is known by what it sent.
func (a *archive) sides(c *messaging.ExportedChannel) (sides []messaging.Party) {
	add := func(p messaging.Party) {
		if len(sides) < 2 && !slices.ContainsFunc(sides, func(known messaging.Party) bool { return known.ID == p.ID }) {
			p.Own = a.isOwn(p.ID, p.Handle)
			sides = append(sides, p)
		}
	}
	for _, m := range c.Members {
		add(messaging.Party{ID: m.ID, Handle: m.Handle, Kind: m.Kind, Ended: m.Presence == messaging.Over})
	}
	for _, m := range c.Messages {
		if m.Kind != messaging.System {
			add(messaging.Party{ID: m.SenderID, Handle: m.Sender, Ended: true})
		}
	}
	for len(sides) < 2 {
		sides = append(sides, messaging.Party{Handle: "unknown", Ended: true})
	}
	if first, second := sides[0], sides[1]; second.Own && (!first.Own || first.Kind == messaging.Human) {
		slices.Reverse(sides)
	}
	return sides
}

// channel finds one by its id or its mark.
func (a *archive) channel(name string) (*messaging.ExportedChannel, error) {
	if c := a.channels[name]; c != nil {
		return c, nil
	}
	for _, c := range a.channels {
		if c.Mark != "" && strings.EqualFold(c.Mark, strings.TrimSpace(name)) {
			return c, nil
		}
	}
	return nil, messaging.ErrChannelNotFound.New("Your account is in no such channel.").At("channel")
}

// participant finds one of the account's own, even if it has ended. No name is no participant, and no error.
func (a *archive) participant(name string) (id string, _ error) {
	if name == "" {
		return "", nil
	}
	r, err := findRecord(a.Participants, name)
	return r.ID, err
}

// involves reports whether a participant sent a message, or took it in a direct conversation.
func (a *archive) involves(m messaging.Message, name string) bool {
	return isNamed(m.SenderID, m.Sender, name) || slices.ContainsFunc(a.parties[m.Channel], func(p messaging.Party) bool { return isNamed(p.ID, p.Handle, name) })
}
