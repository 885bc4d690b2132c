package projects

import (
	"github.com/meshdeck/meshdeck/internal/plumbing/inbox"
)

// InboxStatements describes the items that come from projects.
var InboxStatements = inbox.Statements{}
