package identity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// What an operator changes, for a provider that says too little of a person.
const (
	entraEmailAdvice = "In Entra, add the optional claims email and xms_edov to the ID token, under the app's Token configuration."
	unverifiedAdvice = "If only administrators can set an address there, as is authentik's default, start Meshdeck with --oidc-trust-email."
	overageAdvice    = "In Entra, edit the groups claim under the app's Token configuration to send only \"Groups assigned to the " +
		"application\", and assign the groups to it. Or assign an app role, and start Meshdeck with --oidc-groups-claim roles."
)

// maxLoggedNames bounds the groups or claims that one line of the log names.
const maxLoggedNames = 20

// checkAllowed refuses a person who is outside the domains or groups, or of whom the provider says too little.
func (c Company) checkAllowed(person claims) error {
	byDomain, byGroup := c.checkDomain(person), c.checkGroup(person)
	if byDomain == nil {
		return byGroup
	}
	// A sure refusal comes before one for want of a claim.
	if isOutsider(byGroup) && !isOutsider(byDomain) {
		return byGroup
	}
	return byDomain
}

func (c Company) checkDomain(person claims) error {
	if len(c.Domains) == 0 {
		return nil
	}
	email := person.text("email")
	at := strings.LastIndex(email, "@")
	if at < 0 {
		advice := "Give the person one there, and let the client have the scope email."
		if person.fromEntra() {
			advice = entraEmailAdvice
		}
		return saidTooLittle("Your provider sent no email address for you.", "the claim email is missing", advice)
	}
	domain := email[at+1:]
	if c.Issuer == googleIssuer {
		domain = person.text("hd")
	}
	// Only ASCII is folded: the Kelvin sign must not pass for a K.
	matches := func(allowed string) bool { return len(allowed) == len(domain) && strings.EqualFold(allowed, domain) }
	if !slices.ContainsFunc(c.Domains, matches) {
		return outsider(fmt.Sprintf("%.100s is not at a domain that may sign in here.", email),
			fmt.Sprintf("the domain %.100q is not in --oidc-domain", domain))
	}
	return c.checkVerified(person)
}

func (c Company) checkVerified(person claims) error {
	const told = "Your provider has not verified an email address for you."
	claim := person.verification()
	switch {
	case c.TrustEmail || (claim != "" && person.isTrue(claim)):
		return nil
	case claim == "xms_edov":
		return saidTooLittle(told, "the claim xms_edov is false", "In Entra, verify the address's domain, or use --oidc-group.")
	case claim != "":
		return saidTooLittle(told, "the claim email_verified is false", unverifiedAdvice)
	case person.fromEntra():
		return saidTooLittle(told, "the claim xms_edov is missing", entraEmailAdvice)
	}
	return saidTooLittle(told, "the claim email_verified is missing", unverifiedAdvice)
}

func (c Company) checkGroup(person claims) error {
	groups := person.list(c.GroupsClaim)
	if len(c.Groups) == 0 || slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(c.Groups, group) }) {
		return nil
	}
	if person.leavesOut(c.GroupsClaim) {
		return saidTooLittle("You are in too many groups for your provider to list them.",
			fmt.Sprintf("the claim %s was left out for its size (group overage)", c.GroupsClaim), overageAdvice)
	}
	told := fmt.Sprintf("%.100s is not in a group that may sign in here.", cmp.Or(person.text("email"), "Your account"))
	// Providers leave the claim out for someone who is in no group.
	if person.find(c.GroupsClaim) == nil {
		const cause = "the claim %s is missing: they are in no group, or --oidc-groups-claim or --oidc-scope is wrong. The claims are %s"
		return outsider(told, fmt.Sprintf(cause, c.GroupsClaim, someOf(slices.Sorted(maps.Keys(person)))))
	}
	return outsider(told, fmt.Sprintf("the claim %s has none of --oidc-group, only %s", c.GroupsClaim, someOf(groups)))
}

func someOf(names []string) string {
	if len(names) > maxLoggedNames {
		return fmt.Sprintf("%.100q and %d more", names[:maxLoggedNames], len(names)-maxLoggedNames)
	}
	return fmt.Sprintf("%.100q", names)
}
