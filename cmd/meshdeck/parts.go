package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

const minClientSecret = 32

// parts is the flags that say which parts run here, and where the others are.
type parts struct {
	Only                  []string      `group:"Services elsewhere" placeholder:"PART" help:"Run only some of dashboard, identity, messaging and projects."`
	MessagingURL          string        `group:"Services elsewhere" name:"messaging-url" placeholder:"URL" help:"Use the messaging service at this address."`
	MessagingClientID     string        `group:"Services elsewhere" name:"messaging-client-id" placeholder:"ID" help:"The dashboard's client there. With none it registers itself, and has fewer powers."`
	MessagingClientSecret string        `group:"Services elsewhere" placeholder:"SECRET" help:"That client's secret. Prefer the environment variable."`
	ProjectsURL           string        `group:"Services elsewhere" name:"projects-url" placeholder:"URL" help:"Use the projects service at this address."`
	ProjectsClientID      string        `group:"Services elsewhere" name:"projects-client-id" placeholder:"ID" help:"The dashboard's client there."`
	ProjectsClientSecret  string        `group:"Services elsewhere" placeholder:"SECRET" help:"That client's secret."`
	PollEvery             time.Duration `group:"Services elsewhere" default:"5s" help:"How often a service that has no events is asked what changed."`
	DashboardURL          string        `group:"Services elsewhere" name:"dashboard-url" placeholder:"URL" help:"Run the services for a dashboard at this address, whose client id is then dashboard."`
	DashboardClientSecret string        `group:"Services elsewhere" placeholder:"SECRET" help:"That dashboard's secret, of 32 characters or more."`
}

func (f parts) config() (server.Parts, error) {
	var faults []error
	origin := func(flag, typed string) string {
		if strings.TrimSpace(typed) == "" {
			return ""
		}
		site, err := guard.NewSite(typed, nil)
		if err != nil {
			faults = append(faults, fmt.Errorf("--%s-url %q must be https:// and a host with no path, such as https://%[1]s.example.com; http:// is only for this machine", flag, typed))
		}
		return site.Origin
	}
	trim := strings.TrimSpace
	p := server.Parts{
		Messaging:    server.Remote{URL: origin("messaging", f.MessagingURL), ClientID: trim(f.MessagingClientID), ClientSecret: trim(f.MessagingClientSecret)},
		Projects:     server.Remote{URL: origin("projects", f.ProjectsURL), ClientID: trim(f.ProjectsClientID), ClientSecret: trim(f.ProjectsClientSecret)},
		DashboardURL: origin("dashboard", f.DashboardURL), DashboardSecret: trim(f.DashboardClientSecret), PollEvery: f.PollEvery,
	}
	for _, part := range words(f.Only) {
		p.Only = append(p.Only, server.Part(strings.ToLower(part)))
	}
	switch {
	case len(f.Only) > 0 && len(p.Only) == 0:
		return p, errors.New("--only needs some of dashboard, identity, messaging and projects")
	case len(faults) > 0:
		return p, faults[0]
	case p.DashboardSecret != "" && len(p.DashboardSecret) < minClientSecret:
		return p, fmt.Errorf("--dashboard-client-secret needs %d characters or more, such as the output of `openssl rand -hex 32`", minClientSecret)
	case f.PollEvery < time.Second:
		return p, errors.New("--poll-every must be 1s or more")
	}
	return p, p.Check()
}
