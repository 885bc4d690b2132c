package handlers

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// listingFor loads the project for a form that takes a role, Member or Lead, so that nobody fills one in only to be refused.
// A form that has been refused already is shown again whatever the role, since it holds what was typed.
func (r *Request) listingFor(ctx context.Context, role projects.Role) (projects.Listing, error) {
	p, err := r.listing(ctx)
	if err != nil || r.Refusal != nil || p.Role == role || p.Role == projects.Lead {
		return p, err
	}
	return p, api.Errorf(http.StatusForbidden, "This needs a %s of %s, and you are a %s. A lead can change your role.", role, p.Name, p.Role)
}

// tooLate stands in for a form whose object is in no state for it, with the way back to that object.
func (r *Request) tooLate(title, reason string, segments ...string) views.Page {
	return projectSheet(title, ui.Explanation(reason, "Go back", r.inProject(segments...)))
}

// filterProblem is the refusal of a filter that was typed or has gone stale, which a list says in its place. Any other error is "".
func filterProblem(err error) string {
	if api.HasStatus(err, http.StatusBadRequest) || (api.HasStatus(err, http.StatusNotFound) && api.AsError(err).Field != "") {
		return err.Error()
	}
	return ""
}
