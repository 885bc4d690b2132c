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

// partsFlags is the flags that say which parts run here, and where the others are.
type partsFlags struct {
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

func (f partsFlags) config() (server.Parts, error) {
	parts := server.Parts{DashboardSecret: strings.TrimSpace(f.DashboardClientSecret), PollEvery: f.PollEvery}
	for _, part := range splitLowerCase(f.Only) {
		parts.Only = append(parts.Only, server.Part(part))
	}
	if len(f.Only) > 0 && len(parts.Only) == 0 {
		return server.Parts{}, errors.New("--only needs some of dashboard, identity, messaging and projects")
	}

	var err error
	parts.Messaging, err = parseRemote(server.Messaging, f.MessagingURL, f.MessagingClientID, f.MessagingClientSecret)
	if err != nil {
		return server.Parts{}, err
	}
	parts.Projects, err = parseRemote(server.Projects, f.ProjectsURL, f.ProjectsClientID, f.ProjectsClientSecret)
	if err != nil {
		return server.Parts{}, err
	}
	parts.DashboardURL, err = parseOrigin(server.Dashboard, f.DashboardURL)
	if err != nil {
		return server.Parts{}, err
	}

	if parts.DashboardSecret != "" && len(parts.DashboardSecret) < minClientSecret {
		return server.Parts{}, fmt.Errorf(
			"--dashboard-client-secret needs %d characters or more, such as the output of `openssl rand -hex 32`", minClientSecret)
	}
	if f.PollEvery < time.Second {
		return server.Parts{}, errors.New("--poll-every must be 1s or more")
	}
	if err := parts.Check(); err != nil {
		return server.Parts{}, err
	}
	return parts, nil
}

func parseRemote(part server.Part, url, clientID, clientSecret string) (server.Remote, error) {
	origin, err := parseOrigin(part, url)
	if err != nil {
		return server.Remote{}, err
	}
	return server.Remote{URL: origin, ClientID: strings.TrimSpace(clientID), ClientSecret: strings.TrimSpace(clientSecret)}, nil
}

// parseOrigin reads the flag that gives a part's URL, which may be blank.
func parseOrigin(part server.Part, typed string) (string, error) {
	if strings.TrimSpace(typed) == "" {
		return "", nil
	}
	site, err := guard.NewSite(typed, nil)
	if err != nil {
		return "", fmt.Errorf("--%s-url %q must be https:// and a host with no path, such as https://%[1]s.example.com; "+
			"http:// is only for this machine", part, typed)
	}
	return site.Origin, nil
}
