package main

import (
	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

// overviewTargets time what the overview and its map ask for. The map of the last hour is timed with the other pages.
func (f *fixture) overviewTargets(s *script) []target {
	now := messaging.ParticipantsRequest{Order: messaging.ByNeed, Brief: true, LastWords: true, Paging: api.Paging{Limit: 24}}
	return []target{
		read(messaging.Traffic, f.owner, messaging.TrafficRequest{Period: messaging.LastHour}).with("an hour"),
		read(messaging.Traffic, f.owner, messaging.TrafficRequest{Period: messaging.LastDay}).with("a day"),
		page(s, f.browser, "page /me/map?period=day", "/me/map?period=day"),
		read(messaging.Participants, f.owner, now).with("by need, with last words"),
		read(projects.SessionWork, f.owner, projects.SessionWorkRequest{}).with("of every session"),
	}
}
