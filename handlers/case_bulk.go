package handlers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	// maxBulk is how many cases one act takes, which is more than a page shows.
	maxBulk = 200
	// bulkStep is how many are done between two looks at the progress, when a script asks for the next by itself.
	bulkStep = 10

	appealInBulk = "An appeal needs an answer of its own"
)

var errTooManyCases = api.Invalid("", "One action takes %d cases at most.", maxBulk)

// BulkAsk says what an act would do to the selected cases.
func BulkAsk(what views.What) Page {
	return func(ctx context.Context, r *Request) (views.Page, error) {
		picks := r.pickedVersions()
		if len(picks) > maxBulk {
			return views.Page{}, errTooManyCases
		}
		cases, err := r.pickedCases(ctx, picks)
		if err != nil {
			return views.Page{}, err
		}
		d, details := views.BulkData{What: what}, map[[2]string]*messaging.CaseDetail{}
		for _, seen := range picks {
			c, found := cases[seen.Case]
			if !found {
				continue
			}
			seen.Version = cmp.Or(seen.Version, c.Version)
			item := views.BulkItem{Seen: seen, What: what, Sender: c.Sender, Account: c.Account, Mark: c.Mark, At: c.OpenedAt}
			// What a removal would do is the same for all of an account's cases in a channel.
			key := [2]string{c.Channel, c.Account}
			if what.Account() && c.Appeals == "" && details[key] == nil {
				if c, err = r.findCase(ctx, c.ID); err != nil {
					return views.Page{}, err
				}
				if details[key] = c.Detail; c.Detail.Removable {
					d.Accounts, d.Members, d.OpenCases = d.Accounts+1, d.Members+c.Detail.Members, d.OpenCases+c.Detail.OpenCases
				}
			}
			switch {
			case c.Appeals != "":
				item.Result = appealInBulk
			case what == views.BulkDismiss && c.State == messaging.CaseResolved:
				item.Result = "This case is closed already"
			case what.Account() && !details[key].Removable:
				item.Result = notRemovable(c.Mark)
			}
			item.Failed = item.Result != ""
			d.Items = append(d.Items, item)
		}
		d.Reasons, err = r.savedReasons(ctx)
		return moderationSheet(d.Title(), views.BulkForm(r.bulkForm(d, nil), d)), err
	}
}

// pickedVersions is the selected cases as the moderator saw them. A refused form has their versions in its items, since its address has none.
func (r *Request) pickedVersions() (picks []messaging.Seen) {
	if json.Unmarshal([]byte(r.Posted.Get("items")), &picks) == nil && len(picks) > 0 {
		return picks
	}
	picks = nil
	for _, pick := range slices.Compact(slices.Clone(r.Query["pick"])) {
		seen := messaging.Seen{Case: pick}
		if strings.Contains(pick, "-") {
			seen = views.ParseSeen(pick)
		}
		picks = append(picks, seen)
	}
	return picks
}

func (r *Request) pickedCases(ctx context.Context, picks []messaging.Seen) (map[string]messaging.Case, error) {
	in, cases := messaging.CasesRequest{Paging: api.Paging{Limit: maxBulk}}, map[string]messaging.Case{}
	for _, pick := range picks {
		in.IDs = append(in.IDs, pick.Case)
	}
	list, err := messaging.Cases.Do(ctx, r.Messaging, in)
	for _, c := range list.Cases {
		cases[c.ID] = c
	}
	return cases, err
}

// bulkForm names its selection in its action, in whatever order and at whatever versions the cases were picked.
func (r *Request) bulkForm(d views.BulkData, values url.Values) *ui.Form {
	var ids []string
	for _, item := range d.Items {
		ids = append(ids, item.Case)
	}
	slices.Sort(ids)
	return r.deskForm(url.Values{"pick": ids}, values)
}

// BulkRun acts on the cases that have no result yet, and shows every result. The form carries the run's whole state,
// so any replica takes the next step. A step that is sent twice finds its own work done, and counts it so.
func BulkRun(what views.What) Action {
	return func(ctx context.Context, r *Request) (Outcome, error) {
		d := views.BulkData{What: what}
		if json.Unmarshal([]byte(r.Posted.Get("items")), &d.Items) != nil || len(d.Items) == 0 {
			return Outcome{}, api.Invalid("", "Select some cases first.")
		}
		if len(d.Items) > maxBulk {
			return Outcome{}, errTooManyCases
		}
		var terms removalTerms
		var err error
		if what != views.BulkDismiss {
			if terms, err = r.readTerms(what); err != nil {
				return Outcome{}, err
			}
		}
		if err := r.bulkSteps(ctx, &d, &terms); err != nil {
			return Outcome{}, err
		}
		if done, _, left := d.Tally(); done > 0 && left == 0 {
			d.Remark = r.saveReason(ctx, terms)
		}
		f := r.bulkForm(d, r.Posted)
		f.Values.Set("reason", terms.reason)
		return Outcome{Show: new(moderationSheet(d.Progress(), views.BulkProgress(f, d)))}, nil
	}
}

// bulkSteps gives results to the items that are waiting: to all of them, or for a script to the next few.
func (r *Request) bulkSteps(ctx context.Context, d *views.BulkData, terms *removalTerms) error {
	allowance := maxBulk
	if r.Posted.Get("stepwise") != "" {
		allowance = bulkStep
	}
	for i := 0; i < len(d.Items) && allowance > 0; i++ {
		item := &d.Items[i]
		if item.Result != "" {
			continue
		}
		allowance--
		result, err := r.bulkAct(ctx, item, d.Items[i+1:], terms)
		if errors.Is(err, store.ErrSignedOut) {
			return err
		}
		if err != nil {
			refusal := api.AsError(err)
			if refusal.Status >= http.StatusTooManyRequests {
				// A service in trouble would only fail the rest as well. This item waits with them, since trying it again is safe.
				if d.Halted, d.Remark = true, refusal.Message; refusal.OutcomeUnknown() {
					d.Remark += " The next case may or may not have been done. It is safe to go on."
				}
				return nil
			}
			result, item.Failed = refusal.Message, true
		}
		item.Result = result
	}
	return nil
}

// bulkAct does one item's act. Removing its account bears on the later items of that account, and what the reason quoted of it stays out.
func (r *Request) bulkAct(ctx context.Context, item *views.BulkItem, later []views.BulkItem, terms *removalTerms) (string, error) {
	if item.What == views.BulkDismiss {
		updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, messaging.CaseUpdateRequest{Seen: item.Seen, State: messaging.CaseDismissed})
		return r.toldOfDecision(ctx, updated.Decided, "Dismissed", "Dismissed already"), err
	}
	c, err := r.findCase(ctx, item.Case)
	switch {
	case err != nil:
		return "", err
	case c.Detail.Message == nil:
		return "", api.Invalid("", appealInBulk)
	}
	t, more := views.RemovalData{Dossier: c.Detail.Dossier, What: item.What}, ""
	if t.What.Account() && terms.shortens(t.Dossier) {
		if t.What == views.TheAccount {
			return "", api.Invalid("", "%s is removed for longer already, and that removal stays", t.Account)
		}
		t.What, more = views.TheMessage, ", and "+t.Account+" stays removed for longer"
	}
	did, err := r.remove(ctx, t, *terms, item.Seen)
	if err != nil {
		return "", err
	}
	sentTwice := !did.changed && c.Version != item.Version
	if did.changed || sentTwice {
		terms.reason = did.reason
	}
	for i := range later {
		other := &later[i]
		if !t.What.Account() || other.Result != "" || other.Account != item.Account || other.Mark != item.Mark {
			continue
		}
		if did.changed || sentTwice {
			// The removal moved each of the account's cases on by one version. Any other move is still a colleague's.
			other.Version++
		}
		if other.What = views.TheMessage; t.What == views.TheAccount {
			other.Result = "Its account is removed"
		}
	}
	return did.words + more, nil
}
