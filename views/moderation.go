package views

import (
	"context"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views/ui"
)

// The addresses around the queue.
const (
	RemovalsPath    = string(Moderation) + "/removals"
	DecisionsPath   = string(Moderation) + "/decisions"
	ReasonsPath     = string(Moderation) + "/reasons"
	OwnRemovalsPath = string(Overview) + "/removals"
)

// OpenAppeals is the queue's filter for appeals, which it offers among the states.
const OpenAppeals messaging.CaseState = "appeals"

// messageActionPath is the address of an action on a message, with or without a case.
func messageActionPath(m messaging.Message, act string) string {
	return Moderation.Path("in", m.Channel, strconv.FormatInt(m.Seq, 10), act)
}

// FormatSeen writes what a page shows into an address, so that a colleague's later decision stops an action made from it.
func FormatSeen(seen messaging.Seen) string { return seen.Case + "-" + strconv.Itoa(seen.Version) }

// ParseSeen reads it back. A version that cannot be read is one that nothing has.
func ParseSeen(text string) (seen messaging.Seen) {
	if text == "" {
		return seen
	}
	id, version, _ := strings.Cut(text, "-")
	n, err := strconv.Atoi(version)
	if err != nil || n == 0 {
		n = -1
	}
	return messaging.Seen{Case: id, Version: n}
}

// QueueField holds the queue's filters and page while a form is open, for the way back.
const QueueField = "queue"

// ShownFields hold what a form's page showed: the version that guards its action, and the bounds of a flood.
var ShownFields = []string{"seen", "since", "through"}

// withPairs adds names and values to a query.
func withPairs(path string, query url.Values, pairs ...string) string {
	all := url.Values{}
	maps.Copy(all, query)
	for i := 0; i < len(pairs); i += 2 {
		all.Set(pairs[i], pairs[i+1])
	}
	return WithQuery(path, all)
}

// CaseAction is what a moderator does about a case. Its values appear in addresses.
type CaseAction string

// The three removals, and the one other action that many cases can take at once.
const (
	RemoveMessage CaseAction = "message"
	RemoveAccount CaseAction = "account"
	RemoveBoth    CaseAction = "both"
	Dismiss       CaseAction = "dismiss"
)

// ParseRemoveAction reads one of the three removals, and anything unknown as RemoveMessage.
func ParseRemoveAction(text string) CaseAction {
	if action := CaseAction(text); action.RemovesAccount() {
		return action
	}
	return RemoveMessage
}

// RemovesAccount reports whether it includes the account.
func (a CaseAction) RemovesAccount() bool { return a == RemoveAccount || a == RemoveBoth }

// BulkPath is the address of this action on the selected cases.
func (a CaseAction) BulkPath() string { return Moderation.Path("selected", string(a)) }

// RemovalLength is a span of time that a moderator can choose.
type RemovalLength struct {
	ui.Option
	Length time.Duration
}

// The parts of a removal form that its handler reads by name.
const (
	UntilChosen  = "until"
	Permanently  = "forever"
	ShortenField = "shorten"
	// ClockLayout is how a browser writes a date and time with no zone.
	ClockLayout = "2006-01-02T15:04"
)

var (
	// RemovalLengths are the choices of how long an account is removed, the default first.
	RemovalLengths = []RemovalLength{
		{ui.Option{Value: "hour", Label: "An hour"}, time.Hour},
		{ui.Option{Value: "day", Label: "A day"}, 24 * time.Hour},
		{ui.Option{Value: "week", Label: "A week"}, 7 * 24 * time.Hour},
		{ui.Option{Value: UntilChosen, Label: "Until…"}, 0},
		{ui.Option{Value: Permanently, Label: "Permanently"}, 0},
	}
	// FloodWindows are how far back an account's recent messages go.
	FloodWindows = RemovalLengths[:3]
)

// RemovalSpan says how long a removal lasts, in the reader's zone.
func RemovalSpan(ctx context.Context, until *time.Time) string {
	if until == nil {
		return "permanently"
	}
	return "until " + ui.Exact(ctx, *until)
}

// DecisionWords says what was decided, to follow the moderator's name.
func DecisionWords(ctx context.Context, d messaging.Decision) string {
	return d.Words(func(until *time.Time) string { return RemovalSpan(ctx, until) })
}

// removalOver says how a removal that is no longer in force came to an end, to follow "the removal".
func removalOver(r messaging.Removal) string {
	switch r.State {
	case messaging.RemovalLifted:
		return "was lifted"
	case messaging.RemovalReplaced:
		return "was replaced by a later one"
	}
	return "has expired"
}

// appealVerdict says how an appeal stands, to follow "the appeal".
func appealVerdict(a messaging.Appeal) (string, ui.Tone) {
	switch a.Outcome {
	case "":
		return "is waiting", ui.Warn
	case messaging.DeniedAppeal:
		return "was denied", ui.Neutral
	case messaging.RemovedAccount:
		return "led to new terms", ui.Neutral
	}
	return "was granted", ui.OK
}
