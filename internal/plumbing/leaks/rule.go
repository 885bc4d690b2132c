package leaks

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// rule is one of gitleaks'.
type rule struct {
	id       string
	keywords []string
	pattern  pattern
	// group is the part of a match that is the secret. With 0 it is the first that matched, or else the whole.
	group int
	// entropy is how many bits a secret's characters must exceed, which tells it from a placeholder.
	entropy    float64
	exceptions []*exception
}

// pattern is compiled at its first use.
type pattern struct {
	source   string
	once     sync.Once
	compiled *regexp.Regexp
}

func (p *pattern) regexp() *regexp.Regexp {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.source) })
	return p.compiled
}

// exception describes what only looks like a secret: by a pattern, or by words that it contains.
type exception struct {
	pattern pattern
	// withName has the pattern read the whole match, and not only the secret.
	withName bool
	words    []string
}

// find returns the secrets in one part of a text.
func (r *rule) find(text string, window span) (found []span) {
	part := text[window.start:window.end]
	// A pattern wants a space or a quotation mark after its secret, and prose puts other things there.
	for _, match := range r.pattern.regexp().FindAllStringSubmatchIndex(endSentences(part), -1) {
		place := r.secretIn(match)
		secret := part[place.start:place.end]
		named := part[len(strings.TrimRight(part[:match[0]], nameCharacters)):match[1]]
		covers := func(e *exception) bool { return e.covers(secret, named) }
		if entropy(secret) > r.entropy && !slices.ContainsFunc(r.exceptions, covers) {
			found = append(found, span{window.start + place.start, window.start + place.end})
		}
	}
	return found
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

// endSentences puts spaces in place of the punctuation that ends a word. The length stays the same.
func endSentences(text string) string {
	out, atEnd := []byte(text), true
	for i := len(out) - 1; i >= 0; i-- {
		if atEnd && strings.IndexByte(".,!?)]*", out[i]) >= 0 {
			out[i] = ' '
		}
		atEnd = out[i] <= ' '
	}
	return string(out)
}

func (r *rule) secretIn(match []int) span {
	for group := max(r.group, 1); 2*group < len(match); group++ {
		if match[2*group] < match[2*group+1] {
			return span{match[2*group], match[2*group+1]}
		}
	}
	return span{match[0], match[1]}
}

func (e *exception) covers(secret, named string) bool {
	if e.withName {
		return e.pattern.regexp().MatchString(named)
	}
	if e.words == nil {
		return e.pattern.regexp().MatchString(secret)
	}
	secret = strings.ToLower(secret)
	return slices.ContainsFunc(e.words, func(word string) bool { return strings.Contains(secret, word) })
}

// entropy is Shannon's, in bits for each byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for _, c := range []byte(text) {
		counts[c]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
