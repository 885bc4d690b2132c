package core

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

// Caller is the holder of a token or of a listener's secret.
type Caller struct {
	auth.Principal
	// Connection names an AI tool's MCP connection, if it has one that lasts.
	Connection string
	// Session is the id of the session that a machine's call is for, if it names one.
	Session string
	// MaxAnswer, unless it is zero, is how many bytes of messages the caller can take in one answer.
	MaxAnswer int

	bearer string
	// self is set for a secret.
	self *Participant
	// mayBeOwner lets an AI tool that acts as no one session make this call as the owner.
	mayBeOwner bool
}

// Actor is how the audit log names the caller.
func (c Caller) Actor() audit.Actor { return audit.Actor{Account: c.Account, Who: c.Login, App: c.App} }

// SignedIn reports whether the caller is the owner or an AI tool, and not the holder of a secret.
func (c Caller) SignedIn() bool { return c.Who&(api.Owner|api.Tool) != 0 }

// OrOwner is the caller of a call that may go as the sign-in in place of a session.
// Such a call must not make its actor a member or a sender, since that actor may be the person.
func (c Caller) OrOwner() Caller {
	c.mayBeOwner = true
	return c
}

func (s *Service) authenticate(r *http.Request, bearer string) (Caller, error) {
	c, err := s.identify(r.Context(), bearer)
	if err != nil {
		return Caller{}, err
	}
	if c.Machine {
		c.Session = r.Header.Get(api.SessionHeader)
	}
	if c.Session != "" && !isID(c.Session, participantPrefix) {
		return Caller{}, api.Errorf(http.StatusBadRequest, "The header %s is a session's id, from session_report.", api.SessionHeader)
	}
	return c, nil
}

// inHostSession is the caller as its tool's own name for the conversation identifies it, which lasts where no connection does.
func (c Caller) inHostSession(name string) Caller {
	c.Connection = ""
	if name != "" && c.Who == api.Tool {
		// No MCP session's id holds a line break.
		c.Connection = c.Grant + "\n" + name
	}
	return c
}

// identify asks the database every time, so that ending a credential takes effect on the next call.
func (s *Service) identify(ctx context.Context, bearer string) (Caller, error) {
	if secret.ListenerKey.Is(bearer) {
		return s.identifyListener(ctx, bearer)
	}
	principal, err := s.Identity.Verify(ctx, bearer, auth.Messaging)
	if err != nil {
		return Caller{}, err
	}
	return Caller{Principal: principal, bearer: bearer}, nil
}

func (s *Service) identifyListener(ctx context.Context, bearer string) (Caller, error) {
	p, err := findWithListener(ctx, s.db, "find a secret's listener", `
		SELECT facts.* FROM listeners l JOIN listener_facts facts ON facts.id = l.participant_id AND facts.number = l.number
		WHERE l.secret_hash = @hash`,
		postgres.Args{"hash": secret.Hash(bearer)})
	if err != nil {
		return Caller{}, postgres.IfMissing(err, auth.ErrRefused)
	}
	if p.Listener.Farewell != "" {
		return Caller{}, api.Errorf(http.StatusUnauthorized, "%s", p.Listener.Farewell)
	}
	if p.Listener.Ended {
		return Caller{}, auth.ErrRefused
	}
	// The rest of the check takes connections too.
	share.Attribute(ctx, p.Account, p.Who())
	if err := s.MayServe(ctx, p); err != nil {
		return Caller{}, err
	}
	if err := noteCall(ctx, s.db, p); err != nil {
		return Caller{}, err
	}
	principal := auth.Principal{Who: p.Who(), Account: p.Account, Login: p.Handle, App: "Agent's key", Grant: p.ListenerKey()}
	return Caller{Principal: principal, bearer: bearer, self: &p}, nil
}

// Who is the kind of credential that a participant's listener holds.
func (p Participant) Who() api.Who {
	if p.Kind == wire.Guest {
		return api.Guest
	}
	return api.Agent
}

// MayServe refuses a live listener that is stopped, or whose account, or holder's, is suspended.
func (s *Service) MayServe(ctx context.Context, p Participant) error {
	if p.Kind != wire.Guest {
		if err := s.Identity.Standing(ctx, p.Account); err != nil {
			return err
		}
	}
	if p.Listener.Holder != p.Account {
		if err := s.Identity.Standing(ctx, p.Listener.Holder); err != nil {
			return err
		}
		if err := mustNotAllBeStopped(ctx, s.db, p.Listener.Holder); err != nil {
			return err
		}
	}
	if p.Stopped {
		return errStopped(p.Handle, p.StopReason)
	}
	return nil
}

// noteCall records a busy listener's last call every few seconds, which saves a write on each one.
func noteCall(ctx context.Context, db postgres.DB, p Participant) error {
	if p.Listener.JustCalled {
		return nil
	}
	return postgres.Exec(ctx, db, "note a listener's call", `
		UPDATE listeners SET last_call = now() WHERE participant_id = @participant AND number = @listener
		RETURNING notify_account(account_id, 'activity', participant_id)`,
		postgres.Args{"participant": p.ID, "listener": p.Listener.Number})
}
