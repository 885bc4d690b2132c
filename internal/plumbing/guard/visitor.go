package guard

import (
	"crypto/rand"
	"net/http"
	"time"
)

// The visitor cookie tells a form that one browser sent twice from the same form sent by anyone else. A browser that is
// clicked twice drops the first answer with its cookies, so this one is set beforehand, with the form. It opens nothing alone.
const (
	visitorCookie = "visitor"
	visitorLife   = 30 * 24 * time.Hour
)

// RepeatWindow is how long the browser that spent a one-time link may send its form again.
const RepeatWindow = 5 * time.Minute

// MarkVisitor gives a browser that is shown a form its secret, unless it has one.
func (s Site) MarkVisitor(w http.ResponseWriter, r *http.Request) {
	if !s.IsMarked(r) {
		http.SetCookie(w, s.Cookie(visitorCookie, rand.Text(), visitorLife))
	}
}

// IsMarked reports whether the browser has sent its secret back, as one that keeps cookies does.
func (s Site) IsMarked(r *http.Request) bool { return s.ReadCookie(r, visitorCookie) != "" }

// Visitor returns the browser's secret. One that has none is given one that no other request has.
func (s Site) Visitor(r *http.Request) string {
	if visitor := s.ReadCookie(r, visitorCookie); visitor != "" {
		return visitor
	}
	return rand.Text()
}

// ForgetVisitor keeps whoever uses the browser next from repeating its forms.
func (s Site) ForgetVisitor(w http.ResponseWriter) {
	http.SetCookie(w, s.Cookie(visitorCookie, "", -time.Second))
}
