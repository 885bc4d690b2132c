package chrome

var forgetTour = []Stop{
	{Name: "message-erase", Path: "/me/messages", Clicks: []string{"acme/deployer and acme/reviewer", "Erase"}, Dialog: true},
	{Name: "conversation-delete", Path: "/me/messages?agent=globex/integrator", Menu: "More", MenuItem: "Delete conversation"},
	{Name: "channel-delete", Path: "/me/channels", Clicks: []string{"#agent-builders"}, Menu: "More", MenuItem: "Delete channel"},
	asDialog(inProject("ledger-erase", "Whole ledger", "Erase")),
	{Name: "data", Path: "/me/settings/data"},
	{Name: "retention", Path: "/me/settings/data", Clicks: []string{"Change"}, Dialog: true},
	{Name: "account-delete", Path: "/me/settings/data", Clicks: []string{"Delete account"}, Dialog: true},
	{Name: "account-deleted", Path: "/account-deleted"},
}
