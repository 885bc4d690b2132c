package brieffile

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/meshdeck/meshdeck/api/projects"
)

// headingHint says where a heading with some words goes.
type headingHint struct {
	to    string
	words *regexp.Regexp
}

// hints are in order: the first that matches decides.
var hints = sync.OnceValue(func() []headingHint {
	return []headingHint{
		// Only a heading that says nothing else is left out: "License rules" may be something that agents must respect.
		{LeaveOut, regexp.MustCompile(`^\PL*(licen[cs]e|(table of )?contents|toc|change ?log|authors?|contributors|credits|` +
			`acknowledge?ments|sponsors|badges|star history|目录|许可证)\PL*$`)},
		{"scope", anyOf(`scope|non[- ]?goals?`, `范围`)},
		{"constraints", anyOf(`constraints?|rules?|conventions?|guidelines?|standards?|style|polic(y|ies)|principles|security|safety|`+
			`must|never|always|do not|don.?ts?|important|boundaries|restrictions?|testing|tests?|commits?|pull requests?|prs?|`+
			`contributing`,
			`约束|规范|规则|约定|测试`)},
		{"goals", anyOf(`goals?|objectives?|aims?|roadmap|milestones?|vision|mission|priorities|to-?do|success`, `目标|路线图`)},
		{"stack", anyOf(`stack|tech|technolog(y|ies)|dependencies|requirements|prerequisites|architecture|structure|layout|tooling|tools|`+
			`frameworks?|libraries|built with|build(ing)?|commands?|scripts|install(ation|ing)?|set ?up|environment|development|`+
			`getting started|quick ?start`, `技术栈|架构|依赖|安装|命令`)},
		{"scope", anyOf(`overview|about|introduction|summary|purpose|description|features|what (is|it|this)`,
			`简介|概述|介绍|功能`)},
		{"context", anyOf(`context|background|history|glossary|faq`, `背景`)},
	}
})

// anyOf matches whole English words, and Chinese ones anywhere, since no space sets those apart.
func anyOf(english, chinese string) *regexp.Regexp {
	return regexp.MustCompile(`\b(` + english + `)\b|` + chinese)
}

// guess says where each section goes.
func guess(sections []Section) {
	title := titleOf(sections)
	laidOut := hasEveryField(sections)
	current := "context"
	for i := range sections {
		section := &sections[i]
		hinted := hint(section.Title)
		switch {
		case laidOut && i == title && section.Body == "":
			section.To = LeaveOut
		case laidOut && section.namedField() != "":
			current = section.namedField()
			section.To = current
		case laidOut:
			section.To = current
		case section.level == 0 && section.Title == frontMatterTitle:
			section.To = "context"
		case section.level == 0 || (i == title && (hinted == "" || hinted == LeaveOut || section.Body == "")):
			section.To = "scope"
		case hinted != "":
			section.To = hinted
		case section.Parent >= 0 && section.Parent != title && Destination(sections, section.Parent) != LeaveOut:
			section.To = WithParent
		default:
			section.To = "context"
		}
	}
}

func hint(title string) string {
	for _, hint := range hints() {
		if hint.words.MatchString(strings.ToLower(title)) {
			return hint.to
		}
	}
	return ""
}

// titleOf is the index of the heading that names the whole file, or -1.
func titleOf(sections []Section) int {
	first := slices.IndexFunc(sections, func(s Section) bool { return s.level > 0 })
	if first < 0 || sections[first].level > 1 || sections[first].namedField() != "" {
		return -1
	}
	return first
}

// hasEveryField reports whether a file is laid out as a brief already, so that its other headings belong to the field above them.
func hasEveryField(sections []Section) bool {
	for _, name := range projects.BriefFields {
		if !slices.ContainsFunc(sections, func(s Section) bool { return s.namedField() == name }) {
			return false
		}
	}
	return true
}
