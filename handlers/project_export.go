package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// TicketExport is the project's tickets as CSV.
func TicketExport(ctx context.Context, r *Request) (File, error) {
	return projectFile(ctx, r, projects.ExportTickets, "-tickets", ".csv")
}

// ProjectExport is the whole project as JSON.
func ProjectExport(ctx context.Context, r *Request) (File, error) {
	return projectFile(ctx, r, projects.ExportProject, "", ".json")
}

// projectFile passes on a file that the service streams.
func projectFile[Out any](ctx context.Context, r *Request, call api.Call[api.None, Out], suffix, extension string) (File, error) {
	project, err := r.loadProject(ctx)
	if err != nil {
		return File{}, err
	}
	body, err := call.Open(ctx, r.projectClient(), api.None{})
	if err != nil {
		return File{}, err
	}
	return relayedFile(r.exportName(project.Key+suffix)+extension, body), nil
}
