package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// BriefHistory lists the versions, and compares two: by default the latest with the one before.
func BriefHistory(ctx context.Context, r *Request) (views.Page, error) {
	project, err := r.loadProject(ctx)
	if err != nil {
		return views.Page{}, err
	}
	to := versionOrDefault(r.Query.Get("to"), project.BriefVersion, project.BriefVersion)
	from := versionOrDefault(r.Query.Get("from"), to-1, project.BriefVersion)

	list, err := projects.Versions.Do(ctx, r.projectClient(), r.paging())
	if err != nil {
		return views.Page{}, err
	}
	after, err := r.loadBriefVersion(ctx, to)
	if err != nil {
		return views.Page{}, err
	}
	before, err := r.loadBriefVersion(ctx, from)
	if err != nil {
		return views.Page{}, err
	}
	data := views.BriefHistoryData{
		Project:  project,
		Versions: list.Versions,
		Pager:    r.projectPager(list.Total, list.More, len(list.Versions), "from", "to"),
		Before:   before,
		After:    after,
	}
	return projectWorkPage(project.Project, "History of the brief", views.BriefHistoryPage(data)), nil
}

// versionOrDefault reads a version's number, and keeps it between 0 and the latest.
func versionOrDefault(typed string, fallback, latest int) int {
	version := fallback
	if typed != "" {
		version = wholeNumber(typed)
	}
	return max(0, min(version, latest))
}
