package messaging

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// In moderation's queries, $1 is the account that asks.
const (
	// openCasesSQL counts what waits in its queue.
	openCasesSQL = `SELECT coalesce(sum(cases), 0) FROM visible_counts WHERE viewer = $1 AND state = 'open'`
	// moderatedSQL lists the ids of the channels that it moderates.
	moderatedSQL = `SELECT channel_id FROM moderators WHERE account_id = $1`
	// notHiddenSQL keeps it from a case k in which someone else reported it.
	notHiddenSQL = `NOT (k.hidden AND k.sender_account = $1)`
)

func (s *Service) serveModeration() {
	rest.Handle(s.Router, wire.ReportMessage, s.reportMessage)
	rest.Handle(s.Router, wire.RemoveMessage, s.removeMessage)
	rest.Handle(s.Router, wire.RemoveFlood, s.removeFlood)
	rest.Handle(s.Router, wire.RemoveMember, s.removeMember)
	rest.Handle(s.Router, wire.Removals, s.removals)
	rest.Handle(s.Router, wire.AppealRemoval, s.appeal)
	rest.Handle(s.Router, wire.Cases, s.cases)
	rest.Handle(s.Router, wire.CaseUpdate, s.caseUpdate)
	rest.Handle(s.Router, wire.GetDossier, s.dossier)
	rest.Handle(s.Router, wire.Decisions, s.decisions)
	rest.Handle(s.Router, wire.Workload, s.workload)
	rest.Handle(s.Router, wire.SavedReasons, s.savedReasons)
}

// moderate runs a moderator's act with the channel locked, which puts all acts on its cases in one order.
func (s *Service) moderate(ctx context.Context, c caller, in wire.ChannelRequest, act func(pgx.Tx, place) error) error {
	return s.inPlace(ctx, c.orOwner(), in, func(tx pgx.Tx, p place) error {
		if err := mustModerate(ctx, tx, c, p); err != nil {
			return err
		}
		return act(tx, p)
	})
}

func mustModerate(ctx context.Context, db postgres.DB, c caller, p place) (err error) {
	may := p.creator || p.moderator
	if err = p.mustBePublic(); err == nil && !may && c.signedIn() {
		err = db.QueryRow(ctx, `SELECT $2 IN (`+moderatedSQL+`)`, c.Account, p.ID).Scan(&may)
	}
	if err == nil && !may {
		err = api.Errorf(http.StatusForbidden, "Only the owner, the creator and the moderators of %s may do that.", p.Mark)
	}
	return err
}

func (p place) mustBePublic() error {
	if p.Kind != wire.PublicChannel {
		return api.Invalid("channel", "Only a public channel is moderated, and %s is not one.", p.label())
	}
	return nil
}

// beat is the channels that an account moderates.
type beat struct {
	// ids are those that a filter chose, and marks are all of them.
	ids, marks []string
}

// findBeat chooses all of the account's channels, or the one named. A name that is not among them chooses none.
func findBeat(ctx context.Context, db postgres.DB, account, channel string) (b beat, err error) {
	err = db.QueryRow(ctx, `
		SELECT coalesce(array_agg(id) FILTER (WHERE $2 IN ('', id, lower(mark), lower(name))), '{}'), array_agg(mark ORDER BY lower(mark))
		FROM channels WHERE id = ANY (ARRAY(`+moderatedSQL+`))`, account, parseAddress(channel).key).Scan(&b.ids, &b.marks)
	return b, err
}

// tellOfCase announces a change to a case's moderators. Even the moment of a report would hint at its reporter,
// so the account that the case is hidden from hears nothing.
func tellOfCase(ctx context.Context, tx pgx.Tx, id string) error {
	_, err := tx.Exec(ctx, `
		SELECT `+tellAccountSQL("m.account_id", wire.EventCase, "m.channel_id")+` FROM cases k, moderators m
		WHERE k.id = $1 AND m.channel_id = (SELECT channel_id FROM cases WHERE id = $1) AND NOT (k.hidden AND k.sender_account = m.account_id)`, id)
	return err
}

// tellOfAct announces what an account is meant to know of, to that account and to the channel's moderators.
func tellOfAct(ctx context.Context, tx pgx.Tx, channel, account string) error {
	_, err := tx.Exec(ctx, `
		SELECT `+tellAccountSQL("account_id", wire.EventCase, "$1::text")+`
		FROM (SELECT account_id FROM moderators WHERE channel_id = $1 UNION SELECT $2) concerned`, channel, account)
	return err
}
