package main

import (
	"errors"
	"strings"

	"github.com/meshdeck/meshdeck/services/identity"
)

// company is the flags of sign-in through a company's own provider.
type company struct {
	Issuer       string   `placeholder:"URL" help:"An OpenID Connect provider through which people may sign in."`
	ClientID     string   `name:"client-id" placeholder:"ID" help:"Meshdeck's client there. Its redirect URI is the public URL and /login/company/callback."`
	ClientSecret string   `placeholder:"SECRET" help:"That client's secret. Prefer the variable, which other users cannot see."`
	Domain       []string `placeholder:"DOMAIN" help:"Let in only people with a verified address at one of these domains."`
	Group        []string `placeholder:"GROUP" help:"Let in only members of one of these groups."`
	Anyone       bool     `help:"Let in everyone whom the provider signs in."`
	GroupsClaim  string   `default:"groups" placeholder:"CLAIM" help:"The claim that lists a person's groups (${default})."`
	Scope        []string `placeholder:"SCOPE" help:"Scopes to ask for besides openid, email and profile."`
	Name         string   `default:"your company" placeholder:"NAME" help:"What follows \"Sign in with\" on the button (${default})."`
}

func (c company) config() (*identity.Company, error) {
	if strings.TrimSpace(c.Issuer) == "" {
		if c.ClientID+c.ClientSecret != "" || len(c.Domain)+len(c.Group) > 0 || c.Anyone {
			return nil, errors.New("the other --oidc flags do nothing without --oidc-issuer")
		}
		return nil, nil
	}
	config := &identity.Company{
		Issuer: c.Issuer, ClientID: c.ClientID, ClientSecret: c.ClientSecret, Name: c.Name,
		Domains: c.Domain, Groups: c.Group, Anyone: c.Anyone, GroupsClaim: c.GroupsClaim, Scopes: c.Scope,
	}
	return config, config.Check()
}
