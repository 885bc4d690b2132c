package main

import (
	"errors"
	"log/slog"
	"strings"

	"github.com/meshdeck/meshdeck/services/identity"
)

// companyFlags is the flags of sign-in through a company's own provider.
type companyFlags struct {
	Issuer       string   `placeholder:"URL" help:"An OpenID Connect provider through which people may sign in."`
	ClientID     string   `name:"client-id" placeholder:"ID" help:"Meshdeck's client there. Its redirect URI is the public URL and /login/company/callback."`
	ClientSecret string   `placeholder:"SECRET" help:"That client's secret. Prefer the variable, which other users cannot see."`
	Domain       []string `placeholder:"DOMAIN" help:"Let in only people with a verified address at one of these domains."`
	Group        []string `sep:"none" placeholder:"GROUP" help:"Let in only members of this group. Repeat the flag, or give one to a line, for more."`
	Anyone       bool     `help:"Let in everyone whom the provider signs in."`
	GroupsClaim  string   `default:"groups" placeholder:"CLAIM" help:"The claim that lists a person's groups (${default})."`
	Scope        []string `placeholder:"SCOPE" help:"Scopes to ask for besides openid, email and profile."`
	Name         string   `default:"your company" placeholder:"NAME" help:"What follows \"Sign in with\" on the button (${default})."`
}

// config is nil if company sign-in is off.
func (c companyFlags) config() (*identity.Company, error) {
	if strings.TrimSpace(c.Issuer) == "" {
		if c.ClientID+c.ClientSecret != "" || len(c.Domain)+len(c.Group) > 0 || c.Anyone {
			return nil, errors.New("the other --oidc flags do nothing without --oidc-issuer")
		}
		return nil, nil
	}
	// A group's name may hold commas and spaces, as CN=eng,OU=x does, so only a line's end separates two.
	groups := strings.Split(strings.Join(c.Group, "\n"), "\n")
	for _, group := range groups {
		if strings.Contains(group, ",") && !strings.Contains(group, "=") {
			slog.Warn("--oidc-group is taken as one group, commas and all: for several, repeat the flag or give one to a line",
				"group", group)
		}
	}
	config := &identity.Company{
		Issuer: c.Issuer, ClientID: c.ClientID, ClientSecret: c.ClientSecret, Name: c.Name,
		Domains: splitWords(c.Domain), Groups: groups, Anyone: c.Anyone, GroupsClaim: c.GroupsClaim, Scopes: splitWords(c.Scope),
	}
	if err := config.Check(); err != nil {
		return nil, err
	}
	return config, nil
}
