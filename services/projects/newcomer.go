package projects

import (
	"context"
	"net/http"
	"net/url"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/views/ui"
)

// newcomerPath, with a code after it, is the page of an invitation that can also create an account.
const newcomerPath = "/invitation/"

// newcomerPage needs no sign-in. Only its POST uses the invitation, and each invitation creates one account at most.
func (s *Service) newcomerPage() http.Handler {
	byAddress := limit.New(s.Rates.Address)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := byAddress.Take(guard.Address(r.Context())); err != nil {
			s.refuseNewcomer(w, r, err)
			return
		}
		if err := s.serveNewcomer(w, r); err != nil {
			s.refuseNewcomer(w, r, err)
		}
	})
}

func (s *Service) refuseNewcomer(w http.ResponseWriter, r *http.Request, err error) {
	refusal := s.Explain(r.Context(), err)
	body := ui.Explanation(refusal.Message, "Sign in", "/")
	render.Page(w, r, refusal.Status, ui.StandalonePage("This invitation does not work", render.Theme(s.Site, r), body))
}

func (s *Service) serveNewcomer(w http.ResponseWriter, r *http.Request) error {
	code := r.PathValue("code")
	admits, err := postgres.InTx(r.Context(), s.DB, func(tx pgx.Tx) (bool, error) { return s.admitsNewcomers(r.Context(), tx, code) })
	if err != nil {
		return err
	}
	if !admits {
		http.Redirect(w, r, joinPath+url.QueryEscape(code), http.StatusSeeOther)
		return nil
	}
	if err := guard.ParseForm(r); err != nil {
		return err
	}
	form := ui.NewForm(r.URL.EscapedPath(), r.PostForm, nil)
	if r.Method != http.MethodPost {
		return s.showNewcomerForm(w, r, http.StatusOK, form)
	}
	onward, err := s.admitNewcomer(r.Context(), code, r.PostForm.Get("login"), secret.Hash(s.Site.Visitor(r)))
	if err != nil {
		form.Refusal = s.Explain(r.Context(), err)
		return s.showNewcomerForm(w, r, form.Refusal.Status, form)
	}
	http.Redirect(w, r, onward, http.StatusSeeOther)
	return nil
}

func (s *Service) showNewcomerForm(w http.ResponseWriter, r *http.Request, status int, form *ui.Form) error {
	code := r.PathValue("code")
	invitation, err := s.findInvitation(r.Context(), s.DB, code, "")
	if err != nil {
		return err
	}
	body := newcomerForm(form, invitation.Offer, joinPath+url.QueryEscape(code))
	if invitation.AcceptedBy != "" {
		if err := checkSameBrowser(r.Context(), s.DB, invitation.ID, secret.Hash(s.Site.Visitor(r))); err != nil {
			return err
		}
		body = newcomerResumeForm(form)
	}
	s.Site.MarkVisitor(w, r)
	render.Page(w, r, status, ui.StandalonePage("Join "+invitation.ProjectName, render.Theme(s.Site, r), body))
	return nil
}

// admitNewcomer creates an account in the project, and returns the way there: through choosing how to sign in, unless it has.
func (s *Service) admitNewcomer(ctx context.Context, code, handle string, browserHash []byte) (string, error) {
	return postgres.InTx(ctx, s.DB, func(tx pgx.Tx) (string, error) {
		invitation, err := s.lockInvitation(ctx, tx, code, "")
		if err != nil {
			return "", err
		}
		// Its inviter may have stopped administering while this waited for the lock.
		admits, err := s.admitsNewcomers(ctx, tx, code)
		if err != nil {
			return "", err
		}
		if !admits {
			return "", errNoInvitation
		}
		account := invitation.AcceptedBy
		if account == "" {
			account, err = s.createNewcomer(ctx, tx, invitation.Offer, handle, browserHash)
		} else {
			err = checkSameBrowser(ctx, tx, invitation.ID, browserHash)
		}
		if err != nil {
			return "", err
		}
		project := "/projects/" + invitation.ProjectID
		welcome, err := s.accounts.Welcome(ctx, tx, account)
		if err != nil {
			return "", err
		}
		if welcome == "" {
			return project, nil
		}
		return welcome + "?" + url.Values{"next": {project}}.Encode(), nil
	})
}

// checkSameBrowser refuses a used invitation to all but the browser that created an account by it.
// That one may ask again, since it may have dropped the only way into the account.
func checkSameBrowser(ctx context.Context, db postgres.DB, invitationID string, browserHash []byte) error {
	same, err := postgres.Value[bool](ctx, db, "check who used an invitation", `
		SELECT EXISTS (SELECT FROM invitations WHERE id = @id AND visitor = @browser)`,
		postgres.Args{"id": invitationID, "browser": browserHash})
	if err != nil {
		return err
	}
	if !same {
		return errNoInvitation
	}
	return nil
}

// createNewcomer returns the new account's id.
func (s *Service) createNewcomer(ctx context.Context, tx pgx.Tx, offer wire.Offer, handle string, browserHash []byte) (string, error) {
	account, err := s.accounts.Create(ctx, tx, handle)
	if err != nil {
		return "", err
	}
	return account, s.acceptInvitation(ctx, tx, offer, audit.Actor{Account: account, App: "Invitation page"}, browserHash)
}
