package projects

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// callPrecision is how stale an agent's last call may be, which spares most reads a write.
const callPrecision = 5 * time.Second

var errNoProject = api.Errorf(http.StatusNotFound, "You are in no project with that id.")

// visit is one call inside a project that its caller belongs to.
type visit struct {
	caller
	service *Service
	// db is a transaction that holds the project's lock if the call writes.
	db         postgres.DB
	project    wire.Listing
	briefBlank bool
	// agent is zero for a person, unless the call needs them to be their own generator.
	agent     wire.Identity
	briefRead int
	// stumbled is the ticket whose handoff a gate refused. It is recorded though the call is undone.
	stumbled string
}

// read serves a call that anyone in the project may make.
func read[In, Out any](s *Service, call api.Call[In, Out], do func(*visit, context.Context, In) (Out, error)) {
	rest.Handle(s.Router, call, func(ctx context.Context, c caller, in In) (out Out, err error) {
		v := &visit{caller: c, service: s, db: s.DB}
		if err := v.enter(ctx, false); err != nil {
			return out, err
		}
		return do(v, ctx, in)
	})
}

// write serves a call that changes the project: alone, all or nothing, and announced.
// One whose answer says that it changed nothing is neither announced nor audited.
func write[In, Out any](s *Service, call api.Call[In, Out], n need, do func(*visit, context.Context, In) (Out, error)) {
	event := wire.EventProject
	if n.quiet {
		event = wire.EventWork
	}
	rest.Handle(s.Router, call, func(ctx context.Context, c caller, in In) (out Out, err error) {
		v := &visit{caller: c, service: s, db: s.DB}
		// Entering first keeps strangers off the lock, and counts a refused call as a sign of life.
		if err := v.enter(ctx, n.agent); err != nil {
			return out, err
		}
		err = postgres.Tx(ctx, s.DB, func(tx pgx.Tx) (err error) {
			v.db = tx
			if err := v.exec(ctx, `SELECT FROM projects WHERE id = $1 FOR NO KEY UPDATE`, v.project.ID); err != nil {
				return err
			}
			if err := v.enter(ctx, n.agent); err != nil {
				return err
			}
			if err := v.allow(n); err != nil {
				return err
			}
			var repeated bool
			if out, repeated, err = once(ctx, v, call.Name, in, func() (Out, error) { return do(v, ctx, in) }); err != nil {
				return err
			}
			if repeated || api.ChangedNothing(out) {
				audit.Note(ctx, "", "")
				return nil
			}
			return tellMembers(ctx, tx, v.project.ID, event)
		})
		if v.stumbled != "" {
			if _, err := s.DB.Exec(ctx, `UPDATE tickets SET stumbled = true WHERE id = $1 AND NOT stumbled`, v.stumbled); err != nil {
				return out, err
			}
		}
		return out, err
	})
}

// enter loads the project and the caller's place in it.
func (v *visit) enter(ctx context.Context, asAgent bool) error {
	if v.Project == "" {
		return api.Errorf(http.StatusBadRequest, "Pick a project with the header `%s: ID`. GET %sproject lists yours.", wire.ProjectHeader, wire.Prefix)
	}
	err := v.db.QueryRow(ctx, `SELECT p.brief_blank, `+listingSQL+` AND p.id = $2`, v.Account, asID(v.Project)).
		Scan(append([]any{&v.briefBlank}, listingTargets(&v.project)...)...)
	if err != nil || (v.person() && !asAgent) {
		return postgres.IfMissing(err, errNoProject)
	}
	return v.becomeAgent(ctx)
}

// becomeAgent finds the key's agent, or the one generator that all of a person's connections act as.
func (v *visit) becomeAgent(ctx context.Context) error {
	var suspension string
	var noted bool
	find := func() error {
		which, id := `platform = 'oauth' AND account_id = $2`, v.Account
		if v.keyOf != "" {
			which, id = `id = $2`, v.keyOf
		}
		return v.db.QueryRow(ctx, `
			SELECT id, name, platform, role, suspension, brief_read, coalesce(last_call > now() - $3::interval, false)
			FROM agents WHERE project_id = $1 AND NOT ended AND `+which, v.project.ID, id, callPrecision,
		).Scan(&v.agent.ID, &v.agent.Name, &v.agent.Platform, &v.agent.Role, &suspension, &v.briefRead, &noted)
	}
	err := find()
	if v.keyOf == "" && err != nil && postgres.IfMissing(err, nil) == nil {
		err = v.exec(ctx, `
			INSERT INTO agents (project_id, account_id, name, platform, role)
			SELECT project_id, account_id, name || $3, $4, $5 FROM members WHERE project_id = $1 AND account_id = $2 FOR SHARE
			ON CONFLICT DO NOTHING`, v.project.ID, v.Account, toolSuffix, wire.OAuth, wire.Generator)
		if err == nil {
			err = find()
		}
	}
	if err != nil {
		return postgres.IfMissing(err, auth.ErrRefused)
	}
	if suspension != "" {
		return hinted(wire.ErrSuspended.New("%s is suspended: %s", v.agent.Name, suspension), "ASK_A_LEAD", wire.Reinstate.Spec, "Stop work and tell your person. A lead reinstates you in the dashboard.")
	}
	if v.agent.Scopes = []wire.Scope{}; v.CanWrite {
		v.agent.Scopes = scopesOf(v.agent.Role, v.project.Role)
	}
	if noted {
		return nil
	}
	// Coming back must not revive claims that lapsed meanwhile.
	return v.exec(ctx, `
		WITH lapsed AS (DELETE FROM claims c USING agents a, projects p WHERE c.agent_id = $1 AND a.id = $1 AND p.id = $2 AND `+lapsesSQL+` <= now()),
		seen AS (UPDATE agents SET last_call = now() WHERE id = $1) `+tellSQL(wire.EventWork)+` = $2`, v.agent.ID, v.project.ID)
}

// person reports whether someone acts in person, and not through an agent.
func (v *visit) person() bool { return v.Who == api.Owner }

// actor is who answers for the call.
func (v *visit) actor() wire.Named {
	if v.person() {
		return wire.Named{ID: v.Account, Name: v.Login}
	}
	return wire.Named{ID: v.agent.ID, Name: v.agent.Name}
}

func (v *visit) exec(ctx context.Context, sql string, args ...any) error {
	_, err := v.db.Exec(ctx, sql, args...)
	return err
}

// note puts an act of a person or their AI tool in their audit log. A paired agent's record is the ledger.
func (v *visit) note(ctx context.Context, action, object string) {
	if v.Who != api.Agent {
		audit.Note(ctx, action, object+" in "+v.project.Name)
	}
}

// asID reads a UUID. Anything else becomes NULL, which matches no row.
func asID(text string) (id pgtype.UUID) {
	_ = id.Scan(strings.TrimSpace(text))
	return id
}

func more(cursor string) wire.More { return wire.More{HasMore: cursor != "", NextCursor: cursor} }
