package server

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Part is one of the four that a process can run.
type Part string

// The parts.
const (
	Dashboard Part = "dashboard"
	Identity  Part = "identity"
	Messaging Part = "messaging"
	Projects  Part = "projects"
)

// Remote is a service that another process runs, with the client that its operator configured, if any.
type Remote struct{ URL, ClientID, ClientSecret string }

// Parts says which parts this process runs, and where the others are. Its zero value runs all four.
type Parts struct {
	// Only, if set, is all that runs.
	Only                []Part
	Messaging, Projects Remote
	// DashboardURL and DashboardSecret admit a dashboard that has a public URL and a key of its own.
	DashboardURL, DashboardSecret string
	// PollEvery and Timeout are as in web.Config.
	PollEvery, Timeout time.Duration
}

// Runs reports whether this process runs a part. Left unsaid, that is all that is not elsewhere, and identity if a service needs it.
func (p Parts) Runs(part Part) bool {
	if len(p.Only) > 0 {
		return slices.Contains(p.Only, part)
	}
	switch part {
	case Dashboard:
		return p.DashboardURL == ""
	case Identity:
		return p.Runs(Messaging) || p.Runs(Projects)
	case Messaging:
		return p.Messaging.URL == ""
	case Projects:
		return p.Projects.URL == ""
	}
	return false
}

// Check refuses parts that cannot work together.
func (p Parts) Check() error {
	for _, part := range p.Only {
		if !slices.Contains([]Part{Dashboard, Identity, Messaging, Projects}, part) {
			return fmt.Errorf("--only takes dashboard, identity, messaging and projects, not %q", part)
		}
	}
	if err := p.checkRemote(Messaging, p.Messaging); err != nil {
		return err
	}
	if err := p.checkRemote(Projects, p.Projects); err != nil {
		return err
	}
	hasService := p.Runs(Messaging) || p.Runs(Projects) || p.Messaging.URL != "" || p.Projects.URL != ""
	switch {
	case p.Runs(Dashboard) && !hasService:
		return errors.New("the dashboard needs a service: give --messaging-url or --projects-url, or add one to --only")
	case p.Runs(Dashboard) && p.DashboardURL != "":
		return errors.New("--dashboard-url says that the dashboard runs elsewhere, so leave it out of --only")
	case (p.DashboardURL == "") != (p.DashboardSecret == ""):
		return errors.New("--dashboard-url and --dashboard-client-secret go together")
	}
	return nil
}

func (p Parts) checkRemote(part Part, remote Remote) error {
	switch {
	case remote.URL != "" && p.Runs(part):
		return fmt.Errorf("--%s-url says that %[1]s runs elsewhere, so leave it out of --only", part)
	case remote.URL != "" && !p.Runs(Dashboard):
		return fmt.Errorf("--%s-url is for the dashboard, which this process does not run", part)
	case remote.URL == "" && remote.ClientID != "", remote.ClientID == "" && remote.ClientSecret != "":
		return fmt.Errorf("--%s-client-secret needs --%[1]s-client-id, which needs --%[1]s-url", part)
	}
	return nil
}
