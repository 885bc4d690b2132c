package handlers

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
)

const (
	// maxBulk is how many cases one act takes, which is more than a page shows.
	maxBulk = 200
	// bulkStep is how many are done between two looks at the progress, when a script asks for the next by itself.
	bulkStep = 10
)

var errTooManyCases = api.Invalid("", "One act takes %d cases at most.", maxBulk)

// BulkAsk says what an act would do to the selected cases.
func BulkAsk(what views.What) Page {
	return func(ctx context.Context, r *Request) (views.Page, error) {
		picks := slices.Compact(slices.Clone(r.Query["pick"]))
		if len(picks) > maxBulk {
			return views.Page{}, errTooManyCases
		}
		cases, err := r.pickedCases(ctx, picks)
		if err != nil {
			return views.Page{}, err
		}
		d, counted := views.BulkData{What: what}, map[[2]string]bool{}
		for _, pick := range picks {
			seen := views.ParseSeen(pick)
			c, found := cases[seen.Case]
			if !found {
				continue
			}
			item := views.BulkItem{Seen: seen, What: what, Sender: c.Sender, Account: c.Account, Mark: c.Mark, At: c.OpenedAt}
			if key := [2]string{c.Channel, c.Account}; c.Appeals != "" {
				item.Result, item.Failed = "An appeal needs an answer of its own", true
			} else if !counted[key] {
				// What a removal would do is the same for all of an account's cases in a channel.
				if c, err = r.findCase(ctx, c.ID); err != nil {
					return views.Page{}, err
				}
				if counted[key] = true; c.Detail.Removable {
					d.Accounts, d.Members, d.OpenCases = d.Accounts+1, d.Members+c.Detail.Members, d.OpenCases+c.Detail.OpenCases
				}
			}
			d.Items = append(d.Items, item)
		}
		d.Reasons, err = r.savedReasons(ctx)
		f := r.form(nil)
		f.Action = views.WithQuery(r.Path, r.only("pick"))
		return moderationSheet(d.Title(), views.BulkForm(f, d)), err
	}
}

func (r *Request) pickedCases(ctx context.Context, picks []string) (map[string]messaging.Case, error) {
	in, cases := messaging.CasesRequest{Paging: api.Paging{Limit: maxBulk}}, map[string]messaging.Case{}
	for _, pick := range picks {
		in.IDs = append(in.IDs, views.ParseSeen(pick).Case)
	}
	list, err := messaging.Cases.Do(ctx, r.Messaging, in)
	for _, c := range list.Cases {
		cases[c.ID] = c
	}
	return cases, err
}

// BulkRun acts on the cases that have no result yet, and shows every result. The form carries the run's whole state,
// so any replica takes the next step, and a step that is sent twice finds its cases stale.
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
		allowance := maxBulk
		if r.Posted.Get("stepwise") != "" {
			allowance = bulkStep
		}
		for i := 0; i < len(d.Items) && allowance > 0 && !d.Halted; i++ {
			item := &d.Items[i]
			if item.Result != "" {
				continue
			}
			allowance--
			if item.Result, err = r.bulkAct(ctx, item, d.Items[i+1:], terms); errors.Is(err, store.ErrSignedOut) {
				return Outcome{}, err
			} else if err != nil {
				refusal := api.AsError(err)
				item.Result, item.Failed = refusal.Message, true
				// A service in trouble would only fail the rest as well, and slowly.
				if d.Halted = refusal.Status >= http.StatusTooManyRequests; refusal.Status == http.StatusGatewayTimeout {
					item.Result += " This may or may not have been done."
				}
			}
		}
		if done, _, left := d.Tally(); done > 0 && left == 0 {
			d.Remark = r.saveReason(ctx, terms)
		}
		f := r.form(r.Posted)
		f.Action = views.WithQuery(r.Path, r.only("pick"))
		return Outcome{Show: new(moderationSheet(d.Progress(), views.BulkProgress(f, d)))}, nil
	}
}

// bulkAct does one item's act. Removing its account bears on the later items of that account.
func (r *Request) bulkAct(ctx context.Context, item *views.BulkItem, later []views.BulkItem, terms removalTerms) (string, error) {
	if item.What == views.BulkDismiss {
		_, err := messaging.CaseUpdate.Do(ctx, r.Messaging, messaging.CaseUpdateRequest{Seen: item.Seen, State: messaging.CaseDismissed})
		return "Dismissed", err
	}
	c, err := r.findCase(ctx, item.Case)
	switch {
	case err != nil:
		return "", err
	case c.Detail.Message == nil:
		return "", api.Invalid("", "An appeal needs an answer of its own")
	}
	t := views.RemovalData{Dossier: c.Detail.Dossier, What: item.What}
	if t.What.Account() && c.Version == item.Version && terms.shortens(t.Dossier) {
		if t.What == views.TheAccount {
			return "", api.Invalid("", "%s is out for longer already, and stays so", t.Account)
		}
		t.What = views.TheMessage
		done, err := r.remove(ctx, t, terms, item.Seen)
		return done + ", and " + t.Account + " stays out for longer", err
	}
	done, err := r.remove(ctx, t, terms, item.Seen)
	for i := range later {
		if other := &later[i]; err == nil && t.What.Account() && other.Result == "" && other.Account == item.Account && other.Mark == item.Mark {
			// The removal moved each of the account's cases on by one version. Any other move is still a colleague's.
			other.Version++
			if other.What = views.TheMessage; t.What == views.TheAccount {
				other.Result = "Its account is removed"
			}
		}
	}
	return done, err
}
