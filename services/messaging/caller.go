package messaging

import (
	"context"
	"fmt"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// caller is the holder of a token or of a listener's secret.
type caller struct {
	auth.Principal
	bearer string
	// self is set for a secret.
	self *party
	// connection names an AI tool's MCP connection, if it has one that lasts.
	connection string
	// mayBeOwner lets an AI tool that acts as no one session make this call as the owner.
	mayBeOwner bool
}

func (c caller) Credential() (api.Who, string) { return c.Who, c.Grant }
func (c caller) Actor() audit.Actor            { return audit.Actor{Account: c.Account, Who: c.Login, App: c.App} }

func (c caller) signedIn() bool { return c.Who&(api.Owner|api.Tool) != 0 }

// orOwner is the caller of a call that may go as the sign-in in place of a session.
func (c caller) orOwner() caller {
	c.mayBeOwner = true
	return c
}

func (s *Service) authenticate(r *http.Request, bearer string) (caller, error) {
	return s.identify(r.Context(), bearer)
}

// listening is a listener as a call finds it.
type listening struct {
	number        int
	aiSession     bool
	holder, label string
	ended         bool
	// farewell says why it ended, if there is more to say than that it has.
	farewell string
	// noted says that its last call was noted a moment ago.
	noted bool
}

const listeningColumns = `l.number, l.kind = 'session', l.holder_id, l.label, l.ended_at IS NOT NULL,
	CASE WHEN l.ended_at > now() - interval '7 days' THEN l.farewell ELSE '' END, coalesce(l.last_call > now() - interval '5 seconds', false)`

func (l *listening) targets() []any {
	return []any{&l.number, &l.aiSession, &l.holder, &l.label, &l.ended, &l.farewell, &l.noted}
}

// findListener returns a participant with the one of its listeners that matches a condition.
func findListener(ctx context.Context, db postgres.DB, condition string, args ...any) (p party, err error) {
	err = db.QueryRow(ctx, `SELECT `+partyColumns+`, `+listeningColumns+` FROM listeners l JOIN participants p ON p.id = l.participant_id WHERE `+condition, args...).
		Scan(append(p.targets(), p.listener.targets()...)...)
	return p, err
}

// identify asks the database every time, so that ending a credential takes effect on the next call.
func (s *Service) identify(ctx context.Context, bearer string) (c caller, err error) {
	if c.bearer = bearer; !secret.ListenerKey.Is(bearer) {
		c.Principal, err = s.Identity.Verify(ctx, bearer, auth.Messaging)
		return c, err
	}
	p, err := findListener(ctx, s.db, `l.secret_hash = $1`, secret.Hash(bearer))
	switch {
	case err != nil:
		return c, postgres.IfMissing(err, auth.ErrRefused)
	case p.listener.farewell != "":
		return c, api.Errorf(http.StatusUnauthorized, "%s", p.listener.farewell)
	case p.listener.ended:
		return c, auth.ErrRefused
	}
	c.self = &p
	c.Principal = auth.Principal{Who: api.Agent, Account: p.account, Login: p.handle, App: "Agent's key", Grant: fmt.Sprint(p.id, "/", p.listener.number)}
	if p.kind == wire.Guest {
		c.Who = api.Guest
	}
	if err := s.mayServe(ctx, p); err != nil {
		return c, err
	}
	return c, s.noteCall(ctx, p)
}

// mayServe refuses a live listener whose agent is stopped, or whose account, or holder's, is suspended.
func (s *Service) mayServe(ctx context.Context, p party) (err error) {
	if p.kind != wire.Guest {
		err = s.Identity.Standing(ctx, p.account)
	}
	if err == nil && p.listener.holder != p.account {
		err = s.Identity.Standing(ctx, p.listener.holder)
	}
	if err == nil && p.stopped {
		err = wire.ErrAgentStopped.New("The owner of %s has stopped it. Its messages wait, and this key works again once it is started.", p.handle)
	}
	return err
}

// noteCall records a busy listener's last call every few seconds, which saves a write on each one.
func (s *Service) noteCall(ctx context.Context, p party) error {
	if p.listener.noted {
		return nil
	}
	_, err := s.db.Exec(ctx, `
		UPDATE listeners SET last_call = now() WHERE participant_id = $1 AND number = $2
		RETURNING `+tellAccountSQL("account_id", wire.EventActivity, "participant_id"), p.id, p.listener.number)
	return err
}
