package projects

import (
	"regexp"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
)

// anyOf matches any of some patterns, in any letter case unless one says otherwise.
func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i:` + strings.Join(patterns, `)|(?i:`) + `)`)
}

var (
	// noFailures are the phrases that name failure only to say that there was none.
	noFailures = anyOf(
		`\b(fail(ed|ures?)?|errors?)[:=] *0\b`,
		`(?m)\bfail 0$`,
		`\b(0|no|none|zero|without) (tests? )?(fail\w*|errors?)\b`,
	)
	failure = anyOf(
		`(?-i)\bFAIL(ED|URES?)?\b`,
		`(?m-i)^(not ok\b|panic: )`,
		`\b[1-9]\d* (tests? |specs? )?(fail(ed|ing|ures?)?\b|errors? *($|[\n,.;)]|in \d))`,
		`\b(fail(ed|ures?)?|errors?)[:=] *[1-9]`,
		`(?m)\bfail [1-9]\d*$`,
		`\bexit(ed)?( with)?[ _]?(code|status)?[ :=]*[1-9]`,
		`\b(tests?|build|suite) (still |are |is )*fail(s|ed|ing)? *($|[\n,.;:!]|with\b)`,
		`(\bnot|n't) pass`,
		`\b(0|no|none) (tests? )?passed`,
		`^fail(ed)?:|(^|[\n:>.] *)fail(ed)?[.!]?$`,
	)
	// doubt is a word of failure that may as well be part of a test's name.
	doubt = regexp.MustCompile(`(?i)\bfail|\bnot (ok|all|run)\b|\b(should|will|must|to) pass\b`)
	pass  = anyOf(`\b(pass(ed|es|ing)?|ok|succeeded|success(ful)?|all green)\b`, `\bexit(ed)?( with)?[ _]?(code|status)?[ :=]*0\b`)
	// share is "3 of 5 passed".
	share = regexp.MustCompile(`(?i)\b(\d+) ?(?:/|of|out of) ?(\d+) (?:tests? )?pass`)
	// totals are the words of an output that say how many tests went which way.
	totals = regexp.MustCompile(`(?i)\b\d{1,6} (tests? )?(pass(ed|ing)|fail(ed|ing|ures?))\b`)
)

// resultOf reads how a test came out from what was said of it. Where that is unclear, it is not stated.
func resultOf(text string) wire.Result {
	rest := strings.TrimSpace(noFailures.ReplaceAllString(text, ""))
	for _, counts := range share.FindAllStringSubmatch(rest, -1) {
		if counts[1] != counts[2] {
			return wire.Failed
		}
	}
	switch {
	case failure.MatchString(rest):
		return wire.Failed
	case pass.MatchString(rest) && !doubt.MatchString(rest):
		return wire.Passed
	}
	return wire.NotStated
}
