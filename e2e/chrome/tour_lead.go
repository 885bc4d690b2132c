package chrome

var leadTour = []Stop{
	{Name: "projects", Path: "/projects"},
	{Name: "project", Path: "/projects", Clicks: []string{"Payments API"}},
	{Name: "brief", Path: "/projects", Clicks: []string{"Payments API", "Edit brief"}},
}
