package alerts

import (
	"mime"
	"strings"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

func TestQuietHoursEndByTheLocalClock(t *testing.T) {
	for name, c := range map[string]struct {
		from, until int
		now, want   string
	}{
		"before they begin":       {22 * 60, 7 * 60, "2030-01-10T21:59:59+01:00", "2030-01-10T21:59:59+01:00"},
		"across midnight":         {22 * 60, 7 * 60, "2030-01-10T22:00:00+01:00", "2030-01-11T07:00:00+01:00"},
		"within a day":            {9 * 60, 17 * 60, "2030-01-10T16:59:30+01:00", "2030-01-10T17:00:00+01:00"},
		"a short night":           {22 * 60, 7 * 60, "2030-03-30T23:00:00+01:00", "2030-03-31T07:00:00+02:00"},
		"a long night":            {22 * 60, 7 * 60, "2030-10-26T23:00:00+02:00", "2030-10-27T07:00:00+01:00"},
		"an end that is skipped":  {22 * 60, 150, "2030-03-30T23:00:00+01:00", "2030-03-31T03:00:00+02:00"},
		"an end that comes twice": {22 * 60, 150, "2030-10-26T23:00:00+02:00", "2030-10-27T02:30:00+02:00"},
	} {
		t.Run(name, func(t *testing.T) {
			now, err := time.Parse(time.RFC3339, c.now)
			if err != nil {
				t.Fatal(err)
			}
			got := quietHours{Quiet: true, QuietFrom: c.from, QuietUntil: c.until, Zone: "Europe/Berlin"}.end(now)
			location, err := zone.Find("zone", "Europe/Berlin")
			if err != nil {
				t.Fatal(err)
			}
			if text := got.In(location).Format(time.RFC3339); text != c.want {
				t.Errorf("got %s, want %s", text, c.want)
			}
		})
	}
}

func TestQuietHoursHoldExactlyWhileTheClockIsWithinThem(t *testing.T) {
	const day = 24 * 60
	zones := []string{"UTC", "Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"}
	rapid.Check(t, func(t *rapid.T) {
		from, length := rapid.IntRange(0, day-1).Draw(t, "from"), rapid.IntRange(1, day-1).Draw(t, "length")
		q := quietHours{Quiet: true, QuietFrom: from, QuietUntil: (from + length) % day, Zone: rapid.SampledFrom(zones).Draw(t, "zone")}
		location, err := zone.Find("zone", q.Zone)
		if err != nil {
			t.Fatal(err)
		}
		// Each case is within a day of a change of the clocks, if the zone has any.
		now := time.Date(2030, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, location)
		if _, change := now.ZoneBounds(); !change.IsZero() {
			now = change
		}
		now = now.Add(time.Duration(rapid.IntRange(-day*60, day*60).Draw(t, "offset")) * time.Second)
		isQuiet := func(moment time.Time) bool {
			hour, minute, _ := moment.In(location).Clock()
			return (hour*60+minute-from+day)%day < length
		}
		end := q.end(now)
		if isQuiet(end) || end.Before(now) || end.After(now) != isQuiet(now) {
			t.Fatalf("from %s they end at %s", now, end)
		}
		for moment := now; moment.Before(end); moment = moment.Add(time.Minute) {
			if !isQuiet(moment) {
				t.Fatalf("they end at %s, though %s is not quiet", end, moment)
			}
		}
	})
}

func TestStrangersStayWithinTheirBudgetAndHoldUpNobodyElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var when schedule
		var sent []time.Time
		now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
		for _, seconds := range rapid.SliceOfN(rapid.IntRange(0, 1500), 1, 200).Draw(t, "gaps") {
			now = now.Add(time.Duration(seconds) * time.Second)
			if when.heldUntil(strangerClass, now).Equal(now) {
				when.spend(strangerClass, now)
				sent = append(sent, now)
			}
			if !when.heldUntil(urgentClass, now).Equal(now) || !when.heldUntil(ordinaryClass, now).Equal(now) {
				t.Fatal("a stranger delayed the person's own agents")
			}
			if when.heldUntil(strangerClass, now).Sub(now) > strangerPeriod {
				t.Fatal("a stranger's item waits longer than a period")
			}
		}
		for i, first := range sent {
			if count, span := len(sent)-i, sent[len(sent)-1].Sub(first); count > strangerBurst+int(span/strangerPeriod) {
				t.Fatalf("%d alerts in %s", count, span)
			}
		}
	})
}

func TestTextStaysTextInEveryFormat(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"<!channel>", "<@U1>", "@here", "<https://example.com|x>", "example.com", "&", "\r\nX-Actions: view", "=?UTF-8?B?eA==?=",
		"\u202e", "🙂", "\u2028", "a", strings.Repeat("<", 150),
	})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 12), func(parts []string) string { return strings.Join(parts, "") })
	items := rapid.Custom(func(t *rapid.T) api.InboxItem {
		return api.InboxItem{
			ID: "question-" + strings.Repeat("m", 40), Kind: rapid.SampledFrom(api.InboxKinds).Draw(t, "kind"),
			InboxDetails: api.InboxDetails{
				From: text.Draw(t, "from"), Place: text.Draw(t, "place"), Title: text.Draw(t, "title"), Text: text.Draw(t, "text"),
			},
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		listed := rapid.SliceOfN(items, 1, 5).Draw(t, "items")
		what := content{event: wire.AlertEvent, alert: newAlert(listed, len(listed), true)}

		body, _, err := render(wire.SlackFormat, "https://deck.test", what)
		if err != nil {
			t.Fatal(err)
		}
		shown := gjson.GetBytes(body, "text").Str + gjson.GetBytes(body, "blocks.0.text.text").Str
		for _, active := range []string{"<", ">", "@here", "://", "example.com", "\u202e"} {
			if strings.Contains(shown, active) {
				t.Fatalf("Slack is given %q in %q", active, shown)
			}
		}

		_, header, err := render(wire.NtfyFormat, "https://deck.test", what)
		if err != nil {
			t.Fatal(err)
		}
		title, err := new(mime.WordDecoder).Decode(header.Get("X-Title"))
		if err != nil {
			t.Fatal(err)
		}
		if title != what.title || strings.ContainsAny(title, "\r\n") {
			t.Fatalf("ntfy shows the title %q as %q", what.title, title)
		}

		payload := wire.PushAlert{Title: what.title, Body: what.body, URL: what.path, Tag: what.tag, Open: 100, Urgent: true}
		push, err := json.Marshal(payload)
		if err != nil {
			t.Fatal(err)
		}
		const encryption = 103
		if len(push) > pushRecordSize-encryption {
			t.Fatalf("a push of %d bytes does not fit", len(push))
		}
	})
}

func TestNoAlertCarriesACommandOrUnchosenWords(t *testing.T) {
	for _, kind := range api.InboxKinds {
		t.Run(string(kind), func(t *testing.T) {
			item := api.InboxItem{Kind: kind, InboxDetails: api.InboxDetails{Title: "SECRET", Text: "SECRET", Choices: []string{"SECRET"}}}
			includeText := kind == api.InboxApproval
			if includeText {
				item.Title, item.Choices = "Bash", nil
			}
			body, _, err := render(wire.StandardFormat, "", content{alert: newAlert([]api.InboxItem{item}, 1, includeText)})
			if err != nil {
				t.Fatal(err)
			}
			if strings.Contains(string(body), "SECRET") || strings.Contains(string(body), "Something needs you") {
				t.Errorf("got %s", body)
			}
		})
	}
}
