package projects

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

// maxGlob bounds a claim from its first wildcard on, and so the work of comparing two.
const maxGlob = 120

// absolutePath starts at the top of a disk, at a home folder or at a drive, or is a file's URL.
var absolutePath = lazyRegexp(`^(/|~[\w.-]*/|~$|[A-Za-z]:(/|$)|file:/)`)

func withSlashes(typed string) string {
	return strings.ReplaceAll(norm.NFC.String(strings.TrimSpace(typed)), `\`, "/")
}

func isAbsolute(file string) bool { return absolutePath().MatchString(withSlashes(file)) }

// relativeTo gives an absolute path from a root that it is under. Any other path stays as it is.
func relativeTo(root, file string) string {
	if !isAbsolute(root) || !isAbsolute(file) {
		return file
	}
	names := func(absolute string) []string {
		return strings.Split(strings.TrimSuffix(path.Clean(strings.TrimPrefix(withSlashes(absolute), "file:")), "/"), "/")
	}
	outer, inner := names(root), names(file)
	sameName := func(a, b string) bool { return fold.Text(a) == fold.Text(b) }
	if len(inner) < len(outer) || !slices.EqualFunc(outer, inner[:len(outer)], sameName) {
		return file
	}
	relative := "./" + strings.Join(inner[len(outer):], "/")
	if strings.HasSuffix(withSlashes(file), "/") {
		relative += "/"
	}
	return relative
}

func allRelativeTo(root string, files []string) []string {
	return convert(files, func(file string) string { return relativeTo(root, file) })
}

// checkClaims refuses an absolute path that it cannot make relative, since another agent's claim on the same file would not meet it.
func (c *projectCall) checkClaims(in *wire.BeginRequest) error {
	if err := check.Paragraphs("root", &in.Root, wire.MaxRoot); err != nil {
		return err
	}
	root := cmp.Or(in.Root, c.root)
	in.Files = allRelativeTo(root, in.Files)
	for _, file := range in.Files {
		wildcard := strings.IndexAny(file, "*?{")
		switch {
		case wildcard >= 0 && len(file)-wildcard > maxGlob:
			return api.Invalid("files", "A glob may have %d bytes at most from its first wildcard on. Claim its folder instead.", maxGlob)
		case isAbsolute(file) && isAbsolute(root):
			return api.Invalid("files", "%.80q is outside the repository's root, %.80q. Give its path from that root.", file, root)
		case isAbsolute(file):
			return api.Invalid("files", "%.80q is an absolute path, and the server does not know where your repository is. "+
				"Give the path from the repository's root, or send that folder's absolute path as root.", file)
		}
	}
	return checkFiles("files", &in.Files, 1, wire.MaxClaimsAtOnce)
}

// checkFile gives every spelling of a path one form, in which a folder keeps the slash after it. Empty stays empty.
func checkFile(field string, file *string) error {
	typed := strings.TrimSpace(*file)
	if typed == "" {
		*file = ""
		return nil
	}
	clean := path.Clean(strings.TrimLeft(withSlashes(typed), "/"))
	// Folding can lengthen a name, and an index holds the folded one.
	if len(fileKey(clean)) > wire.MaxLine {
		return api.Invalid(field, "A path may be %d bytes at most.", wire.MaxLine)
	}
	if clean == "." || clean == ".." || strings.HasPrefix(clean, "../") || strings.ContainsFunc(clean, unicode.IsControl) {
		return api.Invalid(field, "%.80q is not a file in the repository. Give its path from the repository's root.", typed)
	}
	if strings.HasSuffix(withSlashes(typed), "/") {
		clean += "/"
	}
	*file = clean
	return nil
}

// checkFiles drops blanks and repeats.
func checkFiles(field string, files *[]string, least, most int) error {
	kept, seen := []string{}, map[string]bool{}
	for _, file := range *files {
		if err := checkFile(field, &file); err != nil {
			return err
		}
		if key := fileKey(file); key != "" && !seen[key] {
			kept = append(kept, file)
			seen[key] = true
		}
	}
	if len(kept) < least || len(kept) > most {
		return api.Invalid(field, "List from %d to %d files. This has %d.", least, most, len(kept))
	}
	*files = kept
	return nil
}

// fileKey is how a checked path is stored, to be found in any spelling. Case is ignored, as many file systems do.
func fileKey(file string) string { return fold.Text(strings.TrimSuffix(file, "/")) }

// filesExcept is the files that are not among some others, in any spelling.
func filesExcept(files, others []string) []string {
	keys := convert(others, fileKey)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return slices.Contains(keys, fileKey(file)) })
}
