package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api/projects"
)

// largeReadmeSections of briefText make a file of 330 KiB.
const largeReadmeSections = 200

func (f *fixture) briefTargets(s *script) []target {
	const importBrief = "/projects/{project}/brief/import"
	var readme strings.Builder
	for i := range largeReadmeSections {
		fmt.Fprintf(&readme, "## %s %d\n\n%s\n", projects.BriefFields[i%len(projects.BriefFields)], i, briefText)
	}
	discard := func(s *script) {
		s.try(func() error {
			_, err := f.browser.Visit(s.ctx, f.address(s, "/projects/{project}/brief/discard"), url.Values{})
			return err
		})
	}
	return []target{
		f.form(s, "/projects/{project}/brief/draft", http.StatusSeeOther, func(*script) url.Values {
			return url.Values{"scope": {briefText + rand.Text()}, "base.scope": {"1000000"}}
		}),
		f.form(s, importBrief, http.StatusSeeOther, always(url.Values{"text": {readme.String()}})).with("330 KiB, kept for its sections"),
		f.form(s, importBrief, http.StatusSeeOther, after(discard, url.Values{"source": {readme.String()}, "existing": {"add"}})).
			with("330 KiB to a draft"),
	}
}
