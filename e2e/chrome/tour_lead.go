package chrome

func inProject(name string, clicks ...string) Stop {
	return Stop{Name: name, Path: "/projects", Clicks: append([]string{"Payments API"}, clicks...)}
}

func asDialog(stop Stop) Stop {
	stop.Dialog = true
	return stop
}

var leadTour = []Stop{
	{Name: "projects", Path: "/projects"},
	inProject("project"),
	inProject("brief", "Brief"),
	inProject("brief-preview", "Brief", "What agents receive"),
	inProject("brief-history", "Brief", "History"),
	inProject("project-board", "Board"),
	inProject("project-ticket", "Retry failed webhooks with backoff"),
	inProject("project-ticket-new", "New ticket"),
	inProject("project-sprints", "Sprints"),
	inProject("project-sprint", "Sprints", "Sprint 2"),
	inProject("project-agents", "All 3"),
	asDialog(inProject("project-pair", "All 3", "Pair an agent")),
}
