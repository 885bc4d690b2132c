package views

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

// waitsForPerson says what keeps an agent from going on until its person acts, besides a prompt in its terminal.
func waitsForPerson(a messaging.Record) string {
	switch {
	case a.Presence == messaging.Stopped || a.State == messaging.Waiting:
		return ""
	case a.LoopPaused:
		return "Paused in a loop"
	case a.MessagesSpent || a.WakesSpent:
		return "Budget spent"
	case a.LastWords != nil && a.LastWords.Asks:
		return "Asked you"
	}
	return ""
}

// The ranks of agents on the overview, from the top.
const (
	rankNeedsPerson = iota
	rankInSession
	rankConnected
	rankStopped
	rankAway
)

// urgency is the same for working and idle, so that rows keep their places from turn to turn.
func urgency(a messaging.Record) int {
	switch {
	case a.Presence == messaging.Stopped:
		return rankStopped
	case a.State == messaging.Waiting || waitsForPerson(a) != "":
		return rankNeedsPerson
	case a.State == messaging.Working || a.State == messaging.Idle:
		return rankInSession
	case a.Presence == messaging.Connected:
		return rankConnected
	}
	return rankAway
}

func mostUrgentFirst(agents []messaging.Record) []messaging.Record {
	return slices.SortedFunc(slices.Values(agents), func(a, b messaging.Record) int {
		return cmp.Or(cmp.Compare(urgency(a), urgency(b)), strings.Compare(strings.ToLower(a.Handle), strings.ToLower(b.Handle)))
	})
}

// stateSince is when a session's state began, and when any other agent last did something. It is nil if that is not known.
func stateSince(a messaging.Record) *time.Time {
	switch {
	case a.Presence == messaging.Stopped:
		return nil
	case a.LastWords != nil && a.LastWords.Asks && a.State != messaging.Waiting:
		return &a.LastWords.At
	case a.StateSince != nil:
		return a.StateSince
	case a.Presence == messaging.Connected:
		// It reads all the time.
		return a.LastSend
	case a.LastSend == nil || a.LastRead != nil && a.LastRead.After(*a.LastSend):
		return a.LastRead
	}
	return a.LastSend
}

// ticketOf is zero for a session that works on none.
func ticketOf(a messaging.Record, work []projects.SessionProject) projects.SessionProject {
	for _, p := range work {
		if p.Session == a.ID && p.TicketKey != "" {
			return p
		}
	}
	return projects.SessionProject{}
}

func areTwins(a, b messaging.Record) bool {
	return b.ID != a.ID && b.Repository == a.Repository && b.Branch == a.Branch
}

// differsByTool reports whether another tool works on a session's branch. Only then is there room on a phone for its own.
func differsByTool(a messaging.Record, agents []messaging.Record) bool {
	isTwinInOtherTool := func(b messaging.Record) bool { return areTwins(a, b) && b.Host != a.Host }
	return isReported(a) && slices.ContainsFunc(agents, isTwinInOtherTool)
}

// twinNumber tells a session from another on its repository and branch, as the end of its name does. The first has none.
func twinNumber(a messaging.Record, agents []messaging.Record) string {
	isTwin := func(b messaging.Record) bool { return areTwins(a, b) }
	if !isReported(a) || !slices.ContainsFunc(agents, isTwin) {
		return ""
	}
	number := a.Name[strings.LastIndex(a.Name, "-")+1:]
	if _, err := strconv.Atoi(number); err != nil {
		return ""
	}
	// The number may be the branch's own, as in fix/1234.
	if countWord(a.Name, number) <= countWord(a.Repository+" "+a.Branch, number) {
		return ""
	}
	return "#" + number
}

var wordPattern = regexp.MustCompile(`\w+`)

func countWord(text, word string) (count int) {
	for _, each := range wordPattern.FindAllString(text, -1) {
		if each == word {
			count++
		}
	}
	return count
}

// quietLine stands in for the words of an agent that has none to show.
func quietLine(a messaging.Record) string {
	return dotted(a.Title, hearing(a))
}
