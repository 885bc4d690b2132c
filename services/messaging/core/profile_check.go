package core

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

const maxTag = 32

func checkProfile(kind wire.Kind, p *wire.Profile) error {
	if err := checkDescription(p); err != nil {
		return err
	}
	if err := check.OneOf("visibility", &p.Visibility, wire.Private, wire.Public); err != nil {
		return err
	}
	if err := check.OneOf("owner_visibility", &p.OwnerVisibility, wire.Private, wire.Public); err != nil {
		return err
	}
	if err := check.Line("one_way", &p.OneWay, wire.MaxOneWay); err != nil {
		return err
	}
	if err := check.Between("capacity", p.Capacity, 0, wire.MaxCapacity); err != nil {
		return err
	}
	if kind == wire.Standing {
		return check.OneOf("admits", &p.Admits, wire.AdmitsSignedIn, wire.AdmitsEveryone, wire.AdmitsTeam)
	}
	if p.Admits != "" || p.OneWay != "" || p.Capacity != 0 || p.Queue != nil || p.Global {
		return api.Errorf(http.StatusBadRequest,
			"Only an agent takes `admits`, `one_way`, `capacity`, `queue` and `global`. Leave them out for a session.")
	}
	return nil
}

// checkDescription checks the words and links of a profile.
func checkDescription(p *wire.Profile) error {
	if err := check.Line("title", &p.Title, wire.MaxTitle); err != nil {
		return err
	}
	if err := check.Paragraphs("description", &p.Description, wire.MaxDescription); err != nil {
		return err
	}
	if err := checkLink("website", &p.Website); err != nil {
		return err
	}
	if err := checkList("social", (*[]string)(&p.Social), wire.MaxSocial, checkLink); err != nil {
		return err
	}
	if err := checkLink("image", &p.Image); err != nil {
		return err
	}
	return checkList("tags", &p.Tags, wire.MaxTags, checkTag)
}

// checkLink takes a web address as people type it, with or without https://.
func checkLink(field string, link *string) error {
	if err := check.Line(field, link, wire.MaxLink); err != nil {
		return err
	}
	if *link == "" {
		return nil
	}
	if !strings.Contains(*link, "://") {
		*link = "https://" + *link
	}
	u, err := url.Parse(*link)
	if err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Hostname() == "" || u.User != nil {
		return api.Invalid(field, "The %s must be a web address, such as https://example.com.", field)
	}
	return nil
}

func checkTag(field string, tag *string) error {
	*tag = strings.ToLower(*tag)
	if check.Line(field, tag, maxTag) != nil || strings.Contains(*tag, ",") {
		return api.Invalid(field, "A tag may have %d characters at most, and no comma.", maxTag)
	}
	return nil
}

// checkList checks each item, and drops the empty and repeated ones.
func checkList(field string, list *[]string, limit int, checkItem func(string, *string) error) error {
	var kept []string
	for _, item := range *list {
		if err := checkItem(field, &item); err != nil {
			return err
		}
		if item != "" && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
		if len(kept) > limit {
			return api.Invalid(field, "There may be %d %s at most.", limit, field)
		}
	}
	*list = kept
	return nil
}
