package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/web/remote"
)

// asideTimeout is how long a page waits for a service elsewhere that fills only a panel of it.
const asideTimeout = 1500 * time.Millisecond

// link is how one request reaches one service. It is that service's api.Credential.
type connection struct {
	*service
	// grant is nil if the person has not connected the service.
	grant *grant
	// aside says that the page is about something else.
	aside bool
	// hurried says that the page is better shown without the service than late, since its stream fills it in.
	hurried bool
	// countsCases is as in remote.Person.
	countsCases bool
}

// connect finds the grant for each service. A login with none, since the services have moved, is over.
func (u *userRequest) connect(login store.Login) error {
	grants := make([]*grant, len(login.Grants))
	for i, issued := range login.Grants {
		grants[i] = &grant{server: u.Server, login: login.ID, issued: issued, tokens: issued.Tokens}
	}
	find := func(one *service, aside bool) *connection {
		l := &connection{service: one, aside: aside}
		if i := store.GrantFor(login.Grants, one.resource); i >= 0 {
			l.grant = grants[i]
		}
		return l
	}
	path := strings.TrimPrefix(u.r.URL.Path, livePrefix)
	aboutProjects := strings.HasPrefix(path, string(views.Projects))
	u.grant, u.messagingConn, u.projectsConn = grants[0], find(u.messaging, aboutProjects), find(u.projects, !aboutProjects)
	u.messagingConn.hurried = u.r.URL.Path == string(views.Overview) && u.projectsConn.connected()
	u.messagingConn.countsCases = path == string(views.Overview) || strings.HasPrefix(path, string(views.Moderation))
	if u.messagingConn.grant == nil && u.projectsConn.grant == nil {
		return store.ErrSignedOut
	}
	return nil
}

func (l *connection) connected() bool { return l.grant != nil && !l.grant.ended.Load() }

// Bearer implements api.Credential.
func (l *connection) Bearer(ctx context.Context, refused string) (string, error) {
	token, err := "", errDisconnected
	if l.connected() {
		token, err = l.grant.Bearer(ctx, refused)
	}
	if errors.Is(err, errDisconnected) {
		err = api.Errorf(http.StatusServiceUnavailable, "The %s service is not connected.", l.name)
	}
	return token, err
}

// client calls the service as the person.
func (u *userRequest) client(l *connection) api.Client {
	client := api.Client{URL: l.URL, Credential: l, Transport: u.config.Transport, Timeout: callTimeout}
	switch {
	case !l.connected():
		client.Adapter = remote.Absent{}
	case l.Elsewhere:
		if client = l.remote.Adapt(client, l.person()); l.aside || l.hurried {
			client.Timeout = asideTimeout
		}
	}
	return client
}

func (l *connection) person() remote.Person {
	issued := l.grant.issued
	return remote.Person{Account: issued.Account, Login: l.grant.login, Limited: issued.Registered != nil, NeedsCaseCount: l.countsCases}
}

// identity returns the link whose grant may look after the person's sign-ins, or nil. Only a configured client's may.
func (u *userRequest) identityConn() *connection {
	links := slices.DeleteFunc([]*connection{u.messagingConn, u.projectsConn}, func(l *connection) bool { return !l.connected() || l.grant.issued.Registered != nil })
	if len(links) == 0 {
		return nil
	}
	return links[max(0, slices.IndexFunc(links, u.signsInHere))]
}

func (u *userRequest) signsInHere(l *connection) bool {
	return l.grant.issued.Issuer == u.config.Site.Origin
}

func (u *userRequest) identityClient() api.Client {
	l := u.identityConn()
	switch {
	case l == nil:
		return api.Client{Credential: api.Token(""), Adapter: remote.Absent{}}
	case u.signsInHere(l):
		return api.Client{URL: u.config.Site.Origin, Credential: l, Transport: u.config.Identity, Timeout: callTimeout}
	}
	client := u.client(l)
	client.URL = l.grant.issued.Issuer
	return client
}

// origin is where agents reach the service: a part of this installation is dialled at an address that is not theirs.
func (u *userRequest) origin(l *connection) string {
	if l.grant != nil && u.signsInHere(l) {
		return u.config.Site.Origin
	}
	return l.URL
}
