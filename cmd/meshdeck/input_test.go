package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func parse(t *testing.T, args ...string) commandLine {
	t.Helper()
	var line commandLine
	_, err := newParser(&line).Parse(args)
	Check(t, err)
	return line
}

func TestSettingsAreReadAsPeopleTypeThem(t *testing.T) {
	for name, value := range map[string]string{
		"LISTEN": "", "DATA_DIR": " ", "SECRET_KEY_FILE": "", "LOG_LEVEL": "", "POLL_EVERY": "", "LOG_FORMAT": "json\r",
		"TRUSTED_PROXY": "127.0.0.1, 10.0.0.0/8 ::1,",
		"MESSAGING_URL": "HTTPS://Messaging.example/", "PROJECTS_URL": " https://projects.example:443// ",
	} {
		t.Setenv("MESHDECK_"+name, value)
	}
	line := parse(t)
	serving := line.Serve.Serving
	Equal(t, serving.Listen, defaultAddress)
	Equal(t, line.Storage.DataDir, "")
	Equal(t, serving.Key.SecretKeyFile, "")
	Equal(t, line.LogFormat, "json")
	config, err := serving.config(&storage{DataDir: t.TempDir()})
	Check(t, err)
	var proxies []string
	for _, network := range config.TrustedProxies {
		proxies = append(proxies, network.String())
	}
	Equal(t, proxies, []string{"127.0.0.1/32", "10.0.0.0/8", "::1/128"})
	Equal(t, config.Parts.Messaging.URL, "https://messaging.example")
	Equal(t, config.Parts.Projects.URL, "https://projects.example")
}

func TestRatesAreLimitedUnlessTheyAreTurnedOff(t *testing.T) {
	for flag, want := range map[string]limit.Rates{"serve": limit.Defaults, "--rate-limits=off": {}} {
		t.Run(flag, func(t *testing.T) {
			config, err := parse(t, flag).Serve.Serving.config(&storage{DataDir: t.TempDir()})
			Check(t, err)
			Equal(t, config.Rates, want)
		})
	}
}

func TestFlagsThatCannotWorkAreRefusedByName(t *testing.T) {
	const company = "--oidc-issuer=https://id.example --oidc-client-id=x"
	for flags, want := range map[string]string{
		"--only=, ":                 "--only needs some of",
		"--only=mail":               `not "mail"`,
		"--only=dashboard":          "the dashboard needs a service",
		"--only=dashboard,projects": "nobody could sign in",
		"--only=messaging --messaging-url=https://m.example":          "messaging runs elsewhere",
		"--only=identity --projects-url=https://p.example":            "is for the dashboard",
		"--only=dashboard,projects --dashboard-url=https://d.example": "the dashboard runs elsewhere",
		"--messaging-url=http://m.example":                            "must be https://",
		"--projects-url=https://p.example/path":                       "--projects-url",
		"--projects-client-id=x":                                      "which needs --projects-url",
		"--dashboard-url=https://d.example":                           "go together",
		"--dashboard-client-secret=short":                             "needs 32 characters",
		"--poll-every=10ms":                                           "1s or more",
		"--trusted-proxy=proxy.example":                               "must be an address or a network",
		"--name-check-url=ftp://c.example":                            "--name-check-url must start",
		"--waits-per-address=0":                                       "1 or more",
		"--oidc-anyone":                                               "do nothing without --oidc-issuer",
		"--oidc-issuer=http://id.example":                             "starts with https://",
		"--oidc-issuer=https://id.example":                            "needs --oidc-client-id",
		company:                                                       "say who may sign in",
		company + " --oidc-anyone --oidc-group=x":                     "contradicts",
	} {
		t.Run(flags, func(t *testing.T) {
			_, err := parse(t, strings.Fields(flags)...).Serve.Serving.config(&storage{DataDir: t.TempDir()})
			Has(t, fmt.Sprint(err), want)
		})
	}
}
