package projects

import (
	"regexp"
	"strconv"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
)

// anyOf matches any of some patterns, in any letter case unless one says otherwise. ^ and $ are a line's ends.
func anyOf(patterns ...string) func() *regexp.Regexp {
	return lazyRegexp(`(?im:` + strings.Join(patterns, `)|(?im:`) + `)`)
}

var (
	colour = lazyRegexp(`\x1b\[[0-9;:?]*[A-Za-z]`)
	// passingTest is a line about one test that did not fail. Its name may say anything.
	passingTest = anyOf(
		`^[ \t]*([✓✔√○] +[^\d\s]|ok \d|--- (PASS|SKIP)|=== (RUN|PAUSE|CONT)|# Subtest).*`,
		`^.*( \.\.\. ok$|::.* PASSED\b.*)`,
	)
	// noTests are the phrases that name an outcome only to say that no test had it.
	noTests = anyOf(
		`\b(pass(ed)?|fail(ed|ures?)?|errors?)([:=] *0\b| 0$)`,
		`\b(0|no|none|zero|without) (tests? )?(fail\w*|errors?)\b`,
		`\b0 (tests? )?pass\w*`,
		`\bexpected failures?=\d+|\b\d+ expected failures?`,
	)
	// runnerFailure is a failure in the words of a test runner. A count is one only where it is a clause of its own.
	runnerFailure = anyOf(
		`(?-i)(^\W*|[Rr]esult: |\.\.\. |::\S+ |BUILD )FAIL(ED|URES?)?\b`,
		`(?-i)^(not ok\b|panic: )`,
		`(^|[^\w\s]|  |\b(and|but|of|passed|passing) ) *[1-9]\d* (tests? |specs? )?(fail(ed|ing|ures?)|error(s|ed)?)\b`+
			` *($|[^a-z ]|(in|of|out of|and) \d)`,
		`\b(fail(ed|ures?)?|errors)[:=] *[1-9]\d*\b *($|[^a-z ]|\w+[:=])`,
		`^\W*fail [1-9]\d*$`,
	)
	// describedFailure is a failure in a sentence.
	describedFailure = anyOf(
		`\bexit(ed)?( with)?[ _]?(code|status)?[ :=]*[1-9]`,
		`\b(tests?|build|suite) (still |are |is )*fail(s|ed|ing)? *($|[,.;:!]|with\b)`,
		`(\bnot|n't) (pass(ed|ing)?|succeed|successful) *($|[,.;:!])`,
		`\b(no|none) (tests? )?passed`,
		`\Afail(ed)?:|(^|[:>.] *)fail(ed)?[.!]?\z`,
	)
	// doubtfulWord is a word that keeps a text from being a pass, though it is too little to make it a failure.
	doubtfulWord = anyOf(`(^|[^\w/])(fail|error|crash|timed out|not\b)|n't\b|[✗✘✖❌]`, `\b(should|will|must|to) pass\b`)
	passingWord  = anyOf(`\b(pass(ed|es|ing)?|ok|succeeded|success(ful)?|all green)\b`, `\bexit(ed)?( with)?[ _]?(code|status)?[ :=]*0\b`)
	// passedOutOf is "3 of 5 passed" or "3 passed out of 5".
	passedOutOf = lazyRegexp(`(?i)\b(\d+)(?: ?(?:/|of|out of) ?(\d+) (?:tests? )?pass| (?:tests? )?passed,? (?:out )?of (\d+))`)
	skipped     = lazyRegexp(`(?i)\b(?:(\d+) )?(?:skip|pending|ignored|todo)`)
	// totals are the words of an output that say how many tests went which way.
	totals = lazyRegexp(`(?i)\b\d{1,6} (tests? )?(pass(ed|ing)|fail(ed|ing|ures?))\b`)
	// totalsLine tells them from a name such as "after 3 failures".
	totalsLine = anyOf(`\d (tests? )?pass`, `^\W*\d+ (tests? )?fail`)
	indented   = lazyRegexp(`(?m)^[ \t].*`)
)

func withoutColour(text string) string { return colour().ReplaceAllString(text, "") }

// resultOf reads how a test came out from what was said of it. Where that is unclear, it is not stated.
func resultOf(text string) wire.Result {
	text = passingTest().ReplaceAllString(withoutColour(text), "")
	text = strings.TrimRight(noTests().ReplaceAllString(text, ""), " \n")
	if runnerFailure().MatchString(text) {
		return wire.Failed
	}
	if totals().MatchString(text) {
		// Totals outrank the names of suites and what they logged, which runners indent.
		text = indented().ReplaceAllStringFunc(text, func(line string) string {
			if totalsLine().MatchString(line) {
				return line
			}
			return ""
		})
	}
	if describedFailure().MatchString(text) {
		return wire.Failed
	}
	if notPassed := countNotPassed(text); notPassed > 0 {
		// They failed, unless the text says that as many were skipped.
		skips := skipped().FindStringSubmatch(text)
		if skips == nil {
			return wire.Failed
		}
		if skips[1] != strconv.Itoa(notPassed) {
			return wire.NotStated
		}
	}
	if doubtfulWord().MatchString(text) || !passingWord().MatchString(text) {
		return wire.NotStated
	}
	return wire.Passed
}

// countNotPassed is 2 for "3 of 5 passed", added up over every such phrase.
func countNotPassed(text string) int {
	notPassed := 0
	for _, counts := range passedOutOf().FindAllStringSubmatch(text, -1) {
		// Only a number too long to be a count can fail to parse.
		passed, _ := strconv.Atoi(counts[1])
		all, _ := strconv.Atoi(counts[2] + counts[3])
		notPassed += max(0, all-passed)
	}
	return notPassed
}
