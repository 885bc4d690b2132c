package repo

import (
	"path"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

// A claim is a path from the repository's root, in any letter case or Unicode form. It names a file, a folder with all that is in
// it, or a glob of either:
//
//   - * and ? stand for characters of one name, ** for any number of folders, and {a,b} for each of a and b.
//   - [ch] is one of those characters only in a name that also has * or ?, so app/[id]/page.tsx is no glob.
//   - A name with an extension is taken for a file's, unless a slash follows it.
//
// doublestar matches a glob with a file, but not with another glob, and reads every bracket as a class. So it is only the tests' judge.

// Covers reports whether a claim takes in a file, every character of whose path stands for itself.
func Covers(claim, file string) bool {
	file = Key(file)
	if key := Key(claim); key == "" || file == "" || !IsGlob(key) {
		return isWithin(file, key)
	}
	literal := pattern{text: file, names: namesOf(file, literalName)}
	return slices.ContainsFunc(patternsOf(claim), func(p pattern) bool { return isWithin(file, p.text) || p.meets(literal) })
}

// Overlap reports whether some file could be covered by both claims. Where two globs leave that in doubt, it could.
func Overlap(a, b string) bool {
	keyA, keyB := Key(a), Key(b)
	if keyA == "" || keyB == "" || !IsGlob(keyA) && !IsGlob(keyB) {
		return isWithin(keyA, keyB) || isWithin(keyB, keyA)
	}
	others := patternsOf(b)
	for _, one := range patternsOf(a) {
		for _, other := range others {
			if isWithin(one.text, other.text) || isWithin(other.text, one.text) || one.meets(other) {
				return true
			}
		}
	}
	return false
}

// Key is the same for every spelling of a path. It is empty for the root itself.
func Key(file string) string { return clean(strings.ReplaceAll(fold.Text(file), `\`, "/")) }

// IsGlob reports whether a claim may stand for more than one file or folder.
func IsGlob(claim string) bool { return strings.ContainsAny(claim, "*?{") }

func clean(file string) string { return strings.TrimPrefix(path.Clean("/"+file), "/") }

// isWithin reports whether a path is another, or is under it.
func isWithin(inner, outer string) bool {
	rest, found := strings.CutPrefix(inner, outer)
	return found && outer != "" && (rest == "" || rest[0] == '/')
}
