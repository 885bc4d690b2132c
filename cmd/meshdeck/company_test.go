package main

import (
	"fmt"
	"testing"

	"github.com/alecthomas/kong"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func parseCompany(t *testing.T, args ...string) string {
	var line commandLine
	args = append(args, "--oidc-issuer", "https://id.example", "--oidc-client-id", "meshdeck")
	_, err := kong.Must(&line, kong.DefaultEnvars("MESHDECK")).Parse(args)
	Check(t, err)
	config, err := line.Serve.Serving.Company.config()
	Check(t, err)
	return fmt.Sprintf("%q %q %q", config.Groups, config.Domains, config.Scopes)
}

func TestAGroupIsNotSplitAtItsCommas(t *testing.T) {
	const want = `["CN=eng,OU=x,DC=y" "CN=Smith\\, J,OU=Sales team"] ["a.example" "b.example"] ["groups" "roles"]`
	OldEqual(t, parseCompany(t, "--oidc-group", "CN=eng,OU=x,DC=y", "--oidc-group", `CN=Smith\, J,OU=Sales team`,
		"--oidc-domain", "a.example,b.example", "--oidc-scope", "groups", "--oidc-scope", "roles"), want)

	t.Setenv("MESHDECK_OIDC_GROUP", "CN=eng,OU=x,DC=y\r\n CN=Smith\\, J,OU=Sales team\n")
	t.Setenv("MESHDECK_OIDC_DOMAIN", "a.example\nb.example,")
	t.Setenv("MESHDECK_OIDC_SCOPE", "groups roles")
	OldEqual(t, parseCompany(t), want)
}
