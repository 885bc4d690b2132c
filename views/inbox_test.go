package views_test

import (
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/views"
)

func TestSnoozesEndOnTheReadersClock(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		now  time.Time
		want [4]string
	}{
		"a Monday morning": {
			time.Date(2030, 1, 7, 8, 30, 20, 0, berlin),
			[4]string{"Mon 7 Jan, 09:30", "Mon 7 Jan, 18:00", "Tue 8 Jan, 09:00", "Mon 14 Jan, 09:00"},
		},
		"a Sunday night": {
			time.Date(2030, 1, 6, 23, 30, 0, 0, berlin),
			[4]string{"Mon 7 Jan, 00:30", "", "Mon 7 Jan, 09:00", "Mon 7 Jan, 09:00"},
		},
		"before the clocks go forward": {
			time.Date(2030, 3, 30, 18, 0, 0, 0, berlin),
			[4]string{"Sat 30 Mar, 19:00", "", "Sun 31 Mar, 09:00", "Mon 1 Apr, 09:00"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got [4]string
			for i, choice := range views.SnoozeChoices(test.now) {
				if choice.Value != "" {
					got[i] = views.SnoozeEnd(test.now, choice.Until.UTC())
				}
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestEveryKindOfItemHasALabel(t *testing.T) {
	for _, kind := range api.InboxKinds {
		if views.InboxLabel(kind) == "" {
			t.Errorf("the inbox cannot show the kind %s", kind)
		}
	}
}

func TestABudgetAndSpaceLeadToWhereTheyAreChanged(t *testing.T) {
	for href, item := range map[string]api.InboxItem{
		"/me/agents/p_1":     {ID: "budget-p_1", Kind: api.InboxBudget, InboxDetails: api.InboxDetails{Participant: "p_1"}},
		"/me/settings/space": {ID: "space-account", Kind: api.InboxSpace},
	} {
		item.Text = "All of it is used."
		data := views.InboxData{Items: []api.InboxItem{item}, Item: &item, Position: views.InboxPosition{Item: item.ID}}
		var page strings.Builder
		if err := views.InboxPage(data).Render(t.Context(), &page); err != nil {
			t.Fatal(err)
		}
		if strings.Count(page.String(), `href="`+href+`"`) != 2 || strings.Count(page.String(), item.Text) != 2 {
			t.Errorf("the item %s is drawn as %s", item.ID, page.String())
		}
	}
}
