package remote

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

const (
	defaultLimit  = 50
	excerptLength = 300
)

// pageSize is the limit that a request asks for, or the default.
func pageSize(limit int) int {
	if limit <= 0 {
		return defaultLimit
	}
	return limit
}

// pageOf returns a copy of one page of a list. Its cursors are indexes into the list.
func pageOf[T any](all []T, paging api.Paging) ([]T, api.Paged, error) {
	from, err := strconv.ParseUint(cmp.Or(paging.Cursor, "0"), 10, strconv.IntSize-1)
	if err != nil {
		return nil, api.Paged{}, api.Invalid("cursor", "That page is not one of this list's. Start again from its first.")
	}
	start := min(int(from), len(all))
	end := min(start+pageSize(paging.Limit), len(all))
	paged := api.Paged{Total: len(all)}
	if end < len(all) {
		paged.NextCursor = strconv.Itoa(end)
	}
	return slices.Clone(all[start:end]), paged, nil
}

// filter returns the items that are wanted, in a new slice.
func filter[T any](all []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func count[T any](all []T, wanted func(T) bool) int {
	total := 0
	for _, item := range all {
		if wanted(item) {
			total++
		}
	}
	return total
}

// passes reports whether a value is the one that a filter wants. An empty filter wants any.
func passes[T ~string](wanted, value T) bool { return wanted == "" || wanted == value }

// hasWords reports whether the texts hold every one of some folded words.
func hasWords(words []string, texts ...string) bool {
	return len(words) == 0 || fold.Holds(strings.Join(texts, " "), words)
}

// isNamed reports whether what was typed is this id or this handle.
func isNamed(id, handle, typed string) bool {
	return id == typed || strings.EqualFold(handle, check.Bare(typed))
}

// excerpt cuts text to some bytes, between characters.
func excerpt(text string, length int) string {
	return strings.ToValidUTF8(text[:min(len(text), length)], "")
}
