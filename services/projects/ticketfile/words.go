package ticketfile

import (
	"strings"
	"unicode"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

// Every word here is written as plain gives it.

// plain drops letter case, spaces and punctuation, unless that would leave nothing.
func plain(text string) string {
	folded := fold.Text(text)
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, folded)
	if letters == "" {
		return strings.TrimSpace(folded)
	}
	return letters
}

// meaning is the words that stand for one thing, the surest first.
type meaning struct{ of, words string }

// lookUp also says how far down a word is.
func lookUp(meanings []meaning, word string) (of string, rank int) {
	for _, m := range meanings {
		for known := range strings.FieldsSeq(m.words) {
			if known == word {
				return m.of, rank
			}
			rank++
		}
	}
	return "", 0
}

var headingWords = []meaning{
	{string(wire.FieldTitle), "title summary issuetitle tickettitle tasktitle taskname cardname subject name task ticket issue item todo"},
	{string(wire.FieldDescription), "description body details carddescription taskdescription desc notes"},
	{string(wire.FieldStatus), "status state stage closed done"},
	{string(wire.FieldPriority), "priority prio"},
	{string(wire.FieldType), "type issuetype worktype workitemtype tickettype kind"},
	{string(wire.FieldPoints), "points storypoints storypointestimate estimate"},
	{string(wire.FieldTags), "tags labels tag label"},
	{string(wire.FieldKey), "key issuekey workitemkey identifier ticketkey number id ticketid taskid issuenumber ref #"},
	{string(wire.FieldLink), "sourcelink sourceurl htmlurl url link issueurl"},
	{string(wire.FieldWaitsFor), "waitsfor blockedby isblockedby dependson dependencies inwardissuelinkblocks"},
	{string(wire.FieldBlocks), "blocks blocking outwardissuelinkblocks"},
	{string(wire.FieldSprint), "sprint cyclename"},
	{string(wire.FieldRisk), "riskclass risk"},
	{string(wire.FieldFiles), "expectedfiles files"},
	{string(wire.FieldCriteria), "acceptancecriteria criteria"},
	{string(wire.FieldDone), "donemeans donedefinition definitionofdone"},
	{string(wire.FieldVerification), "verificationcommand verification"},
	{string(wire.FieldDraft), "draft"},
	{string(wire.FieldSourceKey), "sourcekey"},
	{string(wire.FieldID), "meshdeckid"},
}

var (
	// alsoValues are the headings that could as well be a type, a state or a tag.
	alsoValues = []string{"task", "ticket", "issue", "item", "todo", "done", "closed", "draft", "blocking", "verification"}
	// totalWords begin the row in which a spreadsheet adds up the others.
	totalWords = []string{"total", "totals", "grandtotal", "sum"}
	// statusDetails are columns that tell more of a state, such as that a closed issue was not planned.
	statusDetails = []string{"resolution", "statereason", "statuscategory"}
	// trackerBookkeeping are the columns of Linear, Jira and GitHub that say nothing of the work.
	trackerBookkeeping = []string{
		"team", "uuid", "projectid", "creator", "cyclenumber", "cyclestart", "cycleend", "created", "updated", "started", "triaged",
		"completed", "canceled", "archived", "projectmilestoneid", "slastatus", "timeinstatusminutes",
		"issueid", "parentid", "projectkey", "projectname", "projecttype", "projectlead", "projectleadid", "projectdescription",
		"projecturl", "assigneeid", "reporter", "reporterid", "creatorid", "lastviewed", "resolved", "votes", "watchers", "watchersid",
		"logwork", "originalestimate", "remainingestimate", "timespent", "workratio", "σoriginalestimate", "σremainingestimate",
		"σtimespent", "securitylevel", "statuscategorychanged",
		"author", "closed", "closedat", "createdat", "updatedat", "ispinned", "projectcards", "projectitems", "reactiongroups",
		"closedbypullrequestsreferences",
	}
	// jiraBookkeeping are the custom fields that Jira fills in by itself.
	jiraBookkeeping = []string{"rank", "development", "issuecolor", "chartdateoffirstresponse", "charttimeinstatus"}
)

// ownHistory are headings that mean these fields only in an export. Elsewhere an assignee is a person, and dates come in any form.
var ownHistory = map[string]wire.ImportField{
	"assignee": wire.FieldAssignee, "createdby": wire.FieldAuthor,
	"created": wire.FieldCreated, "updated": wire.FieldUpdated, "closed": wire.FieldClosed,
}

var statusWords = []meaning{
	{string(wire.Backlog), "backlog sprintbacklog todo open new triage unstarted notstarted planned ready reopened icebox unresolved " +
		"selectedfordevelopment inprogress started doing wip active inreview review codereview testing inqa qa " +
		"blocked onhold waiting no false"},
	{string(wire.Done), "done closed complete completed resolved fixed finished shipped released merged yes true x ✓ ✔ ✅"},
	{string(wire.Cancelled), "cancelled canceled duplicate wontdo wontfix notplanned declined rejected invalid obsolete abandoned " +
		"cannotreproduce"},
}

var priorityWords = []meaning{
	{"critical", "critical urgent highest blocker p0"},
	{"high", "high p1"},
	{"normal", "normal medium med major nopriority none p2"},
	{"low", "low lowest minor trivial p3 p4"},
}

var typeWords = []meaning{
	{"feature", "feature story userstory epic newfeature improvement enhancement featurerequest"},
	{"bug", "bug defect incident"},
	{"chore", "chore task subtask maintenance"},
	{"refactor", "refactor refactoring techdebt technicaldebt"},
	{"spike", "spike research investigation"},
	{"docs", "docs documentation"},
}

var answerWords = []meaning{{"yes", "yes true y x 1"}, {"no", "no false n 0"}}

// Answer reads a yes or a no.
func Answer(text string) (yes, understood bool) {
	answer, _ := lookUp(answerWords, plain(text))
	return answer == "yes", answer != ""
}

// TypeOfTags is the type that the first of some tags names, as GitHub's and Linear's labels do, or "".
func TypeOfTags(tags []string) string {
	for _, tag := range tags {
		if named, _ := lookUp(typeWords, plain(tag)); named != "" {
			return named
		}
	}
	return ""
}
