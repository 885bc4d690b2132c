package identity

import (
	"encoding/base64"
	"net/http"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
)

const (
	tripCookie = "company"
	tripLife   = 30 * time.Minute
)

var errNoTrip = api.Errorf(http.StatusBadRequest,
	"That sign-in took too long, was finished in another tab, or this browser blocks cookies. Allow cookies for this site, then try again.")

// trip is a sign-in at the provider. It lives in an encrypted cookie, so a visitor creates no row.
type trip struct {
	State, Nonce, Verifier string
	// Next is the request for access that the sign-in came from.
	Next    string
	Expires time.Time
	// The rest is set once the provider has vouched for someone who has no account yet.
	Issuer, Subject, Known, Handle string
}

func (p *provider) keepTrip(w http.ResponseWriter, t trip) error {
	t.Expires = time.Now().Add(tripLife)
	plain, err := api.Marshal(t)
	if err == nil {
		http.SetCookie(w, p.site.Cookie(tripCookie, base64.RawURLEncoding.EncodeToString(p.cookies.Seal(nil, nil, plain, nil)), tripLife))
	}
	return err
}

// tripOf returns the zero trip unless the browser has one under way.
func (p *provider) tripOf(r *http.Request) (t trip) {
	sealed, _ := base64.RawURLEncoding.DecodeString(p.site.ReadCookie(r, tripCookie))
	plain, err := p.cookies.Open(nil, nil, sealed, nil)
	if err != nil || json.Unmarshal(plain, &t) != nil || time.Now().After(t.Expires) {
		return trip{}
	}
	return t
}

func (p *provider) endTrip(w http.ResponseWriter) {
	http.SetCookie(w, p.site.Cookie(tripCookie, "", -time.Second))
}
