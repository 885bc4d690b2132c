package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/web"
)

func TestMain(m *testing.M) { Main(m) }

// estate is an account with one of everything, and the wildcards that name them.
type estate struct {
	*World
	owner, agent, spam Caller
	ids                map[string]string
}

// secrets are words that only the estate's owner may see.
var secrets = []string{"secret-agent", "secret label", "secret words", "secret-room", "secret note", "Secret project", "secret scope"}

func newEstate(t *testing.T, adjust ...func(*server.Config)) estate {
	w := Start(t, adjust...)
	e := estate{World: w, owner: w.Account("acme"), spam: w.Account("spam").Agent("bot")}
	e.agent = e.owner.Agent("secret-agent", J{"label": "secret label"})
	e.owner.OK("create", J{"name": "tavern", "kind": "public", "creator": e.agent.ID})
	room := e.agent.OK("create", J{"name": "secret-room"}).Get("channel.id").Str
	e.spam.OK("join", J{"channel": "#tavern"})
	e.ids = map[string]string{"agent": e.agent.ID, "key": "l1", "conversation": e.agent.Say("acme", "secret words").Get("channel").Str}
	e.ids["channel"], e.ids["member"] = room, e.agent.ID
	e.ids["grant"] = e.owner.OK("POST /api/identity/grants", nil).Get("tokens.0.id").Str
	e.addCases()
	e.addProject()
	return e
}

var wildcardPattern = regexp.MustCompile(`\{\w+\}`)

// path fills in the wildcards of a route.
func (e estate) path(pattern string) string {
	return wildcardPattern.ReplaceAllStringFunc(pattern, func(wildcard string) string {
		if id, ok := e.ids[harness.SampleFor(pattern, strings.Trim(wildcard, "{}"))]; ok {
			return id
		}
		return wildcard
	})
}

// serviceRows is what the services hold, without the sign-ins that a visit may make and the log of its exports.
func (e estate) serviceRows() string {
	_, rows, _ := strings.Cut(e.Dump(), "messaging.")
	return regexp.MustCompile(`(?m)^\w+\.audit(_counts)? .*$`).ReplaceAllString(rows, "")
}

var everyField = []string{"name", "x", "title", "x", "label", "x", "reason", "x", "length", "forever", "state", "dismissed", "scope", "x", "version", "1", "text", "x", "participant", "spam"}

func TestEveryRouteIsItsOwnersAlone(t *testing.T) {
	e := newEstate(t)
	owner, other, nobody := e.SignIn(e.owner), e.SignIn(e.Account("globex")), e.Browser()
	before := e.serviceRows()
	var shown strings.Builder
	for _, route := range web.Routes {
		path := e.path(route.Pattern)
		Lacks(t, path, "{")
		named := path != route.Pattern
		if route.Page != nil {
			page := owner.Open(path)
			OldEqual(t, []any{path, page.Status, page.Header.Get("Cache-Control")}, []any{path, 200, "no-store"})
			shown.WriteString(page.Body + owner.Watch(path).Text())

			OldEqual(t, nobody.Open(path).URL.Path, "/login")
			OldEqual(t, strings.Count(nobody.Watch(path).Text(), "signed-out"), 1)
			theirs := other.Open(path)
			OldEqual(t, []any{path, theirs.Status == 404}, []any{path, named})
			Lacks(t, theirs.Body+other.Watch(path).Text(), secrets...)
		}
		if route.Download != nil {
			file := owner.Open(path)
			OldEqual(t, []any{path, file.Status, file.Header.Get("Cache-Control")}, []any{path, 200, "no-store"})
			Has(t, file.Header.Get("Content-Disposition"), "attachment")
			shown.WriteString(file.Body)
			OldEqual(t, nobody.Open(path).URL.Path, "/login")
			theirs := other.Open(path)
			OldEqual(t, []any{path, theirs.Status == 404}, []any{path, named})
			Lacks(t, theirs.Body, secrets...)
		}
		if route.Action != nil {
			OldEqual(t, []any{path, nobody.Submit(path, everyField...).Status}, []any{path, 401})
			if named {
				theirs := other.Submit(path, everyField...)
				// A declined channel is as unknown as another's, and declining twice is no failure.
				declined := strings.HasSuffix(path, "/decline") && strings.Contains(theirs.Body, "no longer open")
				OldEqual(t, []any{path, theirs.Status == 404 || declined}, []any{path, true})
				Lacks(t, theirs.Body, secrets...)
			}
		}
	}
	Has(t, shown.String(), secrets...)
	Lacks(t, shown.String(), "mdk_")
	OldEqual(t, e.serviceRows(), before)
}

func TestACrossSiteFormChangesNothing(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	before := e.Dump()
	paths := []string{"/auth/sign-out", "/login", "/theme"}
	for _, route := range web.Routes {
		paths = append(paths, e.path(route.Pattern))
	}
	for _, path := range paths {
		for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://127.0.0.1:1"}}} {
			req, err := b.Request(t.Context(), path, url.Values{"name": {"x"}})
			Check(t, err)
			req.Header = header
			answer, err := b.Send(req)
			OldEqual(t, []any{path, answer.Status, err}, []any{path, 403, nil})
		}
	}
	OldEqual(t, e.Dump(), before)
}

func TestInputThatIsNotTextIsRefusedEverywhere(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	for _, route := range web.Routes {
		path := e.path(route.Pattern)
		if route.Page != nil {
			OldEqual(t, []any{path, b.Open(path + "?q=%00").Status}, []any{path, 400})
			odd := b.Open(path + "?page=x&before=-9223372036854775808&after=1e9&kind=x&state=x&agent=x&version=x&order=x")
			OldEqual(t, []any{path, odd.Status < 500}, []any{path, true})
		}
		if route.Action != nil {
			OldEqual(t, []any{path, b.Submit(path, "name", "\xff").Status}, []any{path, 400})
			Has(t, b.Submit(path, "name", strings.Repeat("x", 1<<20)).Body, "1 MiB")
		}
	}
	for _, path := range []string{"/me/agents/%00", "/me/messages/%FF", "/projects/a%0D%0Ab", "/welcome/%00", "/me/agents/x/keys/l/end"} {
		OldEqual(t, []any{path, b.Open(path).Status / 100}, []any{path, 4})
	}
}
