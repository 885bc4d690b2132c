package web_test

import (
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/web"
)

var routePatterns = sync.OnceValue(func() *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range web.Routes {
		mux.Handle(route.Pattern, http.NotFoundHandler())
	}
	return mux
})

// kindOf is the same for two addresses that differ only in their ids and filters' values.
func kindOf(address string) string {
	u, _ := url.Parse(address)
	_, pattern := routePatterns().Handler(&http.Request{URL: &url.URL{Path: u.Path}})
	if pattern == "" {
		pattern = u.Path
	}
	return strings.TrimSpace(pattern + " " + strings.Join(slices.Sorted(maps.Keys(u.Query())), ",") + " " + u.Query().Get("what"))
}

func linksOf(page harness.Answer) (addresses []string) {
	for _, rest := range strings.Split(page.Body, ` href="/`)[1:] {
		if strings.HasPrefix(rest, "me") || strings.HasPrefix(rest, "projects") {
			address, _, _ := strings.Cut(html.UnescapeString(rest[:strings.IndexByte(rest, '"')]), "#")
			addresses = append(addresses, "/"+address)
		}
	}
	return addresses
}

// crawl opens some addresses, and one of each other kind that their pages link to. It returns the pages and files that there are.
func crawl(b Browser, queue []string) (pages []harness.Answer) {
	kinds := map[string]bool{}
	for _, address := range queue {
		kinds[kindOf(address)] = true
	}
	for ; len(queue) > 0; queue = queue[1:] {
		page := b.Open(queue[0])
		if page.Status >= http.StatusInternalServerError {
			b.T.Errorf("%s answers %d", queue[0], page.Status)
		}
		if page.Status != http.StatusOK {
			continue
		}
		pages = append(pages, page)
		for _, address := range linksOf(page) {
			if kind := kindOf(address); !kinds[kind] {
				kinds[kind], queue = true, append(queue, address)
			}
		}
	}
	return pages
}

// addresses gives one for every page and download, after those of the tickets and sprints that are in other states.
func (p *proof) addresses() (all []string) {
	for _, rest := range []string{"tickets/{waiting}", "sprints/{running}", "sprints/{running}/close", "sprints/{closed}"} {
		all = append(all, p.path("/projects/{project}/"+rest))
	}
	for _, route := range web.Routes {
		if route.Page != nil || route.Download != nil {
			all = append(all, p.path(route.Pattern))
		}
	}
	return all
}

// reader is an account in a browser, with its pages as they were before any hostile request.
type reader struct {
	Browser
	name  string
	pages []harness.Answer
	// known holds every path that those link to. Any other is of something new.
	known map[string]bool
}

// seatReaders signs in the owner and the stranger, at the two ends of the world's clocks.
func (p *proof) seatReaders() {
	for i, account := range []Caller{p.owner, p.stranger} {
		r := &reader{Browser: p.SignIn(account), name: account.Handle, known: map[string]bool{}}
		zone := []string{"Etc/GMT+12", "Pacific/Kiritimati"}[i]
		Has(p.T, r.Fill(r.Open("/me/settings/zone"), "zone", zone).Body, zone)
		r.pages = crawl(r.Browser, append(p.addresses(), "/me/search?q=secret", "/@acme", "/@acme/secret-agent", "/c/tavern"))
		for _, page := range r.pages {
			for _, address := range linksOf(page) {
				path, _, _ := strings.Cut(address, "?")
				r.known[path] = true
			}
		}
		OldEqual(p.T, len(r.pages) > 50, true)
		r.Transport.(*http.Transport).DisableCompression = true
		p.readers = append(p.readers, r)
	}
}

// tour loads every page and download of every reader, and those of anything new that they link to. It returns what failed.
func (p *proof) tour() (failures []string) {
	p.tours++
	Check(p.T, p.Messaging.CatchUp(p.T.Context()))
	var tours []<-chan []string
	for _, r := range p.readers {
		tours = append(tours, Later(r.tour))
	}
	for _, tour := range tours {
		failures = append(failures, <-tour...)
	}
	return failures
}

func (r *reader) tour() (failures []string) {
	var queue []string
	for _, page := range r.pages {
		queue = append(queue, page.URL.RequestURI())
	}
	for followed := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		// A download that fails breaks its connection, and a page that has other panels says so in that one.
		page, err := r.Visit(r.T.Context(), queue[0], nil)
		if err != nil || page.Status >= http.StatusInternalServerError || strings.Contains(page.Body, "went wrong on the server") {
			failures = append(failures, fmt.Sprintf("%.200s answers %s with %d (%v)", queue[0], r.name, page.Status, err))
		}
		for _, address := range linksOf(page) {
			if path, _, _ := strings.Cut(address, "?"); !r.known[path] && !followed[kindOf(path)] {
				followed[kindOf(path)], queue = true, append(queue, address)
			}
		}
	}
	return failures
}
