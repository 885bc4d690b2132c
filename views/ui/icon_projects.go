package ui

// The icons of the project pages.
const (
	IconTicket Icon = "ticket"
	IconUnmet  Icon = "circle-dashed"
	IconMet    Icon = "circle-check"
)
