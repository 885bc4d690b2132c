package handlers

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

// queryWith returns the named parts of the query.
func (r *Request) queryWith(names ...string) url.Values {
	query := url.Values{}
	for _, name := range names {
		query[name] = r.Query[name]
	}
	return query
}

// number reads a whole number from the query. It is nil if there is none.
func (r *Request) number(name string) *int64 {
	n, err := strconv.ParseInt(r.Query.Get(name), 10, 64)
	if err != nil {
		return nil
	}
	return &n
}

var dateSeparators = strings.NewReplacer("/", "-", ".", "-")

// midnight reads a date from the query, as the start of that day in the reader's zone and some days later. No date is "".
func (r *Request) midnight(name string, daysLater int) (string, error) {
	typed := strings.TrimSpace(r.Query.Get(name))
	if typed == "" {
		return "", nil
	}
	date, err := time.Parse("2006-1-2", dateSeparators.Replace(typed))
	if err != nil {
		return "", api.Invalid(name, "Write a date with its year first, such as 2030-01-31.")
	}
	start := zone.StartOfDay(r.Now.Location(), date.Year(), date.Month(), date.Day()+daysLater)
	return check.BoundTime(start).Format(time.RFC3339), nil
}

// wholeNumber reads a field in which empty is 0. Anything else that is no number becomes one that every range refuses.
func wholeNumber(typed string) int {
	n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(typed), "0"), 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}
