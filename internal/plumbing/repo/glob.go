package repo

import (
	"path"
	"slices"
	"strings"
)

// maxChoices bounds what a claim's braces may stand for, which doubles with each pair.
const maxChoices = 16

// pattern is one reading of a claim, with no braces left.
type pattern struct {
	text  string
	names []name
}

// name is what stands between two slashes. Nil is **.
type name []symbol

// symbol is one character or, if it is wild, *, ? or a class such as [a-c].
type symbol struct {
	text string
	wild bool
}

// patternsOf lists every reading of a claim.
func patternsOf(claim string) []pattern {
	key := Key(claim)
	texts := expandBraces(key)
	if len(texts) > maxChoices {
		// A glob for whatever follows the first brace stands for them all.
		before, _, _ := strings.Cut(key, "{")
		texts = []string{before + "*/**"}
	}
	// A file may have braces in its name.
	if !slices.Contains(texts, key) {
		texts = append(texts, key)
	}
	endsInSlash := strings.HasSuffix(claim, "/") || strings.HasSuffix(claim, `\`)
	var patterns []pattern
	for _, text := range texts {
		text = clean(text)
		if text == "" {
			continue
		}
		isFolder := endsInSlash || !hasExtension(text)
		readings := [][]name{namesOf(text, plainName)}
		if strings.Contains(text, "[") {
			readings = append(readings, namesOf(text, nameWithClasses))
		}
		for _, names := range readings {
			if isFolder {
				names = append(names, nil)
			}
			patterns = append(patterns, pattern{text: text, names: names})
		}
	}
	return patterns
}

// hasExtension is false for .github, whose dot only hides it.
func hasExtension(file string) bool { return strings.LastIndex(path.Base(file), ".") > 0 }

// expandBraces gives a.go and b.go for {a,b}.go. It stops once there are more than maxChoices.
func expandBraces(text string) []string {
	texts := []string{text}
	for i := 0; i < len(texts) && len(texts) <= maxChoices; {
		choices := expandFirstBraces(texts[i])
		if choices == nil {
			i++
			continue
		}
		texts = slices.Replace(texts, i, i+1, choices...)
	}
	return texts
}

// expandFirstBraces expands the first pair to close that holds a comma. It is nil if there is none.
func expandFirstBraces(text string) []string {
	var opened []int
	for i, char := range text {
		if char == '{' {
			opened = append(opened, i)
		}
		if char != '}' || len(opened) == 0 {
			continue
		}
		start := opened[len(opened)-1]
		opened = opened[:len(opened)-1]
		if choices := strings.Split(text[start+1:i], ","); len(choices) > 1 {
			for n, choice := range choices {
				choices[n] = text[:start] + choice + text[i+1:]
			}
			return choices
		}
	}
	return nil
}

func namesOf(text string, read func(string) name) []name {
	var names []name
	for part := range strings.SplitSeq(text, "/") {
		names = append(names, read(part))
	}
	return names
}

func literalName(text string) name {
	symbols := make(name, 0, len(text))
	for char := range strings.SplitSeq(text, "") {
		symbols = append(symbols, symbol{text: char})
	}
	return symbols
}

// plainName reads *, ? and **, and takes brackets as they are.
func plainName(text string) name {
	if text == "**" {
		return nil
	}
	return wildName(text)
}

func wildName(text string) name {
	symbols := literalName(text)
	for i := range symbols {
		symbols[i].wild = symbols[i].text == "*" || symbols[i].text == "?"
	}
	return symbols
}

// nameWithClasses also reads classes, in a name that has another wildcard.
func nameWithClasses(text string) name {
	if !strings.ContainsAny(text, "*?") || text == "**" {
		return plainName(text)
	}
	symbols := name{}
	for text != "" {
		before, rest, _ := strings.Cut(text, "[")
		class, after, closed := strings.Cut(rest, "]")
		if !closed {
			before = text
		}
		symbols = append(symbols, wildName(before)...)
		if closed {
			symbols = append(symbols, symbol{text: strings.Replace("["+class+"]", "[!", "[^", 1), wild: true})
		}
		text = after
	}
	return symbols
}

// meets reports whether some path fits both patterns.
func (p pattern) meets(other pattern) bool {
	return sequencesMeet(p.names, other.names, func(n name) bool { return n == nil }, namesMeet)
}

func namesMeet(a, b name) bool {
	return sequencesMeet(a, b, func(s symbol) bool { return s.wild && s.text == "*" }, symbolsMeet)
}

func symbolsMeet(a, b symbol) bool {
	if b.wild {
		a, b = b, a
	}
	switch {
	case b.wild:
		return true
	case a.wild:
		// A malformed class matches nothing.
		matches, _ := path.Match(a.text, b.text)
		return matches
	default:
		return a.text == b.text
	}
}

// sequencesMeet reports whether something fits two sequences, in which a star stands for any run of items.
func sequencesMeet[T any](a, b []T, isStar func(T) bool, meet func(T, T) bool) bool {
	if !slices.ContainsFunc(b, isStar) {
		return fits(a, b, isStar, meet)
	}
	if !slices.ContainsFunc(a, isStar) {
		return fits(b, a, isStar, meet)
	}
	// Each one's stars can take in the other's middle, so only the two ends can disagree.
	for i := 0; !isStar(a[i]) && !isStar(b[i]); i++ {
		if !meet(a[i], b[i]) {
			return false
		}
	}
	for i, j := len(a)-1, len(b)-1; !isStar(a[i]) && !isStar(b[j]); i, j = i-1, j-1 {
		if !meet(a[i], b[j]) {
			return false
		}
	}
	return true
}

// fits matches a sequence with items that hold no star. After a mismatch, the latest star takes one more item.
func fits[T any](sequence, items []T, isStar func(T) bool, meet func(T, T) bool) bool {
	next, star, takenTo := 0, -1, 0
	for i := 0; i < len(items); {
		switch {
		case next < len(sequence) && isStar(sequence[next]):
			star, takenTo = next, i
			next++
		case next < len(sequence) && meet(sequence[next], items[i]):
			next++
			i++
		case star >= 0:
			takenTo++
			next, i = star+1, takenTo
		default:
			return false
		}
	}
	return !slices.ContainsFunc(sequence[next:], func(item T) bool { return !isStar(item) })
}
