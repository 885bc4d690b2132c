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
	farTimes = []string{
		"9999-12-31T23:59:00-05:00", "9999-12-31T23:59:59.999999999Z", "0000-01-01T00:00:00+23:59", "2262-04-12T00:00:00+24:00",
		"9999-12-31T23:59", "9999-12-31", "0000-01-01",
	}
	farZones   = []string{"Pacific/Kiritimati", "Etc/GMT+12", "Africa/Monrovia", "Factory", "Local"}
	farNumbers = []string{"0", "2147483647", "2147483648", "9223372036854775807", "-2147483648", "-9223372036854775808"}
	farCursors = []string{
		cursorAt("9223372036854775807"), cursorAt("-9223372036854775808"),
		cursorAt(`"9999-12-31T23:59:59-23:59"`), cursorAt(`"0000-01-01T00:00:00+23:59"`),
	}
	// farTexts are what a text may be read as.
	farTexts = slices.Concat(farTimes, farZones, farNumbers, farCursors)

	// timeField names those that are tried in every run.
	timeField = regexp.MustCompile(`(?i)\b(until|\w*date)$`)
)

func cursorAt(key string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(`{"k": ` + key + `, "i": "x"}`))
}

// shapes are the kinds of long text, the most awkward first. They are random, since PostgreSQL would compress a pattern to fit an index.
var shapes = sync.OnceValue(func() [][]rune {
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

// slot is the place of one value in a request that is otherwise valid.
type slot struct {
	p    *proof
	name string
	// send takes the value as JSON.
	send func(raw string) (status int, answer string)
}

// picked reports whether this run tries the slot's extremes.
func (s slot) picked() bool { return picks(*oneIn**oneIn, s.name) }

func (s slot) takes(raw string, tour bool) bool {
	s.p.T.Helper()
	what := fmt.Sprintf("%s = %.60s (%d bytes)", s.name, raw, len(raw))
	status, _ := s.p.try(what, tour, func() (int, string) { return s.send(raw) })
	return status < 400
}

// limit finds the largest size up to most whose value is taken, given that least's is, and sends that for a tour.
// It asks the service, so that it cannot fall behind a limit that moves.
func (s slot) limit(least, most int64, value func(size int64) string) {
	if s.takes(value(most), true) {
		return
	}
	for least+1 < most {
		middle := least + (most-least)/2
		if most/4 > least {
			middle = int64(math.Sqrt(float64(least+1) * float64(most)))
		}
		if s.takes(value(middle), false) {
			least = middle
		} else {
			most = middle
		}
	}
	s.takes(value(least), true)
}

// text sends the longest text that is taken, and the farthest of whatever else a text can stand for.
func (s slot) text() {
	if !s.picked() {
		if timeField.MatchString(s.name) {
			_ = slices.ContainsFunc(farTimes, func(far string) bool { return s.takes(quoted(far), true) })
		}
		return
	}
	if s.longest() {
		// Where any words will do, the rest are only more words, unless a number among them is read as one.
		s.takes(`"9223372036854775807"`, false)
		s.takes(`"2147483648"`, false)
		return
	}
	for _, far := range farTexts {
		s.takes(quoted(far), true)
	}
	if s.takes(`"5"`, false) {
		s.limit(5, math.MaxInt64, func(n int64) string { return quoted(strconv.FormatInt(n, 10)) })
	}
}

// longest reports whether any words are taken.
func (s slot) longest() bool {
	for _, shape := range shapes() {
		text := func(n int64) string { return quoted(string(shape[:n])) }
		for _, least := range []int64{24, 3} {
			if s.takes(text(least), false) {
				s.limit(least, longestText, text)
				return true
			}
		}
	}
	return false
}

// number sends the largest and the smallest that are taken.
func (s slot) number() {
	if !s.picked() {
		return
	}
	s.takes(strconv.Itoa(math.MinInt64), true)
	for _, far := range farNumbers {
		s.takes(far, false)
	}
	for _, sign := range []string{"", "-"} {
		number := func(n int64) string { return sign + strconv.FormatInt(n, 10) }
		for _, least := range []int64{1, 5} {
			if s.takes(number(least), false) {
				s.limit(least, math.MaxInt64, number)
				break
			}
		}
	}
}

// list sends the longest that is taken.
func (s slot) list(item func(i int) string) {
	list := func(n int64) string {
		items := make([]string, n)
		for i := range items {
			items[i] = item(i)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	if s.picked() && s.takes(list(1), false) {
		s.limit(1, longestList, list)
	}
}
