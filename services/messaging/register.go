package messaging

import (
	"cmp"
	"context"
	"crypto/rand"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const (
	maxLabel    = 80
	maxHost     = 200
	maxClientID = 200
)

func (s *Service) register(ctx context.Context, c caller, in wire.RegisterRequest) (out wire.Registration, err error) {
	err = cmp.Or(
		check.Line("label", &in.Label, maxLabel),
		check.Line("host", &in.Host, maxHost),
		check.Line("host_session", &in.HostSession, maxHost),
		check.Line("client_id", &in.ClientID, maxClientID),
	)
	if err != nil {
		return out, err
	}
	prepare := s.newParticipant
	if in.Attach != "" {
		prepare = s.agentToAttach
	}
	p, err := prepare(ctx, c, &in)
	if err != nil {
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		if in.Attach == "" {
			if err := insertParticipant(ctx, tx, p, in); err != nil {
				return err
			}
		}
		out, err = addListener(ctx, tx, c, p, in)
		return err
	})
	if postgres.Violates(err, "participants_handle") {
		err = wire.ErrHandleTaken.New("%s is taken by another of your agents or sessions. Choose another name.", p.handle).At("name")
	}
	return out, err
}

// newParticipant checks a request for one, and gives it an id and a handle.
func (s *Service) newParticipant(ctx context.Context, c caller, in *wire.RegisterRequest) (party, error) {
	if err := check.OneOf("kind", &in.Kind, wire.Session, wire.Standing); err != nil {
		return party{}, err
	}
	if in.Kind == wire.Session {
		if in.ProgramSecret {
			return party{}, api.Invalid("program_secret", "A program's secret is for an agent. Set `kind` to standing.")
		}
		in.Name = cmp.Or(strings.TrimSpace(in.Name), "session-"+strings.ToLower(rand.Text()[:6]))
	}
	if err := check.Name("name", &in.Name); err != nil {
		return party{}, err
	}
	owner, err := s.owner(ctx, c)
	return party{id: secret.NewID(participantPrefix), account: c.Account, kind: in.Kind, handle: owner.handle + "/" + in.Name}, err
}

func (s *Service) agentToAttach(ctx context.Context, c caller, in *wire.RegisterRequest) (party, error) {
	if in.Name != "" || !reflect.ValueOf(in.Profile).IsZero() {
		return party{}, api.Invalid("attach", "Register a new agent or attach to one, not both. Change a profile with profile_set.")
	}
	p, err := s.controlled(ctx, c, "attach", in.Attach)
	if err == nil && p.kind != wire.Standing {
		err = api.Invalid("attach", "%s is not an agent, so nothing can attach to it.", p.handle)
	}
	return p, err
}

func insertParticipant(ctx context.Context, tx pgx.Tx, p party, in wire.RegisterRequest) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO participants (id, account_id, kind, name, handle, host, host_session) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		p.id, p.account, p.kind, in.Name, p.handle, in.Host, in.HostSession)
	if err != nil {
		return err
	}
	return saveProfile(ctx, tx, p, in.Profile)
}
