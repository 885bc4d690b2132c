package main

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAGroupIsNotSplitAtItsCommas(t *testing.T) {
	check := func(t *testing.T, args ...string) {
		line := parse(t, append(args, "--oidc-issuer", "https://id.example", "--oidc-client-id", "meshdeck")...)
		config, err := line.Serve.Serving.Company.config()
		Check(t, err)
		Equal(t, config.Groups, []string{"CN=eng,OU=x,DC=y", `CN=Smith\, J,OU=Sales team`})
		Equal(t, config.Domains, []string{"a.example", "b.example"})
		Equal(t, config.Scopes, []string{"groups", "roles"})
	}
	t.Run("flags", func(t *testing.T) {
		check(t, "--oidc-group", "CN=eng,OU=x,DC=y", "--oidc-group", `CN=Smith\, J,OU=Sales team`,
			"--oidc-domain", "a.example,b.example", "--oidc-scope", "groups", "--oidc-scope", "roles")
	})
	t.Run("variables", func(t *testing.T) {
		t.Setenv("MESHDECK_OIDC_GROUP", "CN=eng,OU=x,DC=y\r\n CN=Smith\\, J,OU=Sales team\n")
		t.Setenv("MESHDECK_OIDC_DOMAIN", "a.example\nb.example,")
		t.Setenv("MESHDECK_OIDC_SCOPE", "groups roles")
		check(t)
	})
}
