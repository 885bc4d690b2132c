package projects

import (
	"cmp"
	"math"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/services/projects/ticketfile"
)

// readWords reads the title and the description. A row with only a description takes its title from that.
func (r rowReader) readWords() bool {
	title := r.one(wire.FieldTitle)
	r.row.Description = r.joined(wire.FieldDescription, "\n\n").Text
	firstLine, _, _ := strings.Cut(r.row.Description, "\n")
	typed := cmp.Or(title.Text, firstLine)
	if typed == "" {
		r.problem("Row %d has no title. Give it one, or delete the row.", r.cells.Number)
		return false
	}
	var whole bool
	if r.row.Title, whole = ticketfile.Shorten(typed, wire.MaxTitle); !whole && title.Text != "" {
		r.keep(title, "its title is shortened to 100 characters, and is kept whole under the description.")
	}
	r.row.origin.Title, r.row.origin.Description = hashWords(typed), hashWords(r.row.Description)
	return true
}

func (r rowReader) readSource() {
	row := r.row
	row.key = r.fitting(wire.FieldKey, func(key *string) error { return check.Line("key", key, wire.MaxID) })
	row.sourceKey = r.fitting(wire.FieldSourceKey, func(key *string) error { return check.Line("key", key, wire.MaxID) })
	row.sourceURL = r.fitting(wire.FieldLink, func(link *string) error { return checkURL("link", link) })
	if r.file.Format == wire.FromGitHub {
		if number := bareKey(cmp.Or(row.key, path.Base(row.sourceURL))); isDigits(number) {
			row.key = "#" + number
		}
	}
	if id := r.one(wire.FieldID); id.Text != "" {
		if row.origin.FirstID = asID(id.Text).String(); row.origin.FirstID == "" {
			r.problem("Row %d has %.40q as its Meshdeck ID, which is none. Clear it for a new ticket.", r.cells.Number, id.Text)
		}
	}
	// An exported ticket's own key says nothing of which ticket it is in another project.
	if row.origin.FirstID == "" {
		row.sourceKey = cmp.Or(row.sourceKey, row.key)
	}
	row.origin.Key, row.origin.Link = hashKey(row.sourceKey), hashLink(row.sourceURL, row.sourceKey)
	row.origin.Ref = hashWords(r.file.Ref(r.cells))
	if row.sourceKey == "" && row.sourceURL == "" {
		row.sourceKey = row.key
	}
	if row.sourceURL == "" && row.sourceKey != "" && r.options.LinkPrefix != "" {
		row.sourceURL = r.options.LinkPrefix + url.PathEscape(strings.TrimPrefix(row.sourceKey, "#"))
	}
}

func (r rowReader) readTags() {
	r.row.Tags = []string{}
	for _, item := range r.file.Items(r.cells, wire.FieldTags) {
		tag := item.Text
		switch err := check.Line("tag", &tag, maxTag); {
		case tag == "" || slices.Contains(r.row.Tags, tag):
		case err != nil || len(r.row.Tags) == wire.MaxTags:
			r.keep(item, "a tag is too long or one too many"+keptInstead)
		default:
			r.row.Tags = append(r.row.Tags, tag)
		}
	}
}

// perhapsThousands could be 1 or 1000.
var perhapsThousands = lazyRegexp(`\.\d{3}$`)

func (r rowReader) readPoints() {
	cell := r.one(wire.FieldPoints)
	if cell.Text == "" {
		return
	}
	number := strings.ReplaceAll(fold.Text(cell.Text), ",", ".")
	points, err := strconv.ParseFloat(number, 64)
	isWhole := points == math.Trunc(points) && !perhapsThousands().MatchString(number)
	if err != nil || !isWhole || points < 0 || points > wire.MaxPoints {
		r.keep(cell, "its estimate is no whole number from 0 to 100"+keptInstead)
		return
	}
	r.row.Points = int(points)
}

// readRules reads what a ticket needs before it can be begun.
func (r rowReader) readRules() {
	row := r.row
	row.RiskClass = r.fitting(wire.FieldRisk, func(risk *string) error {
		*risk = strings.ReplaceAll(snakeCase(*risk), "_", "-")
		return requiredOneOf("riskClass", risk, wire.RiskClasses)
	})
	row.DoneDefinition = r.fitting(wire.FieldDone, func(line *string) error { return check.Line("doneDefinition", line, wire.MaxLine) })
	row.VerificationCommand = r.fitting(wire.FieldVerification, func(command *string) error {
		return check.Paragraphs("verificationCommand", command, wire.MaxLine)
	})
	row.ExpectedFiles = convert(r.file.Items(r.cells, wire.FieldFiles), func(item ticketfile.Cell) string { return item.Text })
	if checkFiles("expectedFiles", &row.ExpectedFiles, 0, wire.MaxExpectedFiles) != nil {
		r.keepUnfit(r.joined(wire.FieldFiles, "\n"))
		row.ExpectedFiles = []string{}
	}
	row.AcceptanceCriteria = r.criteria()
	if cell := r.one(wire.FieldDraft); cell.Text != "" {
		draft, understood := ticketfile.Answer(cell.Text)
		row.wantsDraft = new(draft || !understood)
		if !understood {
			r.keepUnfit(cell)
		}
	}
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// criteria is empty for a cell that is kept as text.
func (r rowReader) criteria() []wire.Criterion {
	cell := r.joined(wire.FieldCriteria, "\n")
	if cell.Text == "" {
		return []wire.Criterion{}
	}
	criteria := ticketfile.ReadCriteria(cell.Text)
	if checkCriteria("acceptanceCriteria", &criteria, 0) != nil {
		r.keepUnfit(cell)
		return []wire.Criterion{}
	}
	return criteria
}
