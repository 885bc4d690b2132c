package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// createParticipant creates an agent or a session with its profile, as a member of its account's #all.
func createParticipant(ctx context.Context, tx pgx.Tx, owner Participant, in wire.RegisterRequest) (Participant, error) {
	action := "Created an agent"
	if in.Kind == wire.Session {
		if in.ProgramSecret {
			return Participant{}, api.Invalid("program_secret", "A program's secret is for an agent. Set `kind` to standing.")
		}
		action = "Registered a session"
		in.Name = cmp.Or(strings.TrimSpace(in.Name), "session-"+randomName(6))
	}
	if err := check.Name("name", &in.Name); err != nil {
		return Participant{}, err
	}
	path := owner.Path + "/" + in.Name
	p := Participant{ID: secret.NewID(participantPrefix), Account: owner.Account, Kind: in.Kind, Path: path, Handle: path}
	audit.Note(ctx, action, path)
	if err := insertParticipant(ctx, tx, p, in); err != nil {
		return Participant{}, ifNameTaken(err, in.Name)
	}
	if err := stopIfAllAre(ctx, tx, p); err != nil {
		return Participant{}, err
	}
	if err := saveProfile(ctx, tx, p, in.Profile); err != nil {
		return Participant{}, err
	}
	if err := setTeam(ctx, tx, p, in.Team); err != nil {
		return Participant{}, err
	}
	all, err := FindChannel(ctx, tx, owner, owner.Path+"/#"+wire.AllChannel)
	if err != nil {
		return Participant{}, err
	}
	return p, addMember(ctx, tx, all.ID, p)
}

func insertParticipant(ctx context.Context, tx pgx.Tx, p Participant, in wire.RegisterRequest) error {
	return postgres.Exec(ctx, tx, "create a participant", `
		INSERT INTO participants (id, account_id, kind, name, path, host, host_session)
		VALUES (@id, @account, @kind, @name, @path, @host, @host_session)`,
		postgres.Args{
			"id": p.ID, "account": p.Account, "kind": p.Kind, "name": in.Name, "path": p.Path,
			"host": in.Host, "host_session": in.HostSession,
		})
}

func randomName(length int) string { return strings.ToLower(rand.Text()[:length]) }
