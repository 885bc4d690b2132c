package chrome

var moderatorTour = []Stop{
	{Name: "moderation", Path: "/me/moderation"},
	{Name: "case", Path: "/me/moderation", Clicks: []string{"sample-spam/promo"}},
	{Name: "remove-message", Path: "/me/moderation", Clicks: []string{"sample-spam/promo", "Remove message"}, Dialog: true},
	{Name: "remove-account", Path: "/me/moderation", Clicks: []string{"sample-spam/promo", "Remove account"}, Dialog: true},
}
