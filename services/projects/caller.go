package projects

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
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
	// repository is the one that the caller says it works in, and root that repository's folder.
	repository, root string
	// session is the messaging session that a machine acts as. Its tools need one.
	session      string
	needsSession bool
	// connection tells the caller from others that share its agent. It is empty if nothing does.
	connection string
	// pending is what will follow the answer to its request. It is nil for nobody.
	pending *pendingPostscript
}

func (c caller) Actor() audit.Actor { return audit.Actor{Account: c.Account, Who: c.Login, App: c.App} }

func (s *Service) authenticate(r *http.Request, bearer string) (caller, error) {
	c, err := s.identify(r.Context(), bearer)
	if err != nil {
		return caller{}, err
	}
	// Any other call is refused later, where a tool's model gets to read why.
	if c.keyAgentID != "" && r.URL.Path == wire.Events.Path {
		if err := s.mayFollowEvents(r.Context(), c); err != nil {
			return caller{}, err
		}
	}
	if err := c.pickProject(r); err != nil {
		return caller{}, err
	}
	if err := c.readHeaders(r.Header); err != nil {
		return caller{}, err
	}
	// Over REST a token is one program. MCP replaces this, since one sign-in serves every terminal.
	c.connection = "grant " + c.Grant
	c.pending = &pendingPostscript{}
	return c, nil
}

// pickProject takes a person's or a machine's project from the address or the header. Any other credential is bound to one.
func (c *caller) pickProject(r *http.Request) error {
	addressed, picked := r.PathValue("project"), strings.TrimSpace(r.Header.Get(wire.ProjectHeader))
	if c.Who == api.Owner || c.Machine {
		if addressed != "" && picked != "" && !strings.EqualFold(addressed, picked) {
			return api.Errorf(http.StatusBadRequest, "This address is another project's. Leave out the header %s.", wire.ProjectHeader)
		}
		c.Project, c.CanWrite = cmp.Or(addressed, picked), c.CanWrite || c.Who == api.Owner
		return nil
	}
	if addressed != "" && !strings.EqualFold(addressed, c.Project) {
		// Only a 401 has a tool sign in again.
		return api.Errorf(http.StatusUnauthorized, "This credential is for another project. Sign in again at this address.")
	}
	if picked != "" && !strings.EqualFold(picked, c.Project) {
		return api.Errorf(http.StatusForbidden,
			"This credential is bound to another project. Leave out the header %s.", wire.ProjectHeader)
	}
	return nil
}

// readHeaders reads what a caller says of where it works.
func (c *caller) readHeaders(header http.Header) error {
	c.repository = header.Get(wire.RepoHeader)
	if len(c.repository) > maxRepository || !guard.IsText(c.repository) {
		return api.Errorf(http.StatusBadRequest,
			"The header %s is a repository's address, of %d characters at most.", wire.RepoHeader, maxRepository)
	}
	root, err := url.PathUnescape(header.Get(wire.RootHeader))
	if err != nil {
		return errBadRoot
	}
	if len(root) > wire.MaxRoot || !guard.IsText(root) || root != "" && !isAbsolute(root) {
		return errBadRoot
	}
	c.root = root
	if c.Machine {
		c.session = strings.TrimSpace(header.Get(api.SessionHeader))
	}
	if len(c.session) > wire.MaxID || !guard.IsText(c.session) {
		return api.Errorf(http.StatusBadRequest, "The header %s is the id of a session.", api.SessionHeader)
	}
	return nil
}

var errBadRoot = api.Errorf(http.StatusBadRequest,
	"The header %s is a folder's absolute path, percent-encoded, of %d bytes at most.", wire.RootHeader, wire.MaxRoot)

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
