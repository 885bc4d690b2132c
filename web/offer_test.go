package web

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryNeedNamesARoute(t *testing.T) {
	for address := range needs {
		pattern, _, _ := strings.Cut(address, "?")
		if !slices.ContainsFunc(Routes, func(route Route) bool { return route.Pattern == pattern }) {
			t.Errorf("%s is no route", address)
		}
	}
}
