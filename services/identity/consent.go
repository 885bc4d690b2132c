package identity

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/views/ui"
)

const consentPath = "/consent"

// consent is what a person agreed to.
type consent struct {
	ask
	// access says it in words.
	access   string
	project  string
	canWrite bool
}

// question is the consent page.
type question struct {
	ask
	login string
	// returnsTo is where the browser goes next, and userCode the code of a device, which has no browser.
	returnsTo, userCode string
	projects            []projects.Listing
}

func (s *Service) consent(w http.ResponseWriter, r *http.Request) (screen, error) {
	query := r.URL.Query()
	a, err := s.vet(r.Context(), query)
	if refusal, ok := errors.AsType[*oidc.Error](err); ok {
		err = api.Errorf(http.StatusBadRequest, "This app's request is not valid: %s.", refusal.Description)
	} else if err == nil && a.client.dashboard {
		err = api.Errorf(http.StatusBadRequest, "The dashboard needs no consent.")
	}
	if err != nil {
		return screen{}, err
	}
	target, _ := url.Parse(query.Get("redirect_uri"))
	guard.AllowFormTo(w, target.Scheme)
	q := question{ask: a, returnsTo: target.Host}
	if target.Scheme != "https" && target.Scheme != "http" {
		q.returnsTo = target.Scheme + "://" + target.Host
	}
	return s.askOwner(w, r, q, func(b *browser, agreed *consent) (screen, error) {
		next, err := s.answerClient(query, "error", "access_denied")
		if agreed != nil {
			next, err = s.grantCode(r.Context(), b, *agreed, query)
		}
		if err == nil {
			http.Redirect(w, r, next, http.StatusSeeOther)
		}
		return screen{}, err
	})
}

// askOwner shows the question, and hands its answer to decide: what was agreed, or nil for no.
func (s *Service) askOwner(w http.ResponseWriter, r *http.Request, q question, decide func(*browser, *consent) (screen, error)) (screen, error) {
	ctx := r.Context()
	b, err := s.requireSignIn(w, r)
	if b == nil {
		return screen{}, err
	}
	q.login = b.login
	if q.audience == auth.Projects {
		if q.projects, err = s.services.Projects(ctx, b.account); err != nil {
			return screen{}, err
		}
	}
	show := func(refusal error) (screen, error) {
		return screen{"Connect " + ui.Plain(q.client.name) + "?", consentForm(ui.NewForm(r.URL.RequestURI(), r.PostForm, refusal), q)}, refusal
	}
	if r.Method != http.MethodPost {
		return show(nil)
	}
	if r.PostForm.Get("decision") != "allow" {
		return decide(b, nil)
	}
	agreed, err := q.agree(r.PostForm)
	if err != nil {
		return show(err)
	}
	return decide(b, &agreed)
}

// requireSignIn returns the signed-in browser, or nil once it has sent one that is not to the sign-in page.
func (s *Service) requireSignIn(w http.ResponseWriter, r *http.Request) (*browser, error) {
	b, err := s.signedIn(r.Context(), r.Header)
	if b == nil && err == nil {
		http.Redirect(w, r, askToSignIn(r.URL.Path, r.URL.Query()), http.StatusSeeOther)
	}
	return b, err
}

func (q question) agree(form url.Values) (consent, error) {
	if q.audience != auth.Projects {
		return consent{ask: q.ask, access: "Messaging"}, nil
	}
	i := slices.IndexFunc(q.projects, func(p projects.Listing) bool { return p.ID == form.Get("project") })
	if i < 0 {
		return consent{}, api.Invalid("project", "Choose one of your projects.")
	}
	level := cmp.Or(form.Get("access"), scopeRead)
	if level != scopeRead && level != scopeWrite {
		return consent{}, api.Invalid("access", "Choose what the app may do.")
	}
	return consent{ask: q.ask, project: q.projects[i].ID, canWrite: level == scopeWrite, access: q.projects[i].Name + " (" + level + ")"}, nil
}

// accessOptions puts first, as the default, what the app asked for.
func (q question) accessOptions() []ui.Option {
	options := []ui.Option{
		{Value: scopeRead, Label: "Read", Hint: "The brief, tickets, sprints and ledger."},
		{Value: scopeWrite, Label: "Read and write", Hint: "Also file tickets, work on them and plan sprints. It can fill in a blank brief, but not change one."},
	}
	if slices.Contains(q.scopes, scopeWrite) {
		slices.Reverse(options)
	}
	return options
}

func (q question) projectOptions() (options []ui.Option) {
	for _, p := range q.projects {
		options = append(options, ui.Option{Value: p.ID, Label: p.Name})
	}
	return options
}
