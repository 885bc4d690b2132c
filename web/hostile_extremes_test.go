package web_test

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// longestText fits in a request's body, at four bytes a character.
	longestText = 200 << 10
	longestList = 10_000
)

var (
	extremeTimes = []string{
		"9999-12-31T23:59:00-05:00", "9999-12-31T23:59:59.999999999Z", "0000-01-01T00:00:00+23:59", "2262-04-12T00:00:00+24:00",
		"9999-12-31T23:59", "9999-12-31", "0000-01-01",
	}
	extremeZones   = []string{"Pacific/Kiritimati", "Etc/GMT+12", "Africa/Monrovia", "Factory", "Local"}
	extremeNumbers = []string{"0", "2147483647", "2147483648", "9223372036854775807", "-2147483648", "-9223372036854775808"}
	extremeCursors = []string{
		cursorAt("9223372036854775807"), cursorAt("-9223372036854775808"),
		cursorAt(`"9999-12-31T23:59:59-23:59"`), cursorAt(`"0000-01-01T00:00:00+23:59"`),
	}
	// extremeTexts are what a text may be read as.
	extremeTexts = slices.Concat(extremeTimes, extremeZones, extremeNumbers, extremeCursors)

	// timeField names those that are tried in every run.
	timeField = regexp.MustCompile(`(?i)\b(until|\w*date)$`)
)

func cursorAt(key string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(`{"k": ` + key + `, "i": "x"}`))
}

// longTexts are the kinds of long text, the most awkward first. They are random, since PostgreSQL would compress a pattern to fit an index.
var longTexts = sync.OnceValue(func() [][]rune {
	random := rand.New(rand.NewPCG(*seed, 0))
	// These grow when they are folded or escaped, or mean something in Markdown, HTML or LIKE.
	awkward := []rune("ﷺßİ\u202e<&\"\\%_*[`")
	wide, letters := make([]rune, longestText), make([]rune, longestText)
	for i := range longestText {
		wide[i], letters[i] = 0x20000+random.Int32N(0xa000), 'a'+random.Int32N(26)
		if i%8 == 7 {
			wide[i] = awkward[random.IntN(len(awkward))]
		}
	}
	return [][]rune{wide, append([]rune("https://example.com/"), letters...), letters}
})

// inputSlot is one value in a request that is otherwise valid.
type inputSlot struct {
	sweep *inputSweep
	name  string
	// send takes the value as JSON.
	send func(raw string) (status int, answer string)
}

// sampled reports whether this run tries the slot's extremes.
func (s inputSlot) sampled() bool { return isSampled(extremesOneIn(), s.name) }

// accepts sends a value, given as JSON, and reports whether it was accepted.
func (s inputSlot) accepts(raw string, thenLoadPages bool) bool {
	s.sweep.T.Helper()
	what := fmt.Sprintf("%s = %.60s (%d bytes)", s.name, raw, len(raw))
	status, _ := s.sweep.try(what, thenLoadPages, func() (int, string) { return s.send(raw) })
	return status < 400
}

// findLimit finds the largest size up to most whose value is taken, given that least's is, and then loads every page with that stored.
// It asks the service, so that it cannot fall behind a limit that moves.
func (s inputSlot) findLimit(least, most int64, value func(size int64) string) {
	if s.accepts(value(most), true) {
		return
	}
	for least+1 < most {
		middle := least + (most-least)/2
		// Most limits are small, so a wide range is halved by its logarithm.
		if most/4 > least {
			middle = int64(math.Sqrt(float64(least+1) * float64(most)))
		}
		if s.accepts(value(middle), false) {
			least = middle
		} else {
			most = middle
		}
	}
	s.accepts(value(least), true)
}

// tryTexts sends the longest text that is taken, and the most extreme of whatever else a text can stand for.
func (s inputSlot) tryTexts() {
	if !s.sampled() {
		if timeField.MatchString(s.name) {
			s.firstAcceptedTime()
		}
		return
	}
	if s.tryLongestText() {
		// Where any words will do, the rest are only more words, unless a number among them is read as one.
		s.accepts(`"9223372036854775807"`, false)
		s.accepts(`"2147483648"`, false)
		return
	}
	for _, extreme := range extremeTexts {
		s.accepts(toJSON(extreme), true)
	}
	if s.accepts(`"5"`, false) {
		s.findLimit(5, math.MaxInt64, func(size int64) string { return toJSON(strconv.FormatInt(size, 10)) })
	}
}

// firstAcceptedTime sends extreme times until one is accepted.
func (s inputSlot) firstAcceptedTime() {
	for _, extreme := range extremeTimes {
		if s.accepts(toJSON(extreme), true) {
			return
		}
	}
}

// tryLongestText sends the longest text that is accepted, and reports whether any words are taken.
func (s inputSlot) tryLongestText() bool {
	for _, characters := range longTexts() {
		text := func(size int64) string { return toJSON(string(characters[:size])) }
		for _, least := range []int64{24, 3} {
			if s.accepts(text(least), false) {
				s.findLimit(least, longestText, text)
				return true
			}
		}
	}
	return false
}

// tryNumbers sends the largest and the smallest that are taken.
func (s inputSlot) tryNumbers() {
	if !s.sampled() {
		return
	}
	s.accepts(strconv.Itoa(math.MinInt64), true)
	for _, extreme := range extremeNumbers {
		s.accepts(extreme, false)
	}
	for _, sign := range []string{"", "-"} {
		number := func(size int64) string { return sign + strconv.FormatInt(size, 10) }
		for _, least := range []int64{1, 5} {
			if s.accepts(number(least), false) {
				s.findLimit(least, math.MaxInt64, number)
				break
			}
		}
	}
}

// tryLongestList sends the longest that is taken.
func (s inputSlot) tryLongestList(item func(i int) string) {
	list := func(size int64) string {
		items := make([]string, size)
		for i := range items {
			items[i] = item(i)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	if s.sampled() && s.accepts(list(1), false) {
		s.findLimit(1, longestList, list)
	}
}
