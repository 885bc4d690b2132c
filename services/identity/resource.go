package identity

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
)

// bothServices is the audience that a machine asks for. Its grant has the two services' own.
const bothServices auth.Audience = "machine"

var projectPathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^` + projects.MCPPathOf(`([\w-]{1,64})`) + `$`)
})

var errOtherProject = &oidc.Error{
	ErrorType:   "invalid_target",
	Description: "this token is for another project: sign in at that project's address",
}

var errWrongResource = &oidc.Error{
	ErrorType:   "invalid_target",
	Description: "a token is for one service: ask for this server's /mcp or its /api/mcp",
}

// resource is what a client asks to reach (RFC 8707).
type resource struct {
	audience auth.Audience
	// fixedProject is set for a project's own MCP address.
	fixedProject string
}

func (r resource) isMachine() bool { return r.audience == bothServices }

// audiences is the services that a grant for the resource opens.
func (r resource) audiences() []auth.Audience {
	if r.isMachine() {
		return []auth.Audience{auth.Messaging, auth.Projects}
	}
	return []auth.Audience{r.audience}
}

// offeredScopes is all that a client may ask for there.
func (r resource) offeredScopes() []string {
	var scopes []string
	for _, audience := range r.audiences() {
		scopes = append(scopes, auth.Scopes[audience]...)
	}
	return scopes
}

// resourceOf is the one resource that a request names. A client that names none gets messaging.
func (s *Service) resourceOf(form url.Values) (resource, error) {
	if len(form["resource"]) > 1 {
		return resource{}, errWrongResource
	}
	address, err := url.Parse(strings.TrimRight(form.Get("resource"), "/"))
	if err != nil {
		return resource{}, errWrongResource
	}
	if address.Host != "" && !s.config.Site.Answers(address.Host) {
		return resource{}, errWrongResource
	}
	return resourceAt(address.Path)
}

func resourceAt(path string) (resource, error) {
	switch path {
	case "":
		return resource{audience: auth.Messaging}, nil
	case api.MachineResource:
		return resource{audience: bothServices}, nil
	}
	// Whether there is such a project is not said: only the consent page looks, among the person's own.
	if match := projectPathPattern().FindStringSubmatch(path); match != nil {
		return resource{audience: auth.Projects, fixedProject: match[1]}, nil
	}
	for audience, paths := range auth.Resources {
		if slices.Contains(paths[:], path) {
			return resource{audience: audience}, nil
		}
	}
	return resource{}, errWrongResource
}

// checkResource refuses a trade that names a resource which the offered token's grant is not for.
func (s *Service) checkResource(form url.Values, offered offeredToken) error {
	if !form.Has("resource") {
		return nil
	}
	asked, err := s.resourceOf(form)
	if err != nil {
		return err
	}
	for _, audience := range asked.audiences() {
		if !slices.Contains(offered.Audiences, audience) {
			return errWrongResource
		}
	}
	if asked.fixedProject != "" && offered.ProjectID != "" && asked.fixedProject != offered.ProjectID {
		return errOtherProject
	}
	return nil
}
