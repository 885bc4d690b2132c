package projects

import "github.com/meshdeck/meshdeck/api"

// The most characters that a text may have.
const (
	// MaxText bounds a description, an entry, a summary, a comment and a note, and MaxLine any shorter text.
	MaxText       = 2000
	MaxLine       = 500
	MaxURL        = 2000
	MaxRoot       = 2000
	MaxName       = 100
	MaxTitle      = 100
	MaxSprintName = 200
	MaxStatus     = 30
	MaxReplayKey  = 120
	MaxQuery      = 200
	// MaxID is more than any id or key has.
	MaxID = 100
)

// The fewest characters of a ticket's definition of done and verification command.
const (
	MinDoneDefinition = 20
	MinVerification   = 10
)

// The most that a list or a number may be.
const (
	MaxExpectedFiles = 100
	MaxCriteria      = 50
	MaxAddedCriteria = 20
	MaxTags          = 20
	MaxPoints        = 100
	MaxBatch         = 25
	MaxCapacity      = 9999
	MaxClaimsAtOnce  = 20
	MaxArtifacts     = 10
	MaxToolResults   = 100
	MaxChangedFiles  = 500
)

// The words that an artifact's type and an alert's severity take.
var (
	ArtifactTypes = []string{"pull_request", "branch", "commit", "deploy"}
	Severities    = []string{Info, Warning, Critical}
)

var (
	idLimit   = api.Limit{Max: MaxID}
	lineLimit = api.Limit{Max: MaxLine}
	textLimit = api.Limit{Max: MaxText}
	urlLimit  = api.Limit{Max: MaxURL, Format: "uri"}
	// A status has no list of values, since leads add columns.
	statusLimit = api.Limit{Max: MaxStatus}
)

// Limits is for schemas.
func (Once) Limits() api.Limits { return api.Limits{"idempotencyKey": {Max: MaxReplayKey}} }

// Limits is for schemas.
func (ContextRequest) Limits() api.Limits { return api.Limits{"sessionId": idLimit} }

// Limits is for schemas.
func (Filter) Limits() api.Limits {
	return api.Limits{
		"sprintId": idLimit, "status": statusLimit, "type": api.OneOf(TicketTypes...), "priority": api.OneOf(Priorities...),
		"q": {Max: MaxQuery}, "readiness": api.OneOf(Readinesses...),
	}
}

// Limits is for schemas.
func (BriefPatch) Limits() api.Limits {
	limits := api.Limits{}
	for _, field := range BriefFields {
		limits[field] = api.Limit{Max: MaxBriefField}
	}
	return limits
}

// Limits is for schemas.
func (Criterion) Limits() api.Limits {
	return api.Limits{"title": lineLimit, "description": textLimit, "evidence": api.OneOf(EvidenceKinds...)}
}

// Limits is for schemas.
func (Content) Limits() api.Limits {
	return api.Limits{
		"title": {Max: MaxTitle}, "type": api.OneOf(TicketTypes...), "description": textLimit, "riskClass": api.OneOf(RiskClasses...),
		"expectedFiles": {Min: 1, Max: MaxExpectedFiles}, "acceptanceCriteria": {Max: MaxCriteria},
		"doneDefinition": {Min: MinDoneDefinition, Max: MaxLine}, "verificationCommand": {Min: MinVerification, Max: MaxLine},
		"tags": {Max: MaxTags}, "priority": api.OneOf(Priorities...), "points": {Max: MaxPoints},
	}
}

// Limits is for schemas.
func (NewTicket) Limits() api.Limits {
	return api.Limits{"sprintId": idLimit, "waitsFor": {Max: MaxWaits}}
}

// Limits is for schemas. A draft may lack all but its title, or have less of it.
func (CreateTicketRequest) Limits() api.Limits {
	limits := Content{}.Limits()
	for _, name := range []string{
		"type", "description", "riskClass", "expectedFiles", "acceptanceCriteria", "doneDefinition", "verificationCommand",
	} {
		limit := limits[name]
		limit.Min, limit.Unless = 0, "draft"
		limits[name] = limit
	}
	return limits
}

// Limits is for schemas. A stored ticket may be a draft, or have an imported description of any length.
func (Ticket) Limits() api.Limits {
	return api.Limits{
		"type": api.OneOf(append([]string{""}, TicketTypes...)...), "riskClass": api.OneOf(append([]string{""}, RiskClasses...)...),
		"description": {}, "expectedFiles": {Max: MaxExpectedFiles}, "doneDefinition": lineLimit, "verificationCommand": lineLimit,
	}
}

// Limits is for schemas.
func (TicketRequest) Limits() api.Limits { return api.Limits{"key": idLimit, "id": idLimit} }

// Limits is for schemas.
func (BatchRequest) Limits() api.Limits { return api.Limits{"tickets": {Min: 1, Max: MaxBatch}} }

// Limits is for schemas.
func (TicketUpdate) Limits() api.Limits {
	return api.Limits{
		"ticketId": idLimit, "status": statusLimit, "expectedStatus": statusLimit, "handoffId": idLimit, "sessionId": idLimit,
		"priority": api.OneOf(Priorities...),
	}
}

// Limits is for schemas.
func (ReviewHandoff) Limits() api.Limits {
	return api.Limits{"summary": textLimit, "changedFiles": {Max: MaxChangedFiles}, "branch": lineLimit, "prUrl": urlLimit}
}

// Limits is for schemas.
func (AcknowledgeRequest) Limits() api.Limits {
	return api.Limits{"ticketId": idLimit, "additionalCriteria": {Max: MaxAddedCriteria}, "sessionId": idLimit}
}

// Limits is for schemas.
func (AddedCriterion) Limits() api.Limits {
	return api.Limits{"title": lineLimit, "description": textLimit}
}

// Limits is for schemas.
func (ReviewRequest) Limits() api.Limits {
	return api.Limits{"decision": api.OneOf(Approve, SendBack), "note": textLimit}
}

// Limits is for schemas.
func (Plan) Limits() api.Limits {
	return api.Limits{"name": {Max: MaxSprintName}, "goal": textLimit, "capacityPoints": {Max: MaxCapacity}}
}

// Limits is for schemas.
func (AssignRequest) Limits() api.Limits {
	return api.Limits{"ticketId": idLimit, "sprintId": idLimit, "onlyFrom": idLimit}
}

// Limits is for schemas.
func (BeginRequest) Limits() api.Limits {
	return api.Limits{"ticketId": idLimit, "files": {Min: 1, Max: MaxClaimsAtOnce}, "sessionId": idLimit, "root": {Max: MaxRoot}}
}

// Limits is for schemas.
func (Payload) Limits() api.Limits {
	return api.Limits{"rationale": textLimit, "severity": api.OneOf(Severities...)}
}

// Limits is for schemas.
func (EntryText) Limits() api.Limits {
	return api.Limits{
		"type": api.OneOf(EntryTypes...), "content": textLimit, "sessionId": idLimit, "ticketId": idLimit, "fileRef": lineLimit,
		"result": api.OneOf(Passed, Failed),
	}
}

// Limits is for schemas.
func (Artifact) Limits() api.Limits {
	return api.Limits{"type": api.OneOf(ArtifactTypes...), "url": urlLimit, "ref": lineLimit, "title": lineLimit}
}

// Limits is for schemas.
func (Report) Limits() api.Limits {
	return api.Limits{
		"moduleName": {Max: MaxName}, "summary": textLimit, "testResults": lineLimit, "diffStat": lineLimit,
		"artifacts": {Max: MaxArtifacts},
	}
}

// Limits is for schemas.
func (HandoffRequest) Limits() api.Limits {
	return api.Limits{"sessionId": idLimit, "ticketId": idLimit, "toolResults": {Max: MaxToolResults}}
}
