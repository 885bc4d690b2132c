package web

import (
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/web/remote"
)

// publicPage shows a public agent, account or channel, and a guest their own conversation with that agent.
func (s *Server) publicPage(w http.ResponseWriter, r *http.Request) error {
	handle, isHandle := strings.CutPrefix(r.URL.Path, "/@")
	if !isHandle {
		handle = "#" + r.PathValue("name")
	}
	page, found, err := s.lookUpPublic(w, r, handle)
	if err != nil {
		return err
	}
	if !found {
		return nil
	}
	chat, err := s.loadChat(w, r, page)
	if err != nil {
		return err
	}
	if has := r.Header.Get(hasHeader); has != "" && chat != nil {
		render.Page(w, r, http.StatusOK, views.ChatNews(*chat, lacking(chat.GuestConversation, has)))
		return nil
	}
	s.writeStandalonePage(w, r, http.StatusOK, page.Handle, views.PublicPage(page, s.config.Site.Origin, chat))
	return nil
}

// lookUpPublic asks with no credential, so it can find nothing private. If it finds nothing, it has answered the request.
func (s *Server) lookUpPublic(w http.ResponseWriter, r *http.Request, handle string) (page messaging.PublicPage, found bool, err error) {
	if err := s.byAddress.Take(guard.Address(r.Context())); err != nil {
		return page, false, err
	}
	page, err = messaging.Lookup.Do(r.Context(), s.anonymousClient(), messaging.LookupRequest{Handle: strings.TrimRight(handle, "/")})
	if remote.IsMissing(err) || remote.ErrLacking.Is(err) {
		s.writeStandalonePage(w, r, http.StatusNotFound, "Not found", explainWithHomeLink("Nothing public has this name."))
		return page, false, nil
	}
	if err != nil {
		return page, false, err
	}
	return page, true, nil
}

// anonymousClient calls the messaging service as nobody.
func (s *Server) anonymousClient() api.Client {
	client := api.Client{URL: s.messaging.URL, Credential: api.Token(""), Transport: s.config.Transport, Timeout: callTimeout}
	switch {
	case s.messaging.URL == "":
		client.Adapter = remote.Absent{}
	case s.messaging.Elsewhere:
		client = s.messaging.remote.Anonymous(client)
	}
	return client
}
