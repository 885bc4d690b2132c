package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// LedgerEraseForm asks a lead before an entry's text is erased.
func LedgerEraseForm(ctx context.Context, r *Request) (views.Page, error) {
	if _, err := r.loadProjectAs(ctx, projects.Lead); err != nil {
		return views.Page{}, err
	}
	entry, err := projects.GetEntry.Do(ctx, r.projectClient(), projects.Ref{ID: r.Param("entry")})
	if err != nil {
		return views.Page{}, err
	}
	back := r.projectPath("ledger")
	if entry.Erased && r.Refusal == nil {
		return wrongStateDialog("Nothing to erase", "The text of this entry is gone already. "+entry.Content, back), nil
	}
	return dialog(views.Projects, "Erase this entry's text?", views.LedgerEraseForm(r.form(nil), entry, back)), nil
}

// LedgerErase erases it.
func LedgerErase(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.EraseEntry.Do(ctx, r.projectClient(), projects.Ref{ID: r.Param("entry")})
	if err != nil {
		return Outcome{}, err
	}
	return r.stayInProject(doneOrAlready(effect, "Erased the entry's text", "That entry was erased already"), "ledger"), nil
}
