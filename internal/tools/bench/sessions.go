package main

import (
	"crypto/rand"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/services/identity"
)

// sideBySide is how many sessions a busy person runs.
const sideBySide = 15

// newMachine signs in one more machine of the owner's.
func (f *fixture) newMachine(s *script) api.Client {
	var token string
	s.try(func() (err error) {
		token, err = f.db.Accounts().MachineToken(s.ctx, identity.Account{ID: f.account}, "Bench machine")
		return err
	})
	return withToken(f.owner, token)
}

// sessionTargets time a machine's reports, and then what shows its sessions.
func (f *fixture) sessionTargets(s *script) []target {
	machine := f.newMachine(s)
	report := func(id string, state messaging.SessionState) messaging.SessionReport {
		return messaging.SessionReport{Host: "Claude Code", HostSession: id, Repository: "shop", Branch: "main", State: state}
	}
	for i := range sideBySide {
		do(s, messaging.ReportSession, machine, report(fmt.Sprint(i), messaging.Idle))
	}
	renewal := projects.SessionReport{Session: do(s, messaging.ReportSession, machine, report("1", messaging.Idle)).ID}
	idle, working, ended := report("0", messaging.Idle), report("0", messaging.Working), report("0", messaging.Closed)
	reporting := func(next input[messaging.SessionReport]) target { return write(messaging.ReportSession, machine, next) }
	byState := messaging.ParticipantsRequest{
		State: messaging.AnyState, Order: messaging.ByState, Brief: true, Paging: api.Paging{Limit: 24},
	}
	return []target{
		page(s, f.browser, "page /me, with 15 sessions", "/me"),
		read(messaging.Participants, f.owner, byState).with("by state"),
		read(projects.AllClaims, machine, api.None{}),
		write(projects.ReportSession, machine, always(renewal)),
		read(messaging.ReportSession, machine, idle).with("unchanged"),
		reporting(after(undo(messaging.ReportSession, machine, idle), working)).with("a new state"),
		reporting(after(undo(messaging.ReportSession, machine, idle), ended)).with("an end"),
		reporting(after(undo(messaging.ReportSession, machine, ended), idle)).with("a resume"),
		reporting(func(*script) messaging.SessionReport { return report(rand.Text(), messaging.Idle) }).with("a new session"),
	}
}
