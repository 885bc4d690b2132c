package leaks

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
)

const (
	// A rule reads this much before and after one of its keywords, and on to the end of that word.
	before, after = 120, 300
	// longestSecret is room for a large private key.
	longestSecret = 16 << 10
	// shortKeyword is the length of those that turn up in encoded data by chance.
	shortKeyword = 4
)

// keyword is a word without which a rule cannot match.
type keyword struct {
	text string
	rule int
}

// keywordIndex finds keywords by their first three bytes.
type keywordIndex struct {
	groupOf [1 << 15]uint16
	// groups[0] is empty.
	groups [][]keyword
}

// slot takes five bits of each byte, and so is the same for letters in either case.
func slot(first, second, third byte) int {
	return int(first&0x1f)<<10 | int(second&0x1f)<<5 | int(third&0x1f)
}

func (index *keywordIndex) add(slot int, word keyword) {
	group := &index.groupOf[slot]
	if *group == 0 {
		*group = uint16(len(index.groups))
		index.groups = append(index.groups, nil)
	}
	index.groups[*group] = append(index.groups[*group], word)
}

var keywords = sync.OnceValue(func() *keywordIndex {
	index := &keywordIndex{groups: make([][]keyword, 1)}
	for i, r := range allRules() {
		for _, word := range r.keywords {
			if len(word) > 2 {
				index.add(slot(word[0], word[1], word[2]), keyword{word, i})
				continue
			}
			for anyThird := range byte(0x20) {
				index.add(slot(word[0], word[1], anyThird), keyword{word, i})
			}
		}
	}
	return index
})

// next returns the first place, from one on, where some keywords may begin, and those. At the text's end there are none.
func (index *keywordIndex) next(text string, from int) (int, []keyword) {
	for at := from; at+2 < len(text); at++ {
		if group := index.groupOf[slot(text[at], text[at+1], text[at+2])]; group != 0 {
			return at, index.groups[group]
		}
	}
	return len(text), nil
}

// scan yields the rule's id and the place of each credential, until the patterns have read so many bytes.
func scan(text string, budget int, withGeneric bool) iter.Seq2[string, span] {
	return func(yield func(string, span) bool) {
		rules, windows := allRules(), findWindows(text, withGeneric)
		// The rules that have least to read go first, so that a common keyword cannot spend the budget of a rare one.
		order := slices.SortedFunc(maps.Keys(windows), func(a, b int) int {
			return cmp.Or(cmp.Compare(length(windows[a]), length(windows[b])), cmp.Compare(a, b))
		})
		for _, i := range order {
			for _, window := range windows[i] {
				if budget <= 0 {
					return
				}
				window.end = min(window.end, window.start+budget)
				budget -= window.end - window.start
				for _, secret := range rules[i].find(text, window) {
					if !yield(rules[i].id, secret) {
						return
					}
				}
			}
		}
	}
}

func length(spans []span) (total int) {
	for _, s := range spans {
		total += s.end - s.start
	}
	return total
}

// findWindows reads a text once, and gives each rule the parts that are near its keywords.
func findWindows(text string, withGeneric bool) map[int][]span {
	rules, index, windows := allRules(), keywords(), map[int][]span{}
	// wordEnd only moves forwards, so that a long word is read once however many keywords it has.
	wordEnd := 0
	for at, words := index.next(text, 0); words != nil; at, words = index.next(text, at+1) {
		for _, word := range words {
			if !word.isAt(text, at) || !withGeneric && rules[word.rule].id == genericRule {
				continue
			}
			wordEnd = max(wordEnd, min(len(text), at+after))
			for wordEnd < len(text) && text[wordEnd] > ' ' {
				wordEnd++
			}
			window := span{max(0, at-before), min(wordEnd, at+longestSecret)}
			if word.text == "-----begin" {
				window.end = min(len(text), at+longestSecret)
			}
			windows[word.rule] = addWindow(windows[word.rule], window)
		}
	}
	return windows
}

// addWindow joins a window to the last one if they touch.
func addWindow(windows []span, window span) []span {
	if last := len(windows) - 1; last >= 0 && window.start <= windows[last].end {
		windows[last].end = max(windows[last].end, window.end)
		return windows
	}
	return append(windows, window)
}

// isAt passes over what turns up by chance: two letters in an ordinary word, and a short keyword within a run of base64.
func (k keyword) isAt(text string, at int) bool {
	end := at + len(k.text)
	if end > len(text) || text[end-1]|0x20 != k.text[len(k.text)-1]|0x20 || !strings.EqualFold(text[at:end], k.text) {
		return false
	}
	const run = 16
	if len(k.text) == 2 && (end+run > len(text) || strings.ContainsAny(text[end:end+run], " \n")) {
		return false
	}
	return len(k.text) > shortKeyword || at < run || end+run > len(text) || !isBase64(text[at-run:end+run])
}

func isBase64(text string) bool {
	for _, c := range []byte(text) {
		isLetter := c|0x20 >= 'a' && c|0x20 <= 'z'
		if !isLetter && (c < '/' || c > '9') && c != '+' {
			return false
		}
	}
	return true
}
