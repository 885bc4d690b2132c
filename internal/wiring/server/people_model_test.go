package server_test

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var (
	roles    = []string{"viewer", "member", "lead"}
	rankOf   = func(role string) int { return slices.Index(roles, role) }
	nameList = []string{"ant", "bee", "cat", "dog", "eel", "fox"}
)

// modelPerson is what should be true of one account.
type modelPerson struct {
	Caller
	browser      Browser
	handle, role string
	// demoted is how many invitations had been created when they last lost a role.
	demoted int
}

type modelInvitation struct {
	id, code, role string
	by, acceptedBy *modelPerson
	withdrawn      bool
}

// modelCredential is an AI tool's token or an agent's key.
type modelCredential struct {
	Caller
	of    *modelPerson
	ended bool
}

// peopleModel is one project, and the names that its people have held.
type peopleModel struct {
	*World
	project, suffix string
	people          []*modelPerson
	invitations     []*modelInvitation
	credentials     []*modelCredential
	held            map[string]*modelPerson
}

// seed makes a property's runs few and the same each time, unless the command line says otherwise.
func seed(t *testing.T, checks string) {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": checks, "rapid.steps": "50"} {
		if !given[name] {
			before := flag.Lookup(name).Value
			old := before.String()
			Check(t, before.Set(value))
			t.Cleanup(func() { Check(t, before.Set(old)) })
		}
	}
}

func TestInvitationsRolesRemovalsAndRenamesFollowTheirModel(t *testing.T) {
	seed(t, "8")
	w := Start(t)
	var accounts []modelPerson
	for i := range 3 {
		account := w.Account(fmt.Sprint("person-", i))
		accounts = append(accounts, modelPerson{Caller: account, browser: w.SignIn(account)})
	}
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		m := &peopleModel{World: w, suffix: fmt.Sprint("-", runs), held: map[string]*modelPerson{}}
		m.project = accounts[0].OK("POST /api/mesh/project", J{"name": "Model"}).Get("data.id").Str
		for i, p := range accounts {
			p.Caller, p.handle = p.In(m.project), nameList[i]+m.suffix
			p.OK("account_set", J{"handle": p.handle})
			m.people, m.held[p.handle] = append(m.people, &p), &p
		}
		m.people[0].role = "lead"
		t.Repeat(map[string]func(*rapid.T){
			"invite": m.invite, "accept": m.accept, "accept again": m.accept, "withdraw": m.withdraw, "set role": m.setRole,
			"remove": m.remove, "rename": m.rename, "add an account": m.addAccount, "connect": m.connect, "": m.check,
		})
	})
}

func (m *peopleModel) pick(t *rapid.T, label string) *modelPerson {
	return m.people[rapid.IntRange(0, len(m.people)-1).Draw(t, label)]
}

// actor is mostly a lead, since little happens otherwise.
func (m *peopleModel) actor(t *rapid.T) *modelPerson {
	p := m.pick(t, "actor")
	if p.role == "lead" || rapid.IntRange(0, 3).Draw(t, "dares") == 3 {
		return p
	}
	return m.people[slices.IndexFunc(m.people, func(p *modelPerson) bool { return p.role == "lead" })]
}

func (m *peopleModel) pickInvitation(t *rapid.T) (int, *modelInvitation) {
	if len(m.invitations) == 0 {
		t.Skip("no invitation yet")
	}
	i := len(m.invitations) - 1 - rapid.IntRange(0, len(m.invitations)-1).Draw(t, "invitation")
	return i, m.invitations[i]
}

// outcome is a status, with whether a success changed nothing.
type outcome struct {
	status    int
	unchanged bool
}

var (
	done, already = outcome{status: http.StatusOK}, outcome{http.StatusOK, true}
	missing       = outcome{status: http.StatusNotFound}
	conflict      = outcome{status: http.StatusConflict}
)

// expect fails unless a call came out as wanted, and reports whether it changed anything.
func expect(t *rapid.T, reply Reply, want outcome) bool {
	t.Helper()
	if got := (outcome{reply.Status, reply.Get("data.unchanged").Bool() || reply.Get("unchanged").Bool()}); got != want {
		t.Fatalf("got %v, want %v: %s", got, want, reply.Raw)
	}
	return want == done
}

// asLead is how a call comes out that only a lead may make.
func (p *modelPerson) asLead(want outcome) outcome {
	switch p.role {
	case "":
		return missing
	case "lead":
		return want
	}
	return outcome{status: http.StatusForbidden}
}

func (m *peopleModel) isOnlyLead(p *modelPerson) bool {
	return p.role == "lead" && !slices.ContainsFunc(m.people, func(other *modelPerson) bool { return other != p && other.role == "lead" })
}

func (m *peopleModel) invite(t *rapid.T) {
	by, role := m.actor(t), rapid.SampledFrom(roles).Draw(t, "role")
	if len(m.invitations) >= 40 {
		t.Skip("enough invitations")
	}
	if reply := by.Do("POST /api/mesh/invitation", J{"role": role}); expect(t, reply, by.asLead(done)) {
		invitation := &modelInvitation{id: reply.Get("data.id").Str, code: reply.Get("data.code").Str, role: role, by: by}
		m.invitations = append(m.invitations, invitation)
	}
}

func (m *peopleModel) accept(t *rapid.T) {
	i, invitation := m.pickInvitation(t)
	p, want := m.pick(t, "person"), done
	switch {
	case invitation.withdrawn, i < p.demoted, invitation.acceptedBy != nil && invitation.acceptedBy != p:
		want = missing
	case rankOf(invitation.role) <= rankOf(p.role):
		want = already
	}
	if expect(t, p.Do("POST /api/mesh/invitation/accept", J{"code": invitation.code}), want) {
		p.role, invitation.acceptedBy = invitation.role, p
	}
}

func (m *peopleModel) withdraw(t *rapid.T) {
	_, invitation := m.pickInvitation(t)
	by, want := m.actor(t), done
	switch {
	case invitation.withdrawn, invitation.acceptedBy != nil && invitation.acceptedBy.role == "":
		want = already
	case invitation.acceptedBy != nil:
		want = conflict
	}
	if expect(t, by.Do("POST /api/mesh/invitation/end", J{"id": invitation.id}), by.asLead(want)) {
		invitation.withdrawn = true
	}
}

// become gives a person a role, or none.
func (m *peopleModel) become(p *modelPerson, role string) {
	if rankOf(role) < rankOf(p.role) {
		p.demoted = len(m.invitations)
		for _, invitation := range m.invitations {
			invitation.withdrawn = invitation.withdrawn || invitation.by == p && (invitation.acceptedBy == nil || role == "")
		}
	}
	for _, credential := range m.credentials {
		credential.ended = credential.ended || credential.of == p && role == ""
	}
	p.role = role
}

func (m *peopleModel) setRole(t *rapid.T) {
	by, p, role, want := m.actor(t), m.pick(t, "person"), rapid.SampledFrom(roles).Draw(t, "role"), done
	switch {
	case p.role == "":
		want = missing
	case p.role == role:
		want = already
	case m.isOnlyLead(p):
		want = conflict
	}
	if expect(t, by.Do("PATCH /api/mesh/member", J{"id": p.ID, "role": role}), by.asLead(want)) {
		m.become(p, role)
	}
}

func (m *peopleModel) remove(t *rapid.T) {
	by, p, want := m.actor(t), m.pick(t, "person"), done
	switch {
	case p.role == "" && p.demoted > 0:
		want = already
	case p.role == "":
		want = missing
	case m.isOnlyLead(p):
		want = conflict
	}
	if by != p || p.role == "" {
		want = by.asLead(want)
	}
	if expect(t, by.Do("POST /api/mesh/member/remove", J{"id": p.ID}), want) {
		m.become(p, "")
	}
}

func (m *peopleModel) rename(t *rapid.T) {
	p, name, want := m.pick(t, "person"), rapid.SampledFrom(nameList).Draw(t, "name")+m.suffix, done
	switch {
	case p.handle == name:
		want = already
	case m.held[name] != nil && m.held[name] != p:
		want = conflict
	}
	if expect(t, p.Do("account_set", J{"handle": name}), want) {
		p.handle, m.held[name] = name, p
	}
}

func (m *peopleModel) addAccount(t *rapid.T) {
	name := rapid.SampledFrom(nameList).Draw(t, "name") + m.suffix
	account, err := m.Accounts.Add(t.Context(), name)
	if refused, taken := err != nil, m.held[name] != nil; refused != taken {
		t.Fatalf("adding %s: %v", name, err)
	}
	if err != nil {
		return
	}
	m.held[name] = &modelPerson{Caller: Caller{ID: account.ID}, handle: name}
}

func (m *peopleModel) connect(t *rapid.T) {
	p := m.pick(t, "person")
	if p.role == "" || len(m.credentials) >= 6 {
		t.Skip("nothing to connect")
	}
	credential := &modelCredential{of: p}
	if p.role == "lead" && rapid.Bool().Draw(t, "pairs") {
		credential.Caller = p.Pair(fmt.Sprint("agent", len(m.credentials)), "generator")
	} else {
		credential.Caller = p.With(m.App("Editor").SignIn(p.browser, "/api/mcp", "project", m.project).Get("access_token").Str)
	}
	m.credentials = append(m.credentials, credential)
}

// same is Equal for a property's run.
func same[T any](t *rapid.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (m *peopleModel) check(t *rapid.T) {
	var lead *modelPerson
	want, got := map[string]string{}, map[string]string{}
	for _, p := range m.people {
		if p.role != "" {
			want[p.ID] = p.handle + " " + p.role
		}
		if p.role == "lead" {
			lead = p
		}
	}
	for _, invitation := range m.invitations {
		if !invitation.withdrawn && invitation.acceptedBy == nil {
			want[invitation.id] = invitation.by.handle + " " + invitation.role
		}
	}
	list := lead.OK("GET /api/mesh/member", nil).Get("data")
	for _, row := range append(list.Get("members").Array(), list.Get("invitations").Array()...) {
		got[row.Get("id").Str] = row.Get("name").Str + row.Get("invitedBy").Str + " " + row.Get("role").Str
	}
	same(t, "people and invitations", got, want)

	for _, name := range slices.Sorted(maps.Keys(m.held)) {
		account, _ := m.Accounts.Find(t.Context(), name)
		same(t, "whether the command line finds "+name, account.ID == m.held[name].ID, m.held[name].handle == name)
	}
	for _, credential := range m.credentials {
		reply := credential.Do("GET /api/mesh/context", nil)
		same(t, "whether a credential works", reply.Status == http.StatusOK, !credential.ended)
		if agent := reply.Get("data.agent"); agent.Get("platform").Str == "oauth" {
			same(t, "a tool's name", agent.Get("name").Str, credential.of.handle+"'s AI tool")
		}
	}
}
