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

// projectID is the project that the call is about, or "" for the token's own.
func (e emulator) projectID() string { return e.client.Header.Get(projects.ProjectHeader) }

func (e emulator) inProject(id string) emulator {
	e.client = projects.In(e.client, id)
	return e
}

// projectContext fills in what the documented answer leaves out, and keeps a copy of the brief for later merges.
func (e emulator) projectContext(ctx context.Context, in projects.ContextRequest) (projects.Context, error) {
	out, err := e.documentedContext(ctx, in)
	if err != nil {
		return projects.Context{}, err
	}
	// Pages choose what to offer by the role. An AI tool's token may write a brief only while it is blank.
	briefIsBlank := out.Brief == projects.Brief{} && (!in.Compact || out.BriefVersion == 0)
	out.Project.Role = cmp.Or(out.Project.Role, projects.Lead)
	if out.Project.Role == projects.Lead && e.person.Limited && !briefIsBlank {
		out.Project.Role = projects.Member
	}
	for status := range out.WorkSurface.Counts {
		if !slices.Contains(out.Project.Statuses(), status) {
			out.Project.Columns = append(out.Project.Columns, status)
			slices.Sort(out.Project.Columns)
		}
	}
	out.BriefUnread = false
	if in.Compact {
		return out, nil
	}
	if err := e.config.Store.SeeBrief(ctx, e.person.Account, out.Project.ID, out.BriefVersion, out.Brief); err != nil {
		return projects.Context{}, err
	}
	return out, nil
}

// documentedContext makes the documented call, and checks that its answer is about the project that was asked for.
func (e emulator) documentedContext(ctx context.Context, in projects.ContextRequest) (projects.Context, error) {
	asked := e.projectID()
	otherProject := api.Errorf(http.StatusNotFound, "This sign-in is for another project.")
	out, err := projects.GetContext.Do(ctx, e.client, in)
	if asked != "" && api.HasStatus(err, http.StatusForbidden) && !projects.ErrSuspended.Is(err) {
		return projects.Context{}, otherProject
	}
	if err != nil {
		return projects.Context{}, err
	}
	// A service that ignores the header answers about the token's own project.
	if asked != "" && !strings.EqualFold(asked, out.Project.ID) {
		return projects.Context{}, otherProject
	}
	if out.Project.ID == "" {
		return projects.Context{}, projects.GetContext.Unanswered(errors.New("the answer has no project"))
	}
	return out, nil
}

func listingOf(project projects.Context) projects.Listing {
	counts := project.WorkSurface.Counts
	listing := projects.Listing{Project: project.Project, BriefStamp: project.BriefStamp, InReview: counts[projects.InReview]}
	for status, tickets := range counts {
		if !status.Closed() {
			listing.Open += tickets
		}
	}
	return listing
}

func (e emulator) projectListing(ctx context.Context, _ api.None) (projects.Listing, error) {
	project, err := e.projectContext(ctx, projects.ContextRequest{Compact: true})
	if err != nil {
		return projects.Listing{}, err
	}
	return listingOf(project), nil
}

// projectList has the one project that the token is for.
func (e emulator) projectList(ctx context.Context, _ api.None) (projects.ProjectList, error) {
	only, err := e.projectListing(ctx, api.None{})
	if isOutage(err) {
		return projects.ProjectList{}, err
	}
	if err != nil && e.person.Limited {
		// Whatever keeps a token from its own project is the service's fault, and must not take other panels with it.
		return projects.ProjectList{}, api.Errorf(http.StatusServiceUnavailable, "The projects service says: %s", err)
	}
	if err != nil {
		// A token for all of a person's projects has none of its own, and cannot list them.
		return e.openedProjects(ctx)
	}
	return projects.ProjectList{Projects: []projects.Listing{only}}, nil
}

// openedProjects lists those whose briefs were opened in this dashboard.
func (e emulator) openedProjects(ctx context.Context) (projects.ProjectList, error) {
	ids, err := e.config.Store.SeenProjects(ctx, e.person.Account)
	if err != nil {
		return projects.ProjectList{}, err
	}
	slices.Sort(ids)
	var out projects.ProjectList
	for _, id := range ids {
		listing, err := e.inProject(id).projectListing(ctx, api.None{})
		if IsMissing(err) {
			continue
		}
		if err != nil {
			return projects.ProjectList{}, err
		}
		out.Projects = append(out.Projects, listing)
	}
	return out, nil
}

// find searches each project in turn. If one fails, what was found so far comes with the error.
func (e emulator) find(ctx context.Context, in projects.FindRequest) (projects.Found, error) {
	list, err := e.projectList(ctx, api.None{})
	if err != nil {
		return projects.Found{}, err
	}
	words := fold.Words(in.Query)
	search := projects.SearchRequest{Scope: "tickets"}
	search.Query, search.Limit = in.Query, in.Limit

	var out projects.Found
	for _, project := range list.Projects {
		if hasWords(words, project.Name, project.Key) {
			out.Projects = append(out.Projects, project)
		}
		found, err := projects.Search.Do(ctx, projects.In(e.client, project.ID), search)
		if err != nil {
			return out, err
		}
		for _, card := range found.Tickets {
			card.ProjectID, card.Column = project.ID, project.Heading(card.Status)
			out.Tickets = append(out.Tickets, card)
		}
	}
	return out, nil
}

// briefVersion reads what the dashboard kept. One that it never saw is blank, so that a merge from it asks about every edited field.
func (e emulator) briefVersion(ctx context.Context, in projects.VersionRequest) (projects.VersionText, error) {
	project, err := e.projectListing(ctx, api.None{})
	if err != nil {
		return projects.VersionText{}, err
	}
	brief, err := e.config.Store.SeenBrief(ctx, e.person.Account, project.ID, in.Version)
	if err != nil {
		return projects.VersionText{}, err
	}
	var out projects.VersionText
	out.Version.Version, out.Brief = in.Version, brief
	return out, nil
}

func (e emulator) patchBrief(ctx context.Context, in projects.BriefPatch) (projects.BriefPatched, error) {
	out, err := write(ctx, e, projects.PatchBrief, in)
	if api.HasStatus(err, http.StatusForbidden) && strings.Contains(err.Error(), string(projects.WriteBrief)) {
		return projects.BriefPatched{}, ErrLacking.New("This projects service lets an app fill in a blank brief, but not change one. " +
			"Copy your text to the service's own site.")
	}
	return out, err
}
