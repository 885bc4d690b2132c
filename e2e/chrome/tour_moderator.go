package chrome

const sampleCase = "sample-spam/promo"

var moderatorTour = []Stop{
	{Name: "moderation", Path: "/me/moderation"},
	{Name: "case", Path: "/me/moderation", Clicks: []string{sampleCase}},
	{Name: "case-remove-both", Path: "/me/moderation", Clicks: []string{sampleCase, "Remove both"}, Dialog: true},
	{Name: "case-keys", Path: "/me/moderation", Clicks: []string{"Shortcuts"}, Dialog: true},
	{Name: "case-flood", Path: "/me/moderation", Clicks: []string{sampleCase, "Clear a flood"}},
	{Name: "case-appeal", Path: "/me/moderation?state=appeals", Clicks: []string{"initech"}},
	{Name: "removals", Path: "/me/moderation/removals"},
	{Name: "removal-change", Path: "/me/moderation/removals", Clicks: []string{"Change"}, Dialog: true},
	{Name: "decisions", Path: "/me/moderation/decisions"},
	{Name: "reasons", Path: "/me/moderation/reasons"},
	{Name: "removals-own", Path: "/me/removals"},
}
