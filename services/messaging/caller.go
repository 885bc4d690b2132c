package messaging

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/auth"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

// caller is the holder of a token or of a listener's secret.
type caller struct {
	auth.Principal
	bearer string
	// self and listener are set for a secret.
	self     *party
	listener int
}

func (c caller) Who() api.Who {
	if c.self != nil {
		return api.Agent
	}
	return api.Owner
}

func (c caller) CredentialID() string {
	if c.self != nil {
		return fmt.Sprint(c.self.id, "/", c.listener)
	}
	return c.Grant
}

func (s *Service) authenticate(r *http.Request, bearer string) (caller, error) {
	return s.identify(r.Context(), bearer)
}

// identify asks the database every time, so that ending a credential takes effect on the next call.
func (s *Service) identify(ctx context.Context, bearer string) (caller, error) {
	c := caller{bearer: bearer}
	if !secret.ListenerKey.Is(bearer) {
		var err error
		c.Principal, err = s.identity.Verify(ctx, bearer, auth.Messaging)
		return c, err
	}
	c.self = &party{}
	var noted bool
	err := s.db.QueryRow(ctx, `
		SELECT `+partyColumns+`, l.number, coalesce(l.last_call > now() - interval '5 seconds', false)
		FROM listeners l JOIN participants p ON p.id = l.participant_id
		WHERE l.secret_hash = $1 AND l.ended_at IS NULL`, secret.Hash(bearer),
	).Scan(append(c.self.targets(), &c.listener, &noted)...)
	if err != nil {
		return c, postgres.IfMissing(err, auth.ErrRefused)
	}
	c.Account = c.self.account
	// A busy key's last call is noted every few seconds, which saves a write on each call.
	if err := s.identity.Standing(ctx, c.Account); err != nil || noted {
		return c, err
	}
	_, err = s.db.Exec(ctx, `
		UPDATE listeners SET last_call = now() WHERE participant_id = $1 AND number = $2
		RETURNING `+tellAccountSQL("account_id", wire.EventActivity, "participant_id"), c.self.id, c.listener)
	return c, err
}

// actor returns the participant that a call acts as.
func (s *Service) actor(ctx context.Context, c caller, as wire.Acting) (party, error) {
	switch {
	case as.As != "":
		return s.controlled(ctx, c, "as", as.As)
	case c.self != nil:
		return *c.self, nil
	default:
		return s.owner(ctx, c)
	}
}

// controlled finds a live participant that the caller may act as or change: for a secret, only its own.
func (s *Service) controlled(ctx context.Context, c caller, field, name string) (party, error) {
	p, err := s.own(ctx, c, field, name)
	if err == nil && c.self != nil && c.self.id != p.id {
		err = api.Errorf(http.StatusForbidden, "This secret acts only as %s.", c.self.handle).At(field)
	}
	return p, cmp.Or(err, p.mustBeLive(field))
}
