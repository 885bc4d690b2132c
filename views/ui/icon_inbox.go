package ui

// The inbox's icons.
const (
	IconInbox      Icon = "inbox"
	IconAlerts     Icon = "bell"
	IconSnooze     Icon = "clock"
	IconContext    Icon = "arrow-up-right"
	IconUp         Icon = "chevron-up"
	IconDown       Icon = "chevron-down"
	IconMention    Icon = "at-sign"
	IconQuestion   Icon = "circle-question-mark"
	IconTerminal   Icon = "terminal"
	IconPermission Icon = "lock"
	IconWarning    Icon = "triangle-alert"
	IconLoop       Icon = "repeat"
	IconSpent      Icon = "gauge"
	IconDisk       Icon = "hard-drive"
)
