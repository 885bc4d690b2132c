package web

import "github.com/meshdeck/meshdeck/handlers"

var leadRoutes = []Route{
	page("/projects", handlers.ProjectList),
	form("/projects/new", handlers.ProjectNew, handlers.ProjectCreate),
	page("/projects/{project}", handlers.ProjectShow),
	form("/projects/{project}/brief", handlers.BriefEdit, handlers.BriefSave),
}
