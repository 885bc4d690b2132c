package web

import (
	"net/http"

	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/views/ui"
)

var forgetRoutes = []Route{
	form("/me/messages/{channel}/{seq}/erase", handlers.MessageEraseForm, handlers.MessageErase).
		needs(messaging.Erase.Spec),
	form("/me/messages/{channel}/delete", handlers.ChannelDeleteForm, handlers.ChannelDelete).
		needs(messaging.ChannelDelete.Spec),
	form("/me/channels/{channel}/delete", handlers.ChannelDeleteForm, handlers.ChannelDelete).
		needs(messaging.ChannelDelete.Spec),
	form("/projects/{project}/ledger/{entry}/erase", handlers.LedgerEraseForm, handlers.LedgerErase).
		needs(projects.EraseEntry.Spec),

	page("/me/settings/data", handlers.SettingsData).
		needs(messaging.GetRetention.Spec),
	form("/me/settings/data/retention", handlers.RetentionSetForm, handlers.RetentionSet).
		needs(messaging.RetentionSet.Spec),
	form("/me/settings/data/delete", handlers.AccountDeleteForm, handlers.AccountDelete).
		needs(identity.AccountDelete.Spec),
}

func (s *Server) accountDeleted(w http.ResponseWriter, r *http.Request) error {
	const text = "Its keys, tokens and sign-ins have stopped working, and its messages are erased."
	s.writeStandalonePage(w, r, http.StatusOK, "Your account is deleted", ui.Explanation(text, "Sign in to another", StartPath))
	return nil
}
