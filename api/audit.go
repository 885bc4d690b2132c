package api

import "time"

// AuditEntry is one thing that was done under an account. It never holds anyone's words.
type AuditEntry struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	// Who acted: the account or an agent, by the handle that it had then.
	Who string `json:"who"`
	// App is what they acted through: the dashboard, a personal token, an AI tool or a key.
	App    string `json:"app"`
	Action string `json:"action"`
	Object string `json:"object"`
}

// AuditRequest reads a service's audit log, newest first. Every service's cursors are alike, so one pages through them all.
type AuditRequest struct {
	Query string `json:"query,omitempty" jsonschema:"Words that an entry must hold, in any of its parts."`
	App   string `json:"app,omitempty" jsonschema:"Only what was done through this app."`
	Limit int    `json:"limit,omitempty" jsonschema:"Entries on a page, 1 to 200."`
	// Before is an entry's id. Ids sort by age.
	Before string `json:"before,omitempty" jsonschema:"Only entries older than the one with this id."`
}

// AuditLog is a page of entries.
type AuditLog struct {
	Entries []AuditEntry `json:"entries"`
	// Total counts all that match, on any page.
	Total int `json:"total"`
	// Apps is every app in the account's log.
	Apps []string `json:"apps"`
}
