package core

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Stop is a stop or a start of some of an account's sessions, or of all that it has.
type Stop struct {
	Account, Reason string
	// SignedIn are those of Sessions that no machine reports.
	Sessions, SignedIn []string
	All, Stopped       bool
}

// StopElsewhere does the same in projects, inside the transaction that does it here. It counts the other agents that changed there.
type StopElsewhere func(ctx context.Context, tx pgx.Tx, stop Stop) (int, error)

func (s *Service) agentStop(ctx context.Context, c Caller, in wire.PauseRequest) (wire.Paused, error) {
	if err := check.Line("reason", &in.Reason, wire.MaxStopReason); err != nil {
		return wire.Paused{}, err
	}
	return s.stopOrStart(ctx, in.Participants, Stop{Account: c.Account, Reason: in.Reason, All: in.All, Stopped: true})
}

func (s *Service) agentStart(ctx context.Context, c Caller, in wire.PauseRequest) (wire.Paused, error) {
	return s.stopOrStart(ctx, in.Participants, Stop{Account: c.Account, All: in.All})
}

func (s *Service) stopOrStart(ctx context.Context, names []string, stop Stop) (wire.Paused, error) {
	if stop.All == (len(names) > 0) || len(names) > postgres.MaxLimit {
		return wire.Paused{}, api.Invalid("participants", "Send either `all`, or 1 to %d `participants`.", postgres.MaxLimit)
	}
	var ids []string
	for _, name := range names {
		p, err := findOwnLive(ctx, s.db, stop.Account, "participants", name)
		if err != nil {
			return wire.Paused{}, err
		}
		if p.Kind == wire.Human {
			return wire.Paused{}, api.Invalid("participants", "%s is you. Only agents and sessions are stopped.", p.Handle)
		}
		if p.Kind == wire.Session {
			stop.Sessions = append(stop.Sessions, p.ID)
		}
		ids = append(ids, p.ID)
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.Paused, error) { return s.applyStop(ctx, tx, ids, stop) })
}

func (s *Service) applyStop(ctx context.Context, tx pgx.Tx, ids []string, stop Stop) (wire.Paused, error) {
	err := postgres.Exec(ctx, tx, "wait for new participants", `SELECT take_turn(@turn)`, postgres.Args{"turn": stopsTurn(stop.Account)})
	if err != nil {
		return wire.Paused{}, err
	}
	changed, err := setStopped(ctx, tx, ids, stop)
	if err != nil {
		return wire.Paused{}, err
	}
	var out wire.Paused
	var handles []string
	for _, p := range changed {
		handles = append(handles, p.Handle)
		if p.Kind == wire.Session {
			out.Sessions++
		}
	}
	stop.SignedIn, err = postgres.Values[string](ctx, tx, "find the sessions with no plugin", `
		SELECT id FROM unnest(@sessions::text[]) id WHERE NOT EXISTS (SELECT FROM reported_sessions WHERE participant_id = id)`,
		postgres.Args{"sessions": stop.Sessions})
	if err != nil {
		return wire.Paused{}, err
	}
	out.ProjectAgents, err = s.stopElsewhere(ctx, tx, stop)
	if err != nil {
		return wire.Paused{}, err
	}
	accountChanged, err := setAllStopped(ctx, tx, stop)
	if err != nil {
		return wire.Paused{}, err
	}
	out.Changed = len(changed)
	out.Unchanged = out.Changed == 0 && out.ProjectAgents == 0 && !accountChanged
	if !out.Unchanged {
		noteStop(ctx, stop, handles)
	}
	return out, nil
}

// stopsTurn names the lock that a stop takes alone, and that new participants share. So none is created unseen by a stop of all.
func stopsTurn(account string) string { return "stops of " + account }

// setStopped returns the live participants that changed. All takes in the sessions that could be resumed.
// Each one's own event has its open waits end, but for a machine's socket, which stays to hear of the start.
func setStopped(ctx context.Context, tx pgx.Tx, ids []string, stop Stop) ([]Participant, error) {
	return postgres.Rows[Participant](ctx, tx, "stop or start participants", `
		WITH changed AS (
			UPDATE participants SET stopped = @stopped, stop_reason = @reason
			WHERE id = ANY (@ids::text[] || ARRAY(
				SELECT id FROM participants WHERE @all AND @stopped AND account_id = @account AND ended_at IS NULL AND kind <> 'human'
				UNION ALL
				SELECT id FROM participants
				WHERE @all AND @stopped AND account_id = @account AND kind = 'session' AND ended_at IS NOT NULL AND resumable
				UNION ALL
				SELECT id FROM participants WHERE @all AND NOT @stopped AND account_id = @account AND stopped
			)) AND (stopped <> @stopped OR @reason NOT IN ('', stop_reason))
			RETURNING id, handle, kind, ended_at, notify_participant(id, 'sync'), notify_account(account_id, 'participant', '')
		), closed AS (
			DELETE FROM waits WHERE participant_id IN (
				SELECT id FROM changed WHERE @stopped AND NOT EXISTS (SELECT FROM reported_sessions WHERE participant_id = changed.id))
		)
		SELECT handle, kind FROM changed WHERE ended_at IS NULL ORDER BY handle`,
		postgres.Args{"account": stop.Account, "stopped": stop.Stopped, "reason": stop.Reason, "all": stop.All, "ids": ids})
}

// setAllStopped has every wait and stream of the account's credentials check them again, even one that serves a team's agent.
func setAllStopped(ctx context.Context, tx pgx.Tx, stop Stop) (changed bool, err error) {
	if !stop.All {
		return false, nil
	}
	rows, err := postgres.Affected(ctx, tx, "stop or start all", `
		UPDATE accounts SET all_stopped = @stopped, stop_reason = @reason
		WHERE id = @account AND (all_stopped <> @stopped OR @reason NOT IN ('', stop_reason))
		RETURNING announce(@topic, @event, '')`,
		postgres.Args{
			"account": stop.Account, "stopped": stop.Stopped, "reason": stop.Reason,
			"topic": auth.Topic(stop.Account), "event": api.EventSync,
		})
	return rows > 0, err
}

func noteStop(ctx context.Context, stop Stop, handles []string) {
	action, object := "Started", listHandles(handles)
	if stop.Stopped {
		action = "Stopped"
	}
	if stop.Reason != "" {
		object = strings.TrimSpace(object + " (" + stop.Reason + ")")
	}
	if stop.All {
		action += " all"
	}
	audit.Note(ctx, action+" agents", object)
}

func listHandles(handles []string) string {
	if len(handles) <= postgres.MaxLimit {
		return strings.Join(handles, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(handles[:postgres.MaxLimit], ", "), len(handles)-postgres.MaxLimit)
}
