package projects

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
)

// Fields is the text of what a TicketEdit changes.
func (t Ticket) Fields() api.Fields {
	var sprintID string
	if t.SprintID != nil {
		sprintID = *t.SprintID
	}
	return api.Fields{
		"title":               t.Title,
		"type":                t.Type,
		"description":         t.Description,
		"riskClass":           t.RiskClass,
		"expectedFiles":       strings.Join(t.ExpectedFiles, "\n"),
		"acceptanceCriteria":  CriteriaText(t.AcceptanceCriteria),
		"doneDefinition":      t.DoneDefinition,
		"verificationCommand": t.VerificationCommand,
		"tags":                strings.Join(t.Tags, ", "),
		"priority":            t.Priority,
		"points":              strconv.Itoa(t.Points),
		"sprintId":            sprintID,
	}
}

// CriteriaText writes criteria out, to be compared and to be read.
func CriteriaText(criteria []Criterion) string {
	var lines []string
	for i, criterion := range criteria {
		evidence := strings.ToLower(EvidenceName(criterion.Evidence))
		line := fmt.Sprintf("%d. %s (%s)\n%s", i+1, criterion.Title, evidence, criterion.Description)
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "\n")
}

var evidenceNames = map[string]string{
	"ledger": "A ledger entry", "pr": "A pull request", "screenshot": "A screenshot", "log": "A test log", "none": "No evidence",
}

// EvidenceName is one of EvidenceKinds in words.
func EvidenceName(kind string) string { return cmp.Or(evidenceNames[kind], kind) }
