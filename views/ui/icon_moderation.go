package ui

// The moderation desk's icons.
const (
	IconQueueFilter Icon = "list-filter"
)
