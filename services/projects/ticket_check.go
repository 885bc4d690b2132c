package projects

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

const (
	maxTitle          = 100
	maxExpectedFiles  = 100
	maxCriteria       = 50
	maxTags           = 20
	maxTag            = 40
	maxPoints         = 100
	minDoneDefinition = 20
	minVerification   = 10
)

// fieldWords turns the names of a ticket's fields into words, in a sentence that stands beside the field.
var fieldWords = strings.NewReplacer(
	"The riskClass ", "The risk class ",
	"The doneDefinition ", "The definition of done ",
	"The verificationCommand ", "The verification command ",
)

// checkContent tidies a ticket, and names every field at fault at once so that one retry can mend them all.
func checkContent(c *wire.Content, leastCriteria int) error {
	details := wire.Details{Faults: map[string]string{}}
	var sentences []string
	bad := func(err error) bool {
		if err == nil {
			return false
		}
		field, sentence := api.AsError(err).Field, fieldWords.Replace(err.Error())
		details.Missing, details.Faults[field], sentences = append(details.Missing, field), sentence, append(sentences, sentence)
		return true
	}
	suggested := &details.Suggested
	bad(check.RequiredLine("title", &c.Title, maxTitle))
	if bad(required("type", &c.Type, wire.TicketTypes)) {
		suggested.Type = wire.TicketTypes[0]
	}
	bad(requiredText("description", &c.Description))
	if bad(required("riskClass", &c.RiskClass, wire.RiskClasses)) {
		suggested.RiskClass = wire.RiskClasses[0]
	}
	if bad(checkFiles("expectedFiles", &c.ExpectedFiles, 1, maxExpectedFiles)) {
		suggested.ExpectedFiles = []string{"path/from/the/root"}
	}
	if bad(checkCriteria("acceptanceCriteria", &c.AcceptanceCriteria, leastCriteria)) {
		suggested.AcceptanceCriteria = []wire.Criterion{{Title: "What must be true afterwards", Evidence: wire.EvidenceKinds[0]}}
	}
	if bad(cmp.Or(check.Line("doneDefinition", &c.DoneDefinition, maxLine), atLeast("doneDefinition", "The definition of done", c.DoneDefinition, minDoneDefinition))) {
		suggested.DoneDefinition = "Every criterion holds, and the verification command passes."
	}
	// Spaces inside a command may matter.
	if bad(cmp.Or(check.Paragraphs("verificationCommand", &c.VerificationCommand, maxLine), atLeast("verificationCommand", "The verification command", c.VerificationCommand, minVerification))) {
		suggested.VerificationCommand = "npm run test"
	}
	bad(checkTags(&c.Tags))
	bad(check.OneOf("priority", &c.Priority, wire.Priorities...))
	bad(between("points", "Points", c.Points, 0, maxPoints))
	if sentences == nil {
		return nil
	}
	if len(sentences) == 1 {
		details.Field, details.Faults = details.Missing[0], nil
	}
	return api.Invalid(details.Field, "%s", strings.Join(sentences, " ")).With(details)
}

func atLeast(field, what, value string, least int) error {
	if n := utf8.RuneCountInString(value); n < least {
		return api.Invalid(field, "%s needs at least %d characters, and this has %d.", what, least, n)
	}
	return nil
}

func checkCriteria(field string, criteria *[]wire.Criterion, least int) error {
	if n := len(*criteria); n < least || n > maxCriteria {
		return api.Invalid(field, "A ticket has from 1 to %d acceptance criteria. This has %d.", maxCriteria, n)
	}
	*criteria = append([]wire.Criterion{}, *criteria...)
	for i := range *criteria {
		c := &(*criteria)[i]
		err := cmp.Or(check.RequiredLine("title", &c.Title, maxLine), check.Paragraphs("description", &c.Description, maxText), required("evidence", &c.Evidence, wire.EvidenceKinds))
		if err != nil {
			return api.Invalid(field, "Criterion %d: %v", i+1, err)
		}
	}
	return nil
}

func checkTags(tags *[]string) error {
	kept := []string{}
	for _, tag := range *tags {
		if err := check.Line("tag", &tag, maxTag); err != nil {
			return api.AsError(err).At("tags")
		}
		if tag != "" && !slices.Contains(kept, tag) {
			kept = append(kept, tag)
		}
		if len(kept) > maxTags {
			return api.Invalid("tags", "A ticket takes %d tags at most.", maxTags)
		}
	}
	*tags = kept
	return nil
}
