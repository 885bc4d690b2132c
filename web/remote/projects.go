package remote

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

var projectAnswers = []entry{
	by(projects.List, view.projects),
	by(projects.Show, view.listing),
	by(projects.Find, view.find),
	by(projects.GetContext, view.context),
	by(projects.GetVersion, view.briefVersion),
	by(projects.PatchBrief, view.patchBrief),
	by(projects.GetOverview, view.overview),
	by(projects.GetColumns, view.columns),
	by(projects.GetBoard, view.board),
	by(projects.GetTicket, view.ticket),
	by(projects.UpdateTicket, view.updateTicket),
	by(projects.CreateTicket, view.createTicket),
	by(projects.Sprints, view.sprints),
	by(projects.AssignSprint, view.assignSprint),
	by(projects.CreateSprint, view.createSprint),
}

func (v view) projectID() string { return v.client.Header.Get(projects.ProjectHeader) }

func (v view) in(project string) view {
	v.client = projects.In(v.client, project)
	return v
}

// context fills in the role, by which pages choose what to offer: an AI tool's token may write a brief only while it is blank.
func (v view) context(ctx context.Context, in projects.ContextRequest) (projects.Context, error) {
	c, err := projects.GetContext.Do(ctx, v.client, in)
	switch picked := v.projectID(); {
	case picked != "" && (api.HasStatus(err, http.StatusForbidden) && !projects.ErrSuspended.Is(err) || err == nil && !strings.EqualFold(picked, c.Project.ID)):
		// A service that ignores the header answers about the token's own project, which must not pass for the one asked about.
		return projects.Context{}, api.Errorf(http.StatusNotFound, "This sign-in is for another project.")
	case err != nil:
		return c, err
	case c.Project.ID == "":
		return c, projects.GetContext.Unanswered(errors.New("the answer has no project"))
	}
	blank := c.Brief == projects.Brief{} && (!in.Compact || c.BriefVersion == 0)
	if c.Project.Role = cmp.Or(c.Project.Role, projects.Lead); c.Project.Role == projects.Lead && v.person.Limited && !blank {
		c.Project.Role = projects.Member
	}
	for status := range c.WorkSurface.Counts {
		if !slices.Contains(c.Project.Statuses(), status) {
			c.Project.Columns = append(c.Project.Columns, status)
			slices.Sort(c.Project.Columns)
		}
	}
	if c.BriefUnread = false; !in.Compact {
		err = v.config.Store.SeeBrief(ctx, v.person.Account, c.Project.ID, c.BriefVersion, c.Brief)
	}
	return c, err
}

func listingOf(c projects.Context) projects.Listing {
	l := projects.Listing{Project: c.Project, BriefStamp: c.BriefStamp, InReview: c.WorkSurface.Counts[projects.InReview]}
	for status, n := range c.WorkSurface.Counts {
		if !status.Closed() {
			l.Open += n
		}
	}
	return l
}

func (v view) listing(ctx context.Context, _ api.None) (projects.Listing, error) {
	c, err := v.context(ctx, projects.ContextRequest{Compact: true})
	return listingOf(c), err
}

// isTrouble reports whether a call failed for a reason that says nothing of what was asked.
func isTrouble(err error) bool {
	return err != nil && (api.AsError(err).Status >= http.StatusTooManyRequests || api.HasStatus(err, http.StatusUnauthorized))
}

// projects is the one that the token is for. A token for all of a person's cannot list them, so it has those whose briefs were opened.
func (v view) projects(ctx context.Context, _ api.None) (out projects.ProjectList, err error) {
	only, err := v.listing(ctx, api.None{})
	switch {
	case err == nil:
		return projects.ProjectList{Projects: []projects.Listing{only}}, nil
	case isTrouble(err):
		return out, err
	case v.person.Limited:
		// Whatever keeps a token from its own project is the service's trouble, and must not take other panels with it.
		return out, api.Errorf(http.StatusServiceUnavailable, "The projects service says: %s", err)
	}
	ids, err := v.config.Store.SeenProjects(ctx, v.person.Account)
	slices.Sort(ids)
	for _, id := range ids {
		if one, err := v.in(id).listing(ctx, api.None{}); err == nil {
			out.Projects = append(out.Projects, one)
		} else if !IsMissing(err) {
			return out, err
		}
	}
	return out, err
}

func (v view) find(ctx context.Context, in projects.FindRequest) (out projects.Found, err error) {
	list, err := v.projects(ctx, api.None{})
	for _, p := range list.Projects {
		if holds(fold.Words(in.Query), p.Name, p.Key) {
			out.Projects = append(out.Projects, p)
		}
		search := projects.SearchRequest{Scope: "tickets"}
		search.Query, search.Limit = in.Query, in.Limit
		found, err := projects.Search.Do(ctx, v.in(p.ID).client, search)
		for i, card := range found.Tickets {
			found.Tickets[i].Column = p.Heading(card.Status)
		}
		if out.Tickets = append(out.Tickets, placed(found.Tickets, p.ID)...); err != nil {
			return out, err
		}
	}
	return out, err
}

// briefVersion reads what the dashboard kept. One that it never saw is blank, so that a merge from it asks about every edited field.
func (v view) briefVersion(ctx context.Context, in projects.VersionRequest) (out projects.VersionText, err error) {
	p, err := v.listing(ctx, api.None{})
	if out.Version.Version = in.Version; err == nil {
		out.Brief, err = v.config.Store.SeenBrief(ctx, v.person.Account, p.ID, in.Version)
	}
	return out, err
}

func (v view) patchBrief(ctx context.Context, in projects.BriefPatch) (projects.BriefPatched, error) {
	out, err := write(ctx, v, projects.PatchBrief, in)
	if api.HasStatus(err, http.StatusForbidden) && strings.Contains(err.Error(), string(projects.WriteBrief)) {
		err = ErrLacking.New("This projects service lets an app fill in a blank brief, but not change one. Copy your text to the service's own site.")
	}
	return out, err
}

// sumProjects sums up what pages show.
func (v view) sumProjects(ctx context.Context) (uint64, error) {
	list, err := v.projects(ctx, api.None{})
	sum := sumOf(list)
	for _, p := range list.Projects {
		board, boardErr := projects.GetBoard.Do(ctx, v.in(p.ID).client, projects.BoardRequest{Paging: api.Paging{Limit: boardPage}})
		sprints, sprintsErr := projects.Sprints.Do(ctx, v.in(p.ID).client, api.None{})
		if err := cmp.Or(boardErr, sprintsErr); err != nil {
			return 0, err
		}
		sum += sumOf(board) + sumOf(sprints)
	}
	return sum, err
}
