package messaging_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// The model's channels. Account 0 owns both.
const (
	private = iota
	public
)

// modelAccount is an account with its owner in person and one agent, and what should be true of it in each channel.
type modelAccount struct {
	handle string
	// members are the owner in person and the agent.
	members [2]modelMember
	// wasIn and wasRemoved are by channel.
	wasIn, wasRemoved [2]bool
	// invitation is "", "pending" or "accepted", and inviter who made it.
	invitation string
	inviter    *modelAccount
	removed    bool
	blocks     map[*modelAccount]bool
}

type modelMember struct {
	Caller
	in, poster [2]bool
}

type channelModel struct {
	accounts []*modelAccount
	channels [2]string
	names    *int
}

func (m *channelModel) inside(a *modelAccount, channel int) bool {
	return a == m.accounts[0] || a.members[0].in[channel] || a.members[1].in[channel]
}

func (m *channelModel) seesPrivate(a *modelAccount) bool {
	return a.wasIn[private] || a.invitation != ""
}

func (m *channelModel) anyone(t *rapid.T) *modelAccount {
	return m.accounts[rapid.IntRange(0, len(m.accounts)-1).Draw(t, "account")]
}

func (m *channelModel) other(t *rapid.T) *modelAccount {
	return m.accounts[rapid.IntRange(1, len(m.accounts)-1).Draw(t, "other account")]
}

func either(t *rapid.T, what string) int { return rapid.IntRange(0, 1).Draw(t, what) }

func (m *channelModel) newName() string {
	*m.names++
	return fmt.Sprint("name-", *m.names)
}

func (m *channelModel) newAgent(a *modelAccount) {
	a.members[1] = modelMember{Caller: a.members[0].Agent(m.newName())}
}

// expect makes a call, which must be refused with the code want, or else have "changed" something or been "unchanged".
func expect(t *rapid.T, want string, by Caller, call string, body J) {
	reply := by.Do(call, body)
	got := reply.Get("error").Str
	if reply.Status == 200 {
		got = outcome(!reply.Get("unchanged").Bool())
	}
	if got != want {
		t.Fatalf("%s %v: got %s, want %s: %s", call, body, got, want, reply.Raw)
	}
}

func outcome(changed bool) string {
	if changed {
		return "changed"
	}
	return "unchanged"
}

func (a *modelAccount) drop(channel int, members ...int) {
	for _, i := range members {
		a.members[i].in[channel], a.members[i].poster[channel] = false, false
	}
}

func (m *channelModel) join(t *rapid.T) {
	a, channel := m.anyone(t), either(t, "channel")
	who, want := &a.members[either(t, "member")], "changed"
	switch {
	case who.in[channel]:
		want = "unchanged"
	case channel == public && a.removed:
		want = "removed_from_channel"
	case channel == private && !m.seesPrivate(a):
		want = "channel_not_found"
	case channel == private && !m.inside(a, private) && a.invitation == "":
		want = "not_admitted"
	default:
		who.in[channel], a.wasIn[channel], a.wasRemoved[channel] = true, true, false
		if channel == private && a.invitation != "" {
			a.invitation = "accepted"
		}
	}
	expect(t, want, who.Caller, "join", J{"channel": m.channels[channel]})
}

func (m *channelModel) leave(t *rapid.T) {
	a, channel, member := m.anyone(t), either(t, "channel"), either(t, "member")
	want := outcome(a.members[member].in[channel])
	if channel == private && !m.seesPrivate(a) {
		want = "channel_not_found"
	} else if channel == private && member == 0 && a.invitation == "pending" {
		want, a.invitation = "changed", ""
	}
	a.drop(channel, member)
	expect(t, want, a.members[member].Caller, "leave", J{"channel": m.channels[channel]})
}

func (m *channelModel) invite(t *rapid.T) {
	by, a := m.accounts[max(0, rapid.IntRange(-1, 2).Draw(t, "inviter"))], m.anyone(t)
	name, want := a.handle, "unchanged"
	if by != a {
		name += rapid.SampledFrom([]string{"", "/nosuchagent"}).Draw(t, "agent")
	}
	switch {
	case !m.seesPrivate(by):
		want = "channel_not_found"
	case !m.inside(by, private):
		want = "not_a_member"
	case m.inside(a, private) || a.invitation == "pending":
	case a.wasRemoved[private] && by != m.accounts[0]:
		want = "forbidden"
	case !a.blocks[by]:
		want, a.invitation, a.inviter = "changed", "pending", by
	}
	expect(t, want, by.members[0].Caller, "invite", J{"channel": m.channels[private], "participant": name})
}

// listed is how the owner's list of members names an account: by the id of its invitation, if it shows one.
func (m *channelModel) listed(a *modelAccount) string {
	if a.invitation != "" {
		return a.members[0].ID
	}
	return a.handle
}

func (m *channelModel) withdraw(t *rapid.T) {
	a := m.other(t)
	name, want := m.listed(a), "stale"
	if a.invitation != "accepted" {
		want, a.invitation = outcome(a.invitation == "pending"), ""
	}
	expect(t, want, m.accounts[0].members[0].Caller, "withdraw", J{"channel": m.channels[private], "participant": name})
}

func (m *channelModel) removeFromPrivate(t *rapid.T) {
	a := m.other(t)
	name, changed := m.listed(a), a.invitation != "" || a.wasIn[private] && !a.wasRemoved[private]
	a.invitation, a.wasRemoved[private] = "", a.wasIn[private]
	a.drop(private, 0, 1)
	for _, invited := range m.accounts {
		if invited.inviter == a && invited.invitation == "pending" {
			invited.invitation = ""
		}
	}
	expect(t, outcome(changed), m.accounts[0].members[0].Caller, "put_out", J{"channel": m.channels[private], "participant": name})
}

func (m *channelModel) remove(t *rapid.T) {
	a := m.other(t)
	body := J{"channel": m.channels[public], "participant": a.handle, "reason": "A reason.", "until": "2001-01-01T00:00:00Z"}
	if a.removed = !a.removed; a.removed {
		delete(body, "until")
		a.wasRemoved[public] = a.wasRemoved[public] || m.inside(a, public)
		a.drop(public, 0, 1)
	}
	expect(t, "changed", m.accounts[0].members[0].Caller, "remove_member", body)
}

func (m *channelModel) setRole(t *rapid.T) {
	who, channel, holds := &m.anyone(t).members[either(t, "member")], either(t, "channel"), rapid.Bool().Draw(t, "holds")
	want := "invalid_request"
	if who.in[channel] {
		want, who.poster[channel] = outcome(who.poster[channel] != holds), holds
	}
	body := J{"channel": m.channels[channel], "participant": who.ID, "role": "poster", "holds": holds}
	expect(t, want, m.accounts[0].members[0].Caller, "role_set", body)
}

func (m *channelModel) block(t *rapid.T) {
	a, sender, lift := m.other(t), m.anyone(t), rapid.Bool().Draw(t, "lift")
	want := "invalid_request"
	if a != sender {
		want, a.blocks[sender] = outcome(a.blocks[sender] == lift), !lift
	}
	if a.blocks[a.inviter] && a.invitation == "pending" {
		a.invitation = ""
	}
	expect(t, want, a.members[0].Caller, "block", J{"participant": sender.handle, "lift": lift})
}

func (m *channelModel) rename(t *rapid.T) {
	a := m.anyone(t)
	a.handle = m.newName()
	expect(t, "changed", a.members[0].Caller, "account_set", J{"handle": a.handle})
}

func (m *channelModel) replaceAgent(t *rapid.T) {
	a := m.anyone(t)
	expect(t, "changed", a.members[0].Caller, "end", J{"participant": a.members[1].ID})
	m.newAgent(a)
}

func same(t *rapid.T, what string, got gjson.Result, want []string) {
	var texts []string
	for _, item := range got.Array() {
		texts = append(texts, item.String())
	}
	slices.Sort(texts)
	slices.Sort(want)
	if !slices.Equal(texts, want) {
		t.Fatalf("%s: got %v, want %v", what, texts, want)
	}
}

// checkMembers compares what the owner is shown of a channel.
func (m *channelModel) checkMembers(t *rapid.T, channel int) {
	var members, posters, invited, left []string
	for _, a := range m.accounts {
		for _, who := range a.members {
			if who.in[channel] {
				members = append(members, who.ID)
			}
			if who.poster[channel] {
				posters = append(posters, who.ID)
			}
		}
		if channel == private && a.invitation == "pending" {
			invited = append(invited, a.handle)
		} else if channel == private && a.invitation == "accepted" && !m.inside(a, private) {
			left = append(left, a.handle)
		}
	}
	list := m.accounts[0].members[0].OK("members", J{"channel": m.channels[channel]})
	same(t, "members", list.Get("members.#.id"), members)
	same(t, "posters", list.Get("poster_ids"), posters)
	same(t, "invited", list.Get("invited"), invited)
	same(t, "left", list.Get("invitations.#(left==true)#.handle"), left)
}

// checkStanding compares what another account is shown of both channels.
func (m *channelModel) checkStanding(t *rapid.T, a *modelAccount) {
	list := a.members[0].OK("channels", nil)
	for channel, id := range m.channels {
		shown := list.Get(`channels.#(id=="` + id + `")`)
		invited, left := channel == private && a.invitation == "pending", a.wasIn[channel] && !m.inside(a, channel)
		if shown.Exists() != (invited || a.wasIn[channel]) {
			t.Fatalf("channel %d is listed for %s: %v", channel, a.handle, shown.Exists())
		}
		for fact, want := range map[string]bool{
			"invited": invited, "left": left, "put_out": a.wasRemoved[channel],
			"removed": channel == public && a.removed && left, "needs_invitation": channel == private && left && a.invitation == "",
		} {
			if shown.Get(fact).Bool() != want {
				t.Fatalf("%s should be %v for %s: %s", fact, want, a.handle, shown.Raw)
			}
		}
	}
}

func (m *channelModel) check(t *rapid.T) {
	m.checkMembers(t, private)
	m.checkMembers(t, public)
	for _, a := range m.accounts[1:] {
		m.checkStanding(t, a)
	}
}

func newChannelModel(w *World, names *int) *channelModel {
	m := &channelModel{names: names}
	for range 3 {
		a := &modelAccount{handle: m.newName(), blocks: map[*modelAccount]bool{}}
		a.members[0].Caller = w.Account(a.handle)
		a.members[0].OK("summary", nil)
		a.members[0].ID = a.members[0].OK("directory", J{"handle": a.handle}).Get("results.0.id").Str
		m.newAgent(a)
		m.accounts = append(m.accounts, a)
	}
	owner := m.accounts[0]
	owner.wasIn, owner.members[0].in = [2]bool{true, true}, [2]bool{true, true}
	for channel, kind := range []string{"private", "public"} {
		m.channels[channel] = owner.members[0].OK("create", J{"name": m.newName(), "kind": kind}).Get("channel.id").Str
	}
	return m
}

// defaultFlag sets one of rapid's flags for a test, unless the command line has.
func defaultFlag(t *testing.T, name, value string) {
	if f := flag.Lookup(name); f.Value.String() == f.DefValue {
		Check(t, f.Value.Set(value))
		t.Cleanup(func() { Check(t, f.Value.Set(f.DefValue)) })
	}
}

func TestChannelMembershipFollowsItsModel(t *testing.T) {
	defaultFlag(t, "rapid.seed", "1")
	defaultFlag(t, "rapid.checks", "8")
	defaultFlag(t, "rapid.steps", "80")
	w, names := Start(t), 0
	rapid.Check(t, func(t *rapid.T) {
		m := newChannelModel(w, &names)
		// Joining and inviting come twice as often, since most other steps undo them.
		t.Repeat(map[string]func(*rapid.T){
			"": m.check, "join": m.join, "join again": m.join, "invite": m.invite, "invite again": m.invite, "leave": m.leave,
			"withdraw": m.withdraw, "remove from private": m.removeFromPrivate, "remove or lift": m.remove, "set a role": m.setRole,
			"block": m.block, "rename": m.rename, "replace an agent": m.replaceAgent,
		})
	})
}
