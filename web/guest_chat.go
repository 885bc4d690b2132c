package web

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// A guest's secret is in a cookie for each agent, and nowhere else: the dashboard stores nothing of a guest.

const (
	// guestLife is how long the service keeps a guest that makes no call.
	guestLife = 7 * 24 * time.Hour
	// guestWait is how many seconds the page's script is kept waiting for a reply, which is less than most proxies allow.
	guestWait = 25
)

var (
	errNoCookies = api.Errorf(http.StatusBadRequest,
		"Not sent, since this browser did not send our cookie back. Allow cookies for this site, then send it again.")
	errChatExpired = api.Errorf(http.StatusGone, "Not sent. Send it again to start a new conversation.")
)

func guestCookie(agent messaging.PublicPage) string { return "guest_" + agent.ID }

// guestClient calls the messaging service for a visitor, whose own address its limits then count.
func (s *Server) guestClient(r *http.Request, secret string) api.Client {
	client := api.Client{
		URL: s.messaging.URL, Credential: api.Token(secret), Transport: s.config.Transport, Timeout: callTimeout + guestWait*time.Second,
		Header: s.config.Site.Forward(r.Context(), !s.messaging.Elsewhere),
	}
	if s.messaging.Elsewhere {
		client.Transport = s.config.Outside
	}
	return client
}

// loadChat loads a visitor's conversation with an agent, if they have one. It is nil where they neither have nor can start one.
func (s *Server) loadChat(w http.ResponseWriter, r *http.Request, agent messaging.PublicPage) (*views.GuestChat, error) {
	site := s.config.Site
	secret := site.ReadCookie(r, guestCookie(agent))
	chat := &views.GuestChat{
		Agent: agent.Handle,
		Open:  agent.Kind == messaging.Standing && agent.Admits == messaging.AdmitsEveryone && agent.OneWay == "",
		Form:  ui.NewForm(views.ChatPath(agent.Handle), url.Values{"client_id": {rand.Text()}}, nil),
	}
	if secret == "" && !chat.Open {
		return nil, nil
	}
	site.MarkVisitor(w, r)
	if secret == "" {
		return chat, nil
	}
	var in messaging.GuestHistoryRequest
	// What is no number reads as zero.
	if after, _ := strconv.ParseUint(r.URL.Query().Get("after"), 10, 32); after > 0 {
		in = messaging.GuestHistoryRequest{After: int64(after), Wait: guestWait}
	}
	conversation, err := messaging.GuestHistory.Do(r.Context(), s.guestClient(r, secret), in)
	if api.HasStatus(err, http.StatusUnauthorized) {
		s.deleteCookie(w, guestCookie(agent))
		chat.Expired = true
		return chat, nil
	}
	if err != nil {
		return nil, err
	}
	http.SetCookie(w, site.Cookie(guestCookie(agent), secret, guestLife))
	chat.GuestConversation = conversation
	return chat, nil
}

// lacking picks the messages that are new or newly erased to a page that has these: its channel, the number of its newest message,
// and those of its erased ones.
func lacking(conversation messaging.GuestConversation, has string) []messaging.Message {
	words := strings.Fields(has)
	if len(words) < 2 || words[0] != conversation.Channel {
		return conversation.Messages
	}
	newest, _ := strconv.ParseInt(words[1], 10, 64)
	return slices.DeleteFunc(slices.Clone(conversation.Messages), func(m messaging.Message) bool {
		return m.Seq <= newest && (!m.Removed || slices.Contains(words[2:], strconv.FormatInt(m.Seq, 10)))
	})
}

// sendAsGuest takes the chat box's form. If that is refused, the agent's page is shown with what was typed.
func (s *Server) sendAsGuest(w http.ResponseWriter, r *http.Request) error {
	agent, found, err := s.lookUpPublic(w, r, r.PathValue("handle"))
	if err != nil {
		return err
	}
	if !found {
		return nil
	}
	if err := s.deliverForGuest(w, r, agent); err != nil {
		return s.refuseGuest(w, r, agent, err)
	}
	http.Redirect(w, r, views.PublicPath(agent.Handle)+"#chat", http.StatusSeeOther)
	return nil
}

func (s *Server) refuseGuest(w http.ResponseWriter, r *http.Request, agent messaging.PublicPage, failure error) error {
	chat, err := s.loadChat(w, r, agent)
	if err != nil {
		// The conversation cannot be shown, but what was typed must not be lost.
		chat = &views.GuestChat{Agent: agent.Handle, Open: true}
	}
	if chat == nil {
		return failure
	}
	refusal := s.explain(r, failure).At("")
	refusal.SetRetryAfter(w.Header())
	if messaging.ErrAlreadyDone.Is(failure) {
		// With its old id the form could never be sent.
		r.PostForm.Set("client_id", rand.Text())
	}
	chat.Form = ui.NewForm(views.ChatPath(agent.Handle), r.PostForm, refusal)
	s.writeStandalonePage(w, r, refusal.Status, agent.Handle, views.PublicPage(agent, s.config.Site.Origin, chat))
	return nil
}

// deliverForGuest sends what was posted, and makes the visitor a guest with their first message.
func (s *Server) deliverForGuest(w http.ResponseWriter, r *http.Request, agent messaging.PublicPage) error {
	site, text := s.config.Site, api.UnixLines(r.PostForm.Get("text"))
	// Only this browser can repeat the id, which for a first message is as good as the guest's secret.
	clientID := api.Fingerprint(site.Visitor(r) + r.PostForm.Get("client_id") + agent.ID + text)
	if secret := site.ReadCookie(r, guestCookie(agent)); secret != "" {
		in := messaging.SendRequest{To: agent.ID, Text: text, ClientID: clientID}
		_, err := messaging.Send.Do(r.Context(), s.guestClient(r, secret), in)
		if api.HasStatus(err, http.StatusUnauthorized) {
			return errChatExpired
		}
		return err
	}
	// A browser that keeps no cookies would never see a reply.
	if !site.IsMarked(r) {
		return errNoCookies
	}
	in := messaging.GuestRequest{To: agent.ID, Text: text, ClientID: clientID}
	guest, err := messaging.GuestSend.Do(r.Context(), s.guestClient(r, ""), in)
	if err != nil {
		return err
	}
	http.SetCookie(w, site.Cookie(guestCookie(agent), guest.Secret, guestLife))
	return nil
}

// leaveChatAddress takes a browser that asks for the form's address, as after a refusal, back to the agent's page.
func leaveChatAddress(w http.ResponseWriter, r *http.Request) {
	page := url.URL{Path: "/@" + r.PathValue("handle")}
	http.Redirect(w, r, page.EscapedPath(), http.StatusFound)
}
