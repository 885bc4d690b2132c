package aitool

import (
	"path/filepath"
	"strings"
)

// patchHeaders begin the lines of an apply_patch text that name a file.
var patchHeaders = []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"}

// absolute resolves paths from a folder. It leaves out empty ones, and relative ones if the folder is not known.
func absolute(folder string, paths ...string) []string {
	var resolved []string
	for _, path := range paths {
		switch {
		case filepath.IsAbs(path):
			resolved = append(resolved, filepath.Clean(path))
		case path != "" && folder != "":
			resolved = append(resolved, filepath.Join(folder, path))
		}
	}
	return resolved
}

// changeFolder is the folder that path names from another. An empty path stays there.
func changeFolder(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// patchEdits lists the files that a patch in the format of Codex and OpenCode changes.
func patchEdits(folder, patch string) []string {
	var paths []string
	inUpdate := false
	for line := range strings.Lines(patch) {
		// A header may be indented, but in an update such a line is the file's own text.
		if !inUpdate {
			line = strings.TrimLeft(line, " \t")
		}
		for _, header := range patchHeaders {
			if path, found := strings.CutPrefix(line, header); found {
				paths = append(paths, strings.TrimSpace(path))
				inUpdate = header == "*** Update File:" || header == "*** Move to:"
			}
		}
	}
	return absolute(folder, paths...)
}
