package identity

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// googleIssuer verifies any address for anyone who can read its mail, and vouches for a company's own accounts with `hd`.
const googleIssuer = "https://accounts.google.com"

// Company is an OpenID Connect provider through which people sign in, and which of its people may.
type Company struct {
	Issuer, ClientID, ClientSecret string
	// Name follows "Sign in with".
	Name string
	// A person must match Domains if there are any, and Groups if there are any. Having neither takes Anyone.
	Domains, Groups []string
	Anyone          bool
	GroupsClaim     string
	// Scopes are asked for besides the standard ones.
	Scopes []string
}

// Check tidies the settings as people type them, and refuses unsafe ones.
func (c *Company) Check() error {
	for _, value := range []*string{&c.Issuer, &c.ClientID, &c.ClientSecret, &c.GroupsClaim} {
		*value = strings.TrimSpace(*value)
	}
	c.Issuer = strings.TrimSuffix(c.Issuer, "/.well-known/openid-configuration")
	c.Domains = tidy(c.Domains, func(domain string) string { return strings.ToLower(strings.Trim(domain, "@ \t\r\n")) })
	c.Groups, c.Scopes = tidy(c.Groups, strings.TrimSpace), tidy(c.Scopes, strings.TrimSpace)
	limited := len(c.Domains)+len(c.Groups) > 0
	switch {
	case !isSecureURL(c.Issuer):
		return fmt.Errorf("--oidc-issuer %q must be a URL that starts with https://, unless it is on this machine", c.Issuer)
	case c.ClientID == "":
		return errors.New("--oidc-issuer needs --oidc-client-id")
	case !limited && !c.Anyone:
		return errors.New("say who may sign in with --oidc-domain or --oidc-group, " +
			"or pass --oidc-anyone if the provider already decides that")
	case limited && c.Anyone:
		return errors.New("--oidc-anyone contradicts --oidc-domain and --oidc-group: pass one or the other")
	}
	return nil
}

func isSecureURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	return parsed.Host != "" && (parsed.Scheme == "https" || (parsed.Scheme == "http" && guard.IsLoopback(parsed.Hostname())))
}

// tidy cleans each value, and drops those that are then empty.
func tidy(values []string, clean func(string) string) []string {
	var kept []string
	for _, value := range values {
		if cleaned := clean(value); cleaned != "" {
			kept = append(kept, cleaned)
		}
	}
	return kept
}

// claims is what a provider says of a person.
type claims map[string]json.RawMessage

// text is "" for a claim that is missing, or is not a string.
func (c claims) text(name string) string {
	var value string
	_ = json.Unmarshal(c[name], &value)
	return value
}

// list reads a lone value as a list of one, which is how some providers send it.
func (c claims) list(name string) []string {
	var values []string
	if err := json.Unmarshal(c[name], &values); err != nil {
		return []string{c.text(name)}
	}
	return values
}

// emailVerified takes the text "true" too, which some providers send.
func (c claims) emailVerified() bool {
	return strings.Trim(string(c["email_verified"]), `"`) == "true"
}

// checkAllowed refuses a person who is outside the domains or groups, and tells them which.
func (c Company) checkAllowed(person claims) error {
	if err := c.checkDomain(person); err != nil {
		return err
	}
	return c.checkGroup(person)
}

func (c Company) checkDomain(person claims) error {
	if len(c.Domains) == 0 {
		return nil
	}
	email := person.text("email")
	at := strings.LastIndex(email, "@")
	if at < 0 || !person.emailVerified() {
		return notAllowed("Your provider has not verified an email address for you.")
	}
	domain := email[at+1:]
	if c.Issuer == googleIssuer {
		domain = person.text("hd")
	}
	for _, allowed := range c.Domains {
		// Only ASCII is folded: the Kelvin sign must not pass for a K.
		if len(allowed) == len(domain) && strings.EqualFold(allowed, domain) {
			return nil
		}
	}
	return notAllowed("%.100s is not at a domain that may sign in here.", email)
}

func (c Company) checkGroup(person claims) error {
	if len(c.Groups) == 0 {
		return nil
	}
	for _, group := range person.list(c.GroupsClaim) {
		if slices.Contains(c.Groups, group) {
			return nil
		}
	}
	return notAllowed("%.100s is not in a group that may sign in here.", cmp.Or(person.text("email"), "Your account"))
}

func notAllowed(why string, args ...any) error {
	return api.Errorf(http.StatusForbidden, why+" If that is a mistake, ask whoever runs this Meshdeck.", args...)
}
