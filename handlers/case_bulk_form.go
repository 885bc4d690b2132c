package handlers

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// maxBulkCases is how many cases one action takes, which is more than a page shows.
const maxBulkCases = 200

const appealNeedsAnswer = "An appeal needs an answer of its own"

var errTooManyCases = api.Invalid("", "One action takes %d cases at most.", maxBulkCases)

// CaseBulkForm says what an action would do to the selected cases.
func CaseBulkForm(action views.CaseAction) Page {
	return func(ctx context.Context, r *Request) (views.Page, error) {
		data, err := r.planBulk(ctx, action)
		if err != nil {
			return views.Page{}, err
		}
		data.Reasons, err = r.loadSavedReasons(ctx)
		if err != nil {
			return views.Page{}, err
		}
		return dialog(views.Moderation, data.Title(), views.CaseBulkForm(r.bulkForm(data, nil), data)), nil
	}
}

// accountInChannel identifies the cases that one removal of an account bears on.
type accountInChannel struct{ channel, account string }

// planBulk lists the selected cases, and marks as failed those that the action cannot take.
func (r *Request) planBulk(ctx context.Context, action views.CaseAction) (views.CaseBulkData, error) {
	selection := r.selectedCases()
	if len(selection) > maxBulkCases {
		return views.CaseBulkData{}, errTooManyCases
	}
	cases, err := r.loadCasesByID(ctx, selection)
	if err != nil {
		return views.CaseBulkData{}, err
	}

	data := views.CaseBulkData{Action: action}
	// What a removal would do is the same for all of an account's cases in a channel, so one case's detail serves them all.
	details := map[accountInChannel]*messaging.CaseDetail{}
	for _, seen := range selection {
		selected, found := cases[seen.Case]
		if !found {
			continue
		}
		seen.Version = cmp.Or(seen.Version, selected.Version)
		item := views.CaseBulkItem{
			Seen:    seen,
			Action:  action,
			Sender:  selected.Sender,
			Account: selected.Account,
			Mark:    selected.Mark,
			At:      selected.OpenedAt,
		}

		account := accountInChannel{selected.Channel, selected.Account}
		switch {
		case selected.Appeals != "":
			item.Fail(appealNeedsAnswer)
		case action == views.Dismiss && selected.State == messaging.CaseResolved:
			item.Fail("This case is closed already")
		case action.RemovesAccount():
			if details[account] == nil {
				detailed, err := r.loadCase(ctx, selected.ID)
				if err != nil {
					return views.CaseBulkData{}, err
				}
				details[account] = detailed.Detail
			}
			if !details[account].Removable {
				item.Fail(whyNotRemovable(selected.Mark))
			}
		}
		data.Items = append(data.Items, item)
	}

	for _, detail := range details {
		if detail.Removable {
			data.Accounts++
			data.Members += detail.Members
			data.OpenCases += detail.OpenCases
		}
	}
	return data, nil
}

// selectedCases returns the selection as the moderator saw it.
func (r *Request) selectedCases() []messaging.Seen {
	// A refused form has the versions in its items, since its address has none.
	if posted := postedItems[messaging.Seen](r); len(posted) > 0 {
		return posted
	}
	var selection []messaging.Seen
	for _, value := range slices.Compact(slices.Clone(r.Query["pick"])) {
		if hasVersion := strings.Contains(value, "-"); hasVersion {
			selection = append(selection, views.ParseSeen(value))
		} else {
			selection = append(selection, messaging.Seen{Case: value})
		}
	}
	return selection
}

// postedItems reads the JSON in which a bulk form carries its cases. If that cannot be read, there are none.
func postedItems[Item any](r *Request) []Item {
	var items []Item
	if err := json.Unmarshal([]byte(r.Posted.Get("items")), &items); err != nil {
		return nil
	}
	return items
}

func (r *Request) loadCasesByID(ctx context.Context, selection []messaging.Seen) (map[string]messaging.Case, error) {
	in := messaging.CasesRequest{Paging: api.Paging{Limit: maxBulkCases}}
	for _, seen := range selection {
		in.IDs = append(in.IDs, seen.Case)
	}
	list, err := messaging.Cases.Do(ctx, r.Messaging, in)
	if err != nil {
		return nil, err
	}
	cases := map[string]messaging.Case{}
	for _, listed := range list.Cases {
		cases[listed.ID] = listed
	}
	return cases, nil
}

// bulkForm names its selection in its action, in whatever order and at whatever versions the cases were selected.
func (r *Request) bulkForm(data views.CaseBulkData, initial url.Values) *ui.Form {
	var ids []string
	for _, item := range data.Items {
		ids = append(ids, item.Case)
	}
	slices.Sort(ids)
	return r.moderationForm(url.Values{"pick": ids}, initial)
}
