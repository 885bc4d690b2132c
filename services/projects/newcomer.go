package projects

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/limit"
	"github.com/meshdeck/meshdeck/internal/render"
	"github.com/meshdeck/meshdeck/views/ui"
)

// newcomerPath, with a code after it, is the page of an invitation that can also make an account.
const newcomerPath = "/invitation/"

// newcomerPage needs no sign-in. Only its POST spends the invitation, and each invitation makes one account at most.
func (s *Service) newcomerPage() http.Handler {
	byAddress := limit.New(s.Rates.Address)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, code := r.Context(), r.PathValue("code")
		join := joinPath + url.QueryEscape(code)
		if s.Enrol == nil {
			http.Redirect(w, r, join, http.StatusSeeOther)
			return
		}
		var offer wire.Offer
		err := cmp.Or(byAddress.Take(guard.Address(ctx)), guard.ParseForm(r))
		if err == nil {
			offer, err = s.offer(ctx, s.DB, code)
		}
		if err != nil {
			refusal := s.Explain(ctx, err)
			render.Page(w, r, refusal.Status, ui.Doorway("This invitation does not work", render.Theme(s.Site, r), ui.Explanation(refusal.Message, "Sign in", "/")))
			return
		}
		status := http.StatusOK
		if r.Method == http.MethodPost {
			var welcome string
			_, err = s.accept(ctx, code, func() (account wire.Named, err error) {
				account, welcome, err = s.Enrol(ctx, r.PostForm.Get("login"))
				return account, err
			})
			if err == nil {
				http.Redirect(w, r, welcome, http.StatusSeeOther)
				return
			}
			err = s.Explain(ctx, err)
			status = api.AsError(err).Status
		}
		form := ui.NewForm(r.URL.EscapedPath(), r.PostForm, err)
		render.Page(w, r, status, ui.Doorway("Join "+offer.ProjectName, render.Theme(s.Site, r), newcomerForm(form, offer, join)))
	})
}
