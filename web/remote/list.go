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

// pageOf returns a copy of one page of a list. Its cursors are places in the list.
func pageOf[T any](all []T, paging api.Paging) ([]T, api.Paged, error) {
	from, err := strconv.Atoi(cmp.Or(paging.Cursor, "0"))
	if err != nil || from < 0 {
		return nil, api.Paged{}, api.Invalid("cursor", "That page is not one of this list's. Start again from its first.")
	}
	from = min(from, len(all))
	to, paged := min(from+cmp.Or(max(paging.Limit, 0), defaultLimit), len(all)), api.Paged{Total: len(all)}
	if to < len(all) {
		paged.NextCursor = strconv.Itoa(to)
	}
	return slices.Clone(all[from:to]), paged, nil
}

// keep returns the items that are wanted, in a new slice.
func keep[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// holds reports whether the texts hold every one of some folded words.
func holds(words []string, texts ...string) bool {
	return len(words) == 0 || fold.Holds(strings.Join(texts, " "), words)
}

func isNamed(id, handle, typed string) bool {
	return id == typed || strings.EqualFold(handle, check.Bare(typed))
}

// excerpt cuts text to some bytes, between characters.
func excerpt(text string, length int) string {
	return strings.ToValidUTF8(text[:min(len(text), length)], "")
}

func count[T any](all []T, counts func(T) bool) (n int) {
	for _, item := range all {
		if counts(item) {
			n++
		}
	}
	return n
}
