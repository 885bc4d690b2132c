package web

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/web/remote"
)

// secondaryTimeout is how long a page waits for a service elsewhere that fills only a panel of it.
const secondaryTimeout = 1500 * time.Millisecond

// connection is how one request reaches one service. It is that service's api.Credential.
type connection struct {
	*service
	// grant is nil if the person has not connected the service.
	grant *grant
	// secondary says that the page is about the other service.
	secondary bool
	// skipIfSlow says that the page is better shown without the service than late, since its stream fills it in.
	skipIfSlow bool
	// needsCaseCount is as in remote.Person.
	needsCaseCount bool
}

// connect finds the grant for each service. A login with none, since the services have moved, is over.
func (u *userRequest) connect(login store.Login) error {
	grants := make([]*grant, len(login.Grants))
	for i, issued := range login.Grants {
		grants[i] = &grant{server: u.Server, login: login.ID, issued: issued, tokens: issued.Tokens}
	}
	connectionTo := func(svc *service) *connection {
		conn := &connection{service: svc}
		if i := store.GrantFor(login.Grants, svc.resource); i >= 0 {
			conn.grant = grants[i]
		}
		return conn
	}
	u.messagingConn, u.projectsConn = connectionTo(u.messaging), connectionTo(u.projects)
	if u.messagingConn.grant == nil && u.projectsConn.grant == nil {
		return store.ErrSignedOut
	}

	pagePath := strings.TrimPrefix(u.r.URL.Path, livePrefix)
	u.messagingConn.secondary = isProjectsPage(pagePath)
	u.projectsConn.secondary = !isProjectsPage(pagePath)
	u.messagingConn.needsCaseCount = showsCaseCount(pagePath)
	// The overview itself can show the projects first. Its stream, at another path, waits for messaging.
	u.messagingConn.skipIfSlow = u.r.URL.Path == string(views.Overview) && u.projectsConn.connected()
	return nil
}

func isProjectsPage(path string) bool { return strings.HasPrefix(path, string(views.Projects)) }

// showsCaseCount reports whether a page states the number of open cases in its own content or title.
// Elsewhere it is only a badge in the sidebar, which is left out if it is slow to count.
func showsCaseCount(path string) bool {
	return path == string(views.Overview) || strings.HasPrefix(path, string(views.Moderation))
}

func (c *connection) connected() bool { return c.grant != nil && !c.grant.ended.Load() }

// Bearer implements api.Credential.
func (c *connection) Bearer(ctx context.Context, refused string) (string, error) {
	if !c.connected() {
		return "", c.notConnected()
	}
	token, err := c.grant.Bearer(ctx, refused)
	if errors.Is(err, errDisconnected) {
		return "", c.notConnected()
	}
	return token, err
}

func (c *connection) notConnected() error {
	return api.Errorf(http.StatusServiceUnavailable, "The %s service is not connected.", c.name)
}

func (c *connection) person() remote.Person {
	return remote.Person{
		Account:        c.grant.issued.Account,
		Login:          c.grant.login,
		Limited:        c.grant.issued.Registered != nil,
		NeedsCaseCount: c.needsCaseCount,
	}
}

// client calls the service as the person.
func (u *userRequest) client(conn *connection) api.Client {
	client := api.Client{URL: conn.URL, Credential: conn, Transport: u.config.Transport, Timeout: callTimeout}
	switch {
	case !conn.connected():
		client.Adapter = remote.Absent{}
	case conn.Elsewhere:
		client = conn.remote.Adapt(client, conn.person())
		if conn.secondary || conn.skipIfSlow {
			client.Timeout = secondaryTimeout
		}
	}
	return client
}

// identityConn returns the connection whose grant may look after the person's sign-ins, or nil.
// Only a configured client's may, and one from this installation's own identity service comes first.
func (u *userRequest) identityConn() *connection {
	var elsewhere *connection
	for _, conn := range []*connection{u.messagingConn, u.projectsConn} {
		if !conn.connected() || conn.grant.issued.Registered != nil {
			continue
		}
		if u.signsInHere(conn) {
			return conn
		}
		if elsewhere == nil {
			elsewhere = conn
		}
	}
	return elsewhere
}

// signsInHere reports whether a connection's grant is from this installation's own identity service.
func (u *userRequest) signsInHere(conn *connection) bool {
	return u.issuedHere(conn.grant.issued)
}

func (u *userRequest) identityClient() api.Client {
	conn := u.identityConn()
	if conn == nil {
		return api.Client{Credential: api.Token(""), Adapter: remote.Absent{}}
	}
	if u.signsInHere(conn) {
		return api.Client{URL: u.config.Site.Origin, Credential: conn, Transport: u.config.Identity, Timeout: callTimeout}
	}
	client := u.client(conn)
	client.URL = conn.grant.issued.Issuer
	return client
}

// publicOrigin is where agents reach the service: a part of this installation is dialled at an address that is not theirs.
func (u *userRequest) publicOrigin(conn *connection) string {
	if conn.grant != nil && u.signsInHere(conn) {
		return u.config.Site.Origin
	}
	return conn.URL
}

// pluginOrigin is "" unless messaging takes a machine's reports, at the same address at which a machine signs in.
func (u *userRequest) pluginOrigin() string {
	if u.lacks(need{call: messaging.ReportSession.Spec}) {
		return ""
	}
	origin := u.publicOrigin(u.messagingConn)
	if origin != u.messagingConn.grant.issued.Issuer {
		return ""
	}
	return origin
}
