package main

import (
	"testing"

	"github.com/alecthomas/kong"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestSettingsAreReadAsPeopleTypeThem(t *testing.T) {
	for name, value := range map[string]string{
		"LISTEN": "", "DATA_DIR": " ", "SECRET_KEY_FILE": "", "LOG_LEVEL": "", "POLL_EVERY": "", "LOG_FORMAT": "json\r",
		"TRUSTED_PROXY": "127.0.0.1, 10.0.0.0/8 ::1,", "MESSAGING_URL": "HTTPS://Messaging.example/", "PROJECTS_URL": " https://projects.example:443// ",
	} {
		t.Setenv("MESHDECK_"+name, value)
	}
	var line commandLine
	_, err := kong.Must(&line, kong.DefaultEnvars("MESHDECK")).Parse(nil)
	Check(t, err)
	serving := line.Serve.Serving
	OldEqual(t, []string{serving.Listen, line.Storage.DataDir, serving.Key.SecretKeyFile, line.LogFormat}, []string{defaultAddress, "", "", "json"})
	config, err := serving.config(&storage{DataDir: t.TempDir()})
	Check(t, err)
	OldEqual(t, config.TrustedProxies, "[127.0.0.1/32 10.0.0.0/8 ::1/128]")
	OldEqual(t, []string{config.Parts.Messaging.URL, config.Parts.Projects.URL}, []string{"https://messaging.example", "https://projects.example"})
}

func TestRatesAreLimitedUnlessTheyAreTurnedOff(t *testing.T) {
	for flag, want := range map[string]limit.Rates{"serve": limit.Defaults, "--rate-limits=off": {}} {
		var line commandLine
		_, err := kong.Must(&line).Parse([]string{flag})
		Check(t, err)
		config, err := line.Serve.Serving.config(&storage{DataDir: t.TempDir()})
		OldEqual(t, []any{config.Rates, err}, []any{want, nil})
	}
}
