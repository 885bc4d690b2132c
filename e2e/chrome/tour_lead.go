package chrome

func inProject(name string, clicks ...string) Stop {
	return Stop{Name: name, Path: "/projects", Clicks: append([]string{"Payments API"}, clicks...)}
}

func asDialog(stop Stop) Stop {
	stop.Dialog = true
	return stop
}

func withSelection(name, button string) Stop {
	stop := asDialog(inProject(name, "Board of the project", button))
	stop.Ticks = []string{"Select PAY-11", "Select PAY-4"}
	return stop
}

var leadTour = []Stop{
	{Name: "projects", Path: "/projects"},
	inProject("project"),
	inProject("project-board", "Board of the project"),
	inProject("project-ticket", "Mask card numbers in error reports"),
	inProject("project-ticket-new", "New ticket"),
	asDialog(inProject("project-draft-new", "Board of the project", "New draft")),
	inProject("project-draft", "Board of the project", "Pay button is off on iOS"),
	inProject("project-draft-edit", "Board of the project", "Pay button is off on iOS", "Complete it"),
	inProject("project-draft-completed", "Board of the project", "Receipts show the wrong currency"),
	inProject("project-ticket-waiting", "Board of the project", "Sign webhook payloads"),
	asDialog(inProject("project-ticket-wait", "Board of the project", "Sign webhook payloads", "Wait for…")),
	inProject("project-column", "Board of the project", "Backlog "),
	withSelection("project-many-move", "Move the selected tickets"),
	withSelection("project-many-plan", "Plan the selected tickets"),
	withSelection("project-many-cancel", "Cancel tickets"),
	asDialog(inProject("project-sprint-delete", "Sprints of the project", "Sprint 2", "Delete Sprint 2")),
	asDialog(inProject("project-archive", "Settings of the project", "Archive project")),
	asDialog(inProject("project-delete", "Settings of the project", "Delete project")),
	inProject("project-sprints", "Sprints of the project"),
	inProject("project-sprint", "Sprints of the project", "Sprint 2"),
	inProject("project-agents", "Agents of the project"),
	inProject("project-settings", "Settings of the project"),
	inProject("project-ledger", "Whole ledger"),
	asDialog(inProject("project-invite", "Settings of the project", "Invite someone")),
	asDialog(inProject("teammate-message", "Message globex")),
	{Name: "agent-share", Path: "/me/agents", Clicks: []string{"acme/reviewer", "Change sharing"}, Dialog: true},
	{Name: "agents-shared", Path: "/me/agents/shared"},
	{Name: "agent-shared", Path: "/me/agents/shared", Clicks: []string{"globex/integrator"}},
	{
		Name: "conversation-shared", Path: "/me/agents/shared",
		Clicks: []string{"globex/integrator", "globex/integrator and initech/reports"},
	},
	asDialog(inProject("project-pair", "Agents of the project", "Pair an agent")),
}
