package messaging

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	maxLabel    = 80
	maxHost     = 200
	maxClientID = 200
)

// enlisted is what a registration came to.
type enlisted struct {
	party
	secret   string
	replaced *wire.Listener
	// aside says that the connection already acts as someone else, and so is not told how to listen as this one.
	aside bool
}

func (s *Service) register(ctx context.Context, c caller, in wire.RegisterRequest) (out wire.Registration, err error) {
	owner, err := s.owner(ctx, c)
	if err = cmp.Or(err, checkRegister(&in)); err != nil {
		return out, err
	}
	enlist := enlistNew
	if in.Resume != "" {
		enlist = resume
	} else if in.Attach != "" {
		enlist = attach
	}
	var made enlisted
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		if made, err = enlist(ctx, tx, c, owner, in); err == nil {
			out.Participant, err = record(ctx, tx, made.id)
		}
		return err
	})
	if wire.ErrHandleTaken.Is(err) && in.ClientID != "" {
		// The name may have been taken by this same request.
		lookup := s.db.QueryRow(ctx, `SELECT FROM listeners WHERE account_id = $1 AND client_id = $2`, c.Account, in.ClientID).Scan()
		if !errors.Is(lookup, pgx.ErrNoRows) {
			return out, cmp.Or[error](lookup, errKeyMade)
		}
	}
	if err != nil {
		return out, err
	}
	if made.account != c.Account {
		out.Participant = withoutKeys(out.Participant)
	}
	if c.Who == api.Owner || in.ProgramSecret {
		out.Secret = made.secret
	}
	if out.Replaced = made.replaced; made.listener.number != 0 && !made.aside {
		out.Listener, out.Wake = listenerID(made.listener.number), s.wakeOf(made.party)
	}
	if in.ProgramSecret && c.Who != api.Owner {
		out.Stream = nil
	}
	return out, nil
}

func checkRegister(in *wire.RegisterRequest) error {
	describes := in.Team != "" || !reflect.ValueOf(in.Profile).IsZero()
	switch {
	case in.Attach != "" && (in.Resume != "" || in.Name != "" || describes):
		return api.Invalid("attach", "Register a new agent or attach to one, not both. Change a profile with profile_set.")
	case in.Resume != "" && (in.ProgramSecret || describes):
		return api.Invalid("resume", "`resume` takes only `host`, `host_session` and a new `name`. Change a profile with profile_set.")
	}
	return cmp.Or(
		check.OneOf("kind", &in.Kind, wire.Session, wire.Standing),
		check.Line("label", &in.Label, maxLabel),
		check.Line("host", &in.Host, maxHost),
		check.Line("host_session", &in.HostSession, maxHost),
		check.Line("client_id", &in.ClientID, maxClientID),
	)
}

func randomName(length int) string { return strings.ToLower(rand.Text()[:length]) }

func enlistNew(ctx context.Context, tx pgx.Tx, c caller, owner party, in wire.RegisterRequest) (made enlisted, err error) {
	action := "Created an agent"
	if in.Kind == wire.Session {
		if in.ProgramSecret {
			return made, api.Invalid("program_secret", "A program's secret is for an agent. Set `kind` to standing.")
		}
		action, in.Name = "Registered a session", cmp.Or(strings.TrimSpace(in.Name), "session-"+randomName(6))
	}
	if err := check.Name("name", &in.Name); err != nil {
		return made, err
	}
	p := party{id: secret.NewID(participantPrefix), account: c.Account, kind: in.Kind, path: owner.path + "/" + in.Name}
	audit.Note(ctx, action, p.path)
	if err := insertParticipant(ctx, tx, p, in); err != nil {
		return made, nameTaken(err, in.Name)
	}
	all, err := findPlace(ctx, tx, owner, owner.path+"/#"+wire.AllChannel)
	if err != nil {
		return made, err
	}
	if err := cmp.Or(saveProfile(ctx, tx, p, in.Profile), setTeam(ctx, tx, p, in.Team), addMember(ctx, tx, all.ID, p)); err != nil {
		return made, err
	}
	acts, err := actsAlready(ctx, tx, c)
	made = enlisted{party: p, aside: acts && !in.ProgramSecret}
	if err == nil && (!made.aside || p.kind == wire.Session) {
		made.secret, err = addListener(ctx, tx, c, &made.party, in)
	}
	switch {
	case err != nil:
	case !in.ProgramSecret:
		err = bind(ctx, tx, c, made.party)
	case acts:
		// The connection does not serve the program's agent, but must now say whom it means.
		err = bind(ctx, tx, c, p)
	}
	return made, err
}

func insertParticipant(ctx context.Context, tx pgx.Tx, p party, in wire.RegisterRequest) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO participants (id, account_id, kind, name, path, host, host_session) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		p.id, p.account, p.kind, in.Name, p.path, in.Host, in.HostSession)
	return err
}

func attach(ctx context.Context, tx pgx.Tx, c caller, owner party, in wire.RegisterRequest) (made enlisted, err error) {
	if made.party, err = findAttachable(ctx, tx, c, in); err != nil {
		return made, err
	}
	if in.ProgramSecret {
		audit.Note(ctx, "Created a key", strings.TrimSuffix(made.handle+": "+in.Label, ": "))
		made.secret, err = addListener(ctx, tx, c, &made.party, in)
		return made, err
	}
	if _, err := actsAlready(ctx, tx, c); err != nil {
		return made, err
	}
	serving, err := findListener(ctx, tx, `p.id = $1 AND l.ended_at IS NULL AND l.number IN (SELECT listener FROM bindings WHERE connection = $2 AND participant_id = $1)`, made.id, c.connection)
	if !errors.Is(err, pgx.ErrNoRows) {
		return enlisted{party: serving}, err
	}
	audit.Note(ctx, "Attached a session", made.handle)
	replaced, err := endListeners(ctx, tx, "This agent is now served by another session (a session of "+owner.handle+"). "+
		"You no longer serve it; do not run the hold line again. To message again, register a session of your own.",
		`p.id = $1 AND l.kind = 'session'`, made.id)
	if len(replaced) > 0 {
		made.replaced = &replaced[0]
	}
	if err == nil {
		made.secret, err = addListener(ctx, tx, c, &made.party, in)
	}
	return made, cmp.Or(err, bind(ctx, tx, c, made.party))
}

// findAttachable finds an agent of the caller's account or team, and locks it so that attaches take turns.
func findAttachable(ctx context.Context, tx pgx.Tx, c caller, in wire.RegisterRequest) (party, error) {
	p, err := findParty(ctx, tx, "attach", in.Attach)
	if err != nil {
		return p, err
	}
	var onTeam bool
	err = tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM readers WHERE channel_id = p.team_id AND account_id = $2 AND until_seq IS NULL FOR SHARE)
		FROM participants p WHERE id = $1 FOR NO KEY UPDATE`, p.id, c.Account).Scan(&onTeam)
	switch own := p.account == c.Account; {
	case err != nil:
	case !own && !onTeam && p.visibility == wire.Public:
		err = api.Errorf(http.StatusForbidden, "Only the account that owns %s, and those on its team, attach to it.", p.handle).At("attach")
	case !own && !onTeam:
		err = errUnreachable.At("attach")
	case !own && in.ProgramSecret:
		err = api.Errorf(http.StatusForbidden, "Only the owner of %s makes keys for it. Attach without `program_secret`.", p.handle)
	case p.kind != wire.Standing:
		err = api.Invalid("attach", "%s is not an agent. Carry on as a session with `resume`.", p.handle)
	default:
		err = p.mustBeLive("attach")
	}
	return p, err
}
