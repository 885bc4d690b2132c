package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/views/ui"
)

const consentPath = "/consent"

var errNotInProject = api.Errorf(http.StatusForbidden, "You are not in this project")

// consentPage is what the consent page asks.
type consentPage struct {
	accessRequest
	login string
	// returnsTo is where the browser goes next, and userCode the code of a device, which has no browser.
	returnsTo, userCode string
	returnsToLoopback   bool
	// projects is the person's, or of them the one that the request has fixed.
	projects []projects.Listing
}

// appConsent serves the consent page of an app that has sent the browser here.
func (s *Service) appConsent(w http.ResponseWriter, r *http.Request) (screen, error) {
	ctx, query := r.Context(), r.URL.Query()
	signedIn, err := s.findBrowser(ctx, r.Header)
	if err != nil {
		return screen{}, err
	}
	request, err := s.checkAuthorization(ctx, query, signedIn)
	if errors.Is(err, errSignInFirst) {
		return sendToLogin(w, r)
	}
	if err != nil {
		return s.explainRefusal(r, err)
	}
	if request.client.dashboard {
		return screen{}, api.Errorf(http.StatusBadRequest, "The dashboard needs no consent.")
	}
	target, err := url.Parse(query.Get("redirect_uri"))
	if err != nil {
		return screen{}, fmt.Errorf("read the client's redirect URI: %w", err)
	}
	guard.AllowFormTo(w, target.Scheme)
	page := consentPage{accessRequest: request, returnsTo: target.Host, returnsToLoopback: returnsToLoopback(query)}
	if target.Scheme != "https" && target.Scheme != "http" {
		page.returnsTo = target.Scheme + "://" + target.Host
	}

	if signedIn == nil {
		return sendToLogin(w, r)
	}
	return s.askForConsent(r, signedIn, page, func(agreed *consent) (screen, error) {
		next, err := s.answerApp(ctx, signedIn, agreed, query)
		if err != nil {
			return screen{}, err
		}
		http.Redirect(w, r, next, http.StatusSeeOther)
		return screen{}, nil
	})
}

// answerApp lets an app in, or with nil refuses it. It returns the address that tells the app so.
func (s *Service) answerApp(ctx context.Context, signedIn *browser, agreed *consent, query url.Values) (string, error) {
	if agreed == nil {
		return s.clientRedirect(query, "error", "access_denied")
	}
	return s.issueCode(ctx, signedIn, *agreed, query)
}

// askForConsent shows the page, and hands its form's answer to decide: what was agreed, or nil for no.
func (s *Service) askForConsent(
	r *http.Request, signedIn *browser, page consentPage, decide func(agreed *consent) (screen, error),
) (screen, error) {
	page.login = signedIn.Login
	if page.audience == auth.Projects {
		own, err := s.services.Projects(r.Context(), signedIn.AccountID)
		if err != nil {
			return screen{}, err
		}
		page.projects = slices.DeleteFunc(own, func(project projects.Listing) bool {
			return page.fixedProject != "" && project.ID != page.fixedProject
		})
	}
	show := func(refusal error) (screen, error) {
		form := ui.NewForm(r.URL.RequestURI(), r.PostForm, refusal)
		if page.fixedProject != "" && len(page.projects) == 0 {
			return screen{errNotInProject.Message, notInProject(form, page)}, errNotInProject
		}
		return screen{"Connect " + ui.Plain(page.client.name) + "?", consentForm(form, page)}, refusal
	}
	if r.Method != http.MethodPost {
		return show(nil)
	}
	if r.PostForm.Get("decision") != "allow" {
		return decide(nil)
	}
	agreed, err := page.readConsent(r.PostForm)
	if err != nil {
		return show(err)
	}
	return decide(&agreed)
}

func (p consentPage) readConsent(form url.Values) (consent, error) {
	if p.isMachine() {
		return consent{accessRequest: p.accessRequest, canWrite: true, access: "Messaging, and all of your projects (read and write)"}, nil
	}
	if p.audience != auth.Projects {
		return consent{accessRequest: p.accessRequest, access: "Messaging"}, nil
	}
	chosen := cmp.Or(p.fixedProject, form.Get("project"))
	i := slices.IndexFunc(p.projects, func(project projects.Listing) bool { return project.ID == chosen })
	if i < 0 {
		return consent{}, api.Invalid("project", "Choose one of your projects.")
	}
	project := p.projects[i]
	level := cmp.Or(form.Get("access"), auth.ScopeRead)
	if level != auth.ScopeRead && level != auth.ScopeWrite {
		return consent{}, api.Invalid("access", "Choose what the app may do.")
	}
	return consent{
		accessRequest: p.accessRequest, project: project.ID, canWrite: level == auth.ScopeWrite, access: project.Name + " (" + level + ")",
	}, nil
}

// accessOptions puts first, as the default, what the app asked for.
func (p consentPage) accessOptions() []ui.Option {
	options := []ui.Option{
		{Value: auth.ScopeRead, Label: "Read", Hint: "The brief, tickets, sprints and ledger."},
		{
			Value: auth.ScopeWrite, Label: "Read and write",
			Hint: "Also file tickets, work on them and plan sprints. It can fill in a blank brief, but not change one.",
		},
	}
	if slices.Contains(p.scopes, auth.ScopeWrite) {
		slices.Reverse(options)
	}
	return options
}

func (p consentPage) projectOptions() []ui.Option {
	var options []ui.Option
	for _, project := range p.projects {
		options = append(options, ui.Option{Value: project.ID, Label: project.Name})
	}
	return options
}
