package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	accounts "github.com/meshdeck/meshdeck/services/identity"
)

const (
	neighbourLogin = "initech"
	neighbourBot   = neighbourLogin + "/bot"
	password       = "a sample password for the benchmark"
)

// neighbour is a second account, with a public agent, for all that takes two.
type neighbour struct {
	person
	bot api.Client
}

func (st *stage) addNeighbour(s *script) {
	s.try(func() (err error) {
		st.neighbour.person, err = st.signIn(s.ctx, neighbourLogin, accounts.ChoosePassword)
		return err
	})
	st.neighbour.bot = newAgent(s, st.neighbour.owner, "bot", messaging.Profile{Visibility: messaging.Public, Admits: messaging.AdmitsEveryone})
	do(s, messaging.AccountSet, st.neighbour.owner, messaging.AccountSetRequest{Public: new(true), Unlisted: new(false)})
	st.ids["grant"] = first(s, do(s, identity.Grants, st.owner, api.None{}).Tokens).ID
	st.ids["link"] = path.Base(st.command(s, "account", "link", neighbourLogin))
	s.try(func() (err error) {
		st.ids["request"], err = st.consentRequest(s.ctx)
		return err
	})
}

// consentRequest registers an app, and returns the query with which it asks for messaging. Nothing answers it.
func (st *stage) consentRequest(ctx context.Context) (string, error) {
	const back = "http://127.0.0.1/callback"
	body := `{"client_name": "Sample app", "redirect_uris": ["` + back + `"], "token_endpoint_auth_method": "none"}`
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, st.process.Origin+"/oauth/register", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/json")
	answer, err := st.browser.Send(req)
	var app struct {
		ID string `json:"client_id"`
	}
	if err == nil {
		err = json.Unmarshal([]byte(answer.Body), &app)
	}
	return url.Values{
		"client_id": {app.ID}, "redirect_uri": {back}, "response_type": {"code"}, "state": {"s"}, "resource": {st.process.Origin + messagingMCP},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(oauth2.GenerateVerifier())}, "code_challenge_method": {"S256"},
	}.Encode(), err
}

func (st *stage) identityReads(*script) []target {
	return []target{
		read(identity.Grants, st.owner, api.None{}), read(identity.Audit, st.owner, api.AuditRequest{}),
		read(identity.KeysOf, st.owner, identity.GrantRequest{ID: st.ids["grant"]}),
	}
}

func (st *stage) identityWrites(*script) []target {
	var browser *harness.Visitor
	loginForm := func(s *script) *url.URL {
		browser = harness.NewVisitor(st.process.Origin)
		return visit(s, browser, "/me").URL
	}
	change := write(identity.PasswordSet, st.neighbour.owner, always(identity.PasswordRequest{Current: password, Password: password}))
	// Each one counts as an attempt at the password, and only ten are allowed.
	change.samples = 5
	return []target{
		timed("form: sign in, through to the overview", "", loginForm, func(ctx context.Context, form *url.URL) error {
			answer, err := browser.Visit(ctx, form.String(), url.Values{"login": {neighbourLogin}, "password": {password}})
			if err == nil && (answer.Status != http.StatusOK || answer.URL.Path != "/me") {
				err = fmt.Errorf("it ended at %s with status %d", answer.URL.Path, answer.Status)
			}
			return err
		}),
		change,
		write(identity.Revoke, st.owner, func(s *script) identity.RevokeRequest {
			st.command(s, "account", "token", "acme")
			return identity.RevokeRequest{ID: first(s, do(s, identity.Grants, st.owner, api.None{}).Tokens).ID}
		}),
	}
}
