package projects

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/views/ui"
)

// newcomerPath, with a code after it, is the page of an invitation that can also make an account.
const newcomerPath = "/invitation/"

// newcomerPage needs no sign-in. Only its POST spends the invitation, and each invitation makes one account at most.
func (s *Service) newcomerPage() http.Handler {
	byAddress := limit.New(s.Rates.Address)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := byAddress.Take(guard.Address(r.Context()))
		if err == nil {
			err = s.serveNewcomer(w, r)
		}
		if err != nil {
			refusal := s.Explain(r.Context(), err)
			body := ui.Explanation(refusal.Message, "Sign in", "/")
			render.Page(w, r, refusal.Status, ui.StandalonePage("This invitation does not work", render.Theme(s.Site, r), body))
		}
	})
}

func (s *Service) serveNewcomer(w http.ResponseWriter, r *http.Request) error {
	ctx, code := r.Context(), r.PathValue("code")
	join := joinPath + url.QueryEscape(code)
	if !s.newcomers {
		http.Redirect(w, r, join, http.StatusSeeOther)
		return nil
	}
	if err := guard.ParseForm(r); err != nil {
		return err
	}
	status, form := http.StatusOK, ui.NewForm(r.URL.EscapedPath(), r.PostForm, nil)
	if r.Method == http.MethodPost {
		welcome, err := s.admitNewcomer(ctx, code, r.PostForm.Get("login"), secret.Hash(s.Site.Visitor(r)))
		if err == nil {
			http.Redirect(w, r, cmp.Or(welcome, "/"), http.StatusSeeOther)
			return nil
		}
		form.Refusal = s.Explain(ctx, err)
		status = form.Refusal.Status
	}
	o, err := s.findOffer(ctx, s.DB, code, "")
	if err != nil {
		return err
	}
	if o.acceptedBy != "" {
		return errNoInvitation
	}
	s.Site.MarkVisitor(w, r)
	render.Page(w, r, status, ui.StandalonePage("Join "+o.ProjectName, render.Theme(s.Site, r), newcomerForm(form, o.Offer, join)))
	return nil
}

// admitNewcomer makes an account in the project, and returns the path at which it gets its password, unless it has one.
// The browser that has just done so may ask again, since it may have dropped the only way into that account.
func (s *Service) admitNewcomer(ctx context.Context, code, handle string, visitor []byte) (welcome string, err error) {
	err = postgres.Tx(ctx, s.DB, func(tx pgx.Tx) error {
		o, err := s.lockOffer(ctx, tx, code, "")
		if err != nil {
			return err
		}
		account := o.acceptedBy
		if account == "" {
			account, err = s.createNewcomer(ctx, tx, o, handle, visitor)
		} else {
			err = tx.QueryRow(ctx, `SELECT FROM invitations WHERE id = $1 AND visitor = $2 AND accepted_at > now() - $3::interval`,
				o.ID, visitor, guard.RepeatWindow).Scan()
		}
		if err != nil {
			return postgres.IfMissing(err, errNoInvitation)
		}
		welcome, err = s.accounts.Welcome(ctx, tx, account)
		return err
	})
	return welcome, err
}

func (s *Service) createNewcomer(ctx context.Context, tx pgx.Tx, o offered, handle string, visitor []byte) (string, error) {
	account, err := s.accounts.Create(ctx, tx, handle)
	if err != nil {
		return "", err
	}
	return account, s.accept(ctx, tx, o, audit.Actor{Account: account, App: "Invitation page"}, visitor)
}
