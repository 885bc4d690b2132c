package identity

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// explainRefusal is the page for a request for access that cannot go on. Any other error is passed on as it is.
func (s *Service) explainRefusal(r *http.Request, err error) (screen, error) {
	const unknownTool = "This server does not know your tool"
	origin := s.config.Site.Origin
	if unusable, ok := errors.AsType[documentError](err); ok {
		refusal := api.Errorf(http.StatusBadRequest, "%s", unusable.Error())
		return screen{"Your tool could not be identified", unusableDocument(refusal.Message, origin)}, refusal
	}
	invalid, ok := errors.AsType[*oidc.Error](err)
	if !ok {
		return screen{}, err
	}
	refusal := api.Errorf(http.StatusBadRequest, "This app's request is not valid: %s.", invalid.Description)
	switch {
	case r.Form.Get("client_id") == s.config.Dashboard.ClientID:
		return screen{}, refusal
	case invalid == errDocumentsOff:
		const why = "It names itself by a document on the web, and this server reads none. The tool must register instead."
		return screen{unknownTool, signInAfresh(why, origin)}, refusal
	case invalid.ErrorType == oidc.InvalidClient:
		const why = "Its registration has expired, or was with another server at this address. Trying again sends the same one."
		return screen{unknownTool, signInAfresh(why, origin)}, refusal
	}
	return screen{"Your tool's request was refused", signInAfresh(refusal.Message, origin)}, refusal
}

// refuseWithoutPage answers prompt=none, where a person would have had to act. An app is never let in unasked.
func (s *Service) refuseWithoutPage(w http.ResponseWriter, r *http.Request, signedIn *browser, c client) error {
	code := "consent_required"
	if signedIn == nil {
		code = string(oidc.LoginRequired)
	}
	trusted, err := s.trustsRedirect(r.Context(), signedIn, c, r.Form)
	if err != nil {
		return err
	}
	if !trusted {
		refuseInPlace(w, code)
		return nil
	}
	target, err := s.clientRedirect(r.Form, "error", code)
	if err != nil {
		return err
	}
	http.Redirect(w, r, target, http.StatusFound)
	return nil
}

// refuseInPlace is for a prompt=none whose browser may be sent nowhere.
func refuseInPlace(w http.ResponseWriter, code string) {
	http.Error(w, code+": ask again without prompt=none.", http.StatusBadRequest)
}

// trustsRedirect reports whether a browser may be sent to a client with no click. Anyone can register any site as a client's,
// so that takes the dashboard, the person's own computer, or a client that this person has let in.
func (s *Service) trustsRedirect(ctx context.Context, signedIn *browser, c client, query url.Values) (bool, error) {
	if c.dashboard || returnsToLoopback(query) {
		return true, nil
	}
	if signedIn == nil {
		return false, nil
	}
	return postgres.Value[bool](ctx, s.db, "look for an earlier grant", `
		SELECT EXISTS (SELECT FROM grants WHERE account_id = @account AND client_id = @client)`,
		postgres.Args{"account": signedIn.AccountID, "client": c.id})
}

func returnsToLoopback(query url.Values) bool {
	_, isLoopback := op.HTTPLoopbackOrLocalhost(query.Get("redirect_uri"))
	return isLoopback
}
