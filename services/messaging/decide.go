package messaging

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// ruling is a decision about to be recorded.
type ruling struct {
	act wire.Act
	// target is the message's sender, or the participant through which an account was named.
	target party
	// from is the case from which the moderator acted, if any.
	from   string
	reason string
	until  *time.Time
	// messages are the ids of those removed.
	messages []string
}

// The cases that an act can touch, out of the channel's.
const (
	thatCase       = `k.id = d.case_id`
	thoseMessages  = `k.message_id = ANY ($9)`
	stillOpen      = `k.state = 'open'`
	anAppealIsOpen = `k.state = 'open' AND k.removal_id IS NOT NULL`
)

var subjectsCases = `k.sender_account = $2 AND ` + ofSubjectSQL("k.sender_id", "$2", "$12")

// effects say which cases show each act and become stale by it, and which of those move to which state.
// An act on an account touches all of its subject's cases, so that none of them can undo it unseen.
var effects = map[wire.Act]struct {
	touches, moves string
	to             wire.CaseState
}{
	wire.Dismissed:      {thatCase, stillOpen, wire.CaseDismissed},
	wire.DeniedAppeal:   {thatCase, stillOpen, wire.CaseDismissed},
	wire.Reopened:       {thatCase, `true`, wire.CaseOpen},
	wire.RemovedMessage: {thoseMessages, `k.state <> 'resolved'`, wire.CaseResolved},
	wire.RemovedAccount: {subjectsCases, stillOpen, wire.CaseResolved},
	wire.LiftedRemoval:  {subjectsCases, anAppealIsOpen, wire.CaseResolved},
	wire.GrantedAppeal:  {subjectsCases, anAppealIsOpen, wire.CaseResolved},
}

// decide records an act, applies it to the channel's cases, and announces it.
func decide(ctx context.Context, tx pgx.Tx, p place, r ruling) error {
	effect := effects[r.act]
	// A case that is opened again goes back to its old place in the queue.
	closedBy, changedAt := `d.id`, `now()`
	if effect.to == wire.CaseOpen {
		closedBy, changedAt = `NULL`, `k.opened_at`
	}
	// Only some acts use $12, so d returns it to give it a type.
	_, err := tx.Exec(ctx, fmt.Sprintf(`
		WITH d AS (
			INSERT INTO decisions (channel_id, account_id, participant_id, subject, case_id, act, actor_id, reason, until, messages)
			VALUES ($1, $2, $11, $3, coalesce(nullif($4, ''), (SELECT min(id) FROM cases WHERE message_id = ANY ($9))),
				$5, $6, $7, $8, coalesce(cardinality($9::text[]), 0))
			RETURNING id, case_id, $12::text AS agent
		), removed AS (
			UPDATE messages m SET removed_by = d.id FROM d WHERE m.id = ANY ($9)
		), touched AS (
			UPDATE cases k SET version = version + 1,
				state = CASE WHEN %[2]s THEN $10 ELSE state END, taken_by = CASE WHEN NOT (%[2]s) THEN taken_by END,
				closed_by = CASE WHEN %[2]s THEN %[3]s ELSE closed_by END, changed_at = CASE WHEN %[2]s THEN %[4]s ELSE changed_at END
			FROM d WHERE k.channel_id = $1 AND %[1]s RETURNING k.id, d.id AS decision
		)
		INSERT INTO case_decisions SELECT * FROM touched`, effect.touches, effect.moves, closedBy, changedAt),
		p.ID, r.target.account, r.target.handle, r.from, r.act, p.actor.id, r.reason, r.until, r.messages, effect.to,
		r.target.id, r.target.subject().agent)
	switch {
	case err != nil:
		return fmt.Errorf("record a decision: %w", err)
	case r.act == wire.Dismissed || r.act == wire.Reopened:
		return tellOfCase(ctx, tx, r.from)
	}
	return tellOfAct(ctx, tx, p.ID, r.target.account)
}

// alreadyDecided is the answer to an act that found its work done: by the decision given, if that is known.
func alreadyDecided(earlier *wire.Decision) wire.Decided {
	return wire.Decided{Effect: api.Effect{Unchanged: true}, Earlier: earlier}
}

// removalVersionSQL grows with every removal of the subject $2, $3 from the channel $1, and every lifting.
var removalVersionSQL = `
	SELECT 1 + count(*) + count(ended_at) FROM removals
	WHERE channel_id = $1 AND account_id = $2 AND ` + ofSubjectSQL("participant_id", "$2", "$3")

// mustBeCurrent refuses an act on a subject, or on one of its cases, that has been decided since its caller saw it.
// Earlier is the decision that has done this very act, if any. One of the caller's own is an act sent twice, which is no fault.
func mustBeCurrent(ctx context.Context, tx pgx.Tx, c caller, p place, s subject, seen wire.Seen, earlier *wire.Decision) (err error) {
	version := seen.Version
	if seen.Case != "" {
		err = tx.QueryRow(ctx, `
			SELECT version FROM cases k WHERE id = $2 AND channel_id = $3 AND `+notHiddenSQL+`
				AND sender_account = $4 AND `+ofSubjectSQL("sender_id", "$4", "$5"), c.Account, seen.Case, p.ID, s.account, s.agent).Scan(&version)
	} else if seen.Version != 0 {
		err = tx.QueryRow(ctx, removalVersionSQL, p.ID, s.account, s.agent).Scan(&version)
	}
	if err != nil {
		return postgres.IfMissing(err, errNoCase)
	}
	if seen.Version == 0 || seen.Version == version || earlier != nil && earlier.Own {
		return nil
	}
	all, err := decisionsOn(ctx, tx, c, p.ID, s, seen.Case)
	if err != nil {
		return err
	}
	// Two, since the caller's own act on the account may have followed a colleague's on this case.
	story := []string{"Nothing was done, because this changed after you saw it."}
	for _, d := range all[max(len(all)-2, 0):] {
		if did := d.By + " " + d.Words(spanInWords); d.Reason == "" {
			story = append(story, did+".")
		} else {
			story = append(story, did+": “"+d.Reason+"”.")
		}
	}
	return wire.ErrStale.New("%s", strings.Join(story, " "))
}
