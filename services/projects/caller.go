package projects

import (
	"context"
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const maxRepository = 300

// caller is a credential, and the project that it is bound to or picked.
type caller struct {
	auth.Principal
	// keyAgentID is the agent whose key the credential is, if it is one.
	keyAgentID string
	// repository is the one that the caller says it works in.
	repository string
}

func (c caller) Actor() audit.Actor { return audit.Actor{Account: c.Account, Who: c.Login, App: c.App} }

func (s *Service) authenticate(r *http.Request, bearer string) (caller, error) {
	c, err := s.identify(r.Context(), bearer)
	if err != nil {
		return caller{}, err
	}
	picked := strings.TrimSpace(r.Header.Get(wire.ProjectHeader))
	if c.Who == api.Owner {
		c.Project, c.CanWrite = picked, true
	} else if picked != "" && !strings.EqualFold(picked, c.Project) {
		return c, api.Errorf(http.StatusForbidden,
			"This credential is bound to another project. Leave out the header %s.", wire.ProjectHeader)
	}
	c.repository = r.Header.Get(wire.RepoHeader)
	if len(c.repository) > maxRepository || !guard.IsText(c.repository) {
		return c, api.Errorf(http.StatusBadRequest,
			"The header %s is a repository's address, of %d characters at most.", wire.RepoHeader, maxRepository)
	}
	return c, nil
}

// identify finds whose bearer this is: a paired agent's key, or a token of a person or their AI tool.
func (s *Service) identify(ctx context.Context, bearer string) (caller, error) {
	if !secret.ProjectKey.Is(bearer) {
		principal, err := s.Identity.Verify(ctx, bearer, auth.Projects)
		if err != nil {
			return caller{}, err
		}
		return caller{Principal: principal}, nil
	}
	agent, err := postgres.Row[struct{ ID, AccountID, Name, ProjectID string }](ctx, s.DB, "find an agent by its key", `
		SELECT id, account_id, name, project_id FROM agents WHERE hash = @hash AND pair_by IS NULL`,
		postgres.Args{"hash": secret.Hash(bearer)})
	if err != nil {
		return caller{}, postgres.IfMissing(err, auth.ErrRefused)
	}
	if err := s.Identity.Standing(ctx, agent.AccountID); err != nil {
		return caller{}, err
	}
	return caller{keyAgentID: agent.ID, Principal: auth.Principal{
		Who: api.Agent, Account: agent.AccountID, Login: agent.Name, App: "Project agent's key", Grant: agent.ID,
		Project: agent.ProjectID, CanWrite: true,
	}}, nil
}
