package testkit

import "maps"

// Ticket is a valid new ticket, with any fields replaced.
func Ticket(changes ...J) J {
	ticket := J{
		"title":         "Add retry",
		"type":          "feature",
		"description":   "Deliveries fail silently.",
		"riskClass":     "local",
		"expectedFiles": []string{"send.go"},
		"acceptanceCriteria": []J{
			{"title": "It retries", "evidence": "ledger"},
		}, "doneDefinition": "The sender retries, and has tests.", "verificationCommand": "go test ./...",
	}
	for _, change := range changes {
		maps.Copy(ticket, change)
	}
	return ticket
}

// Pair connects an agent to the caller's project, and returns a caller that holds its key.
func (c Caller) Pair(name, role string) Caller {
	c.T.Helper()
	code := c.OK("POST /api/mesh/pair", J{"name": name, "role": role}).Get("data.code").Str
	created := c.With("").OK("POST /api/mesh/pair/connect", J{"code": code}).Get("data")
	return Caller{T: c.T, Origin: c.Origin, Token: created.Get("token").Str, ID: created.Get("agent.id").Str}
}

// Admit brings an account into the caller's project, and returns its caller there.
func (c Caller) Admit(other Caller, role string) Caller {
	c.T.Helper()
	code := c.OK("POST /api/mesh/invitation", J{"role": role}).Get("data.code").Str
	return other.In(other.OK("POST /api/mesh/invitation/accept", J{"code": code}).Get("data.projectId").Str)
}

// HandIn does a ticket from beginning to handoff, as the caller's agent.
func (c Caller) HandIn(ticket string) {
	c.T.Helper()
	session := c.OK("POST /api/mesh/begin", J{
		"ticketId":            ticket,
		"files":               []string{ticket},
		"acknowledgeCriteria": true,
	}).Get("data.sessionId").Str
	c.OK("POST /api/mesh/ledger", J{"type": "TESTED", "content": "All passed.", "sessionId": session})
	c.OK("POST /api/mesh/handoff", J{"moduleName": "retry", "summary": "It retries now.", "sessionId": session})
}
