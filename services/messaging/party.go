package messaging

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// party is what the rules need to know of a participant.
type party struct {
	id, account, handle string
	// path is account/name, which a global agent's handle is not.
	path       string
	kind       wire.Kind
	visibility wire.Visibility
	admits     wire.Admits
	oneWay     string
	capacity   int
	// team is a channel's id.
	team                        string
	queues, answers, namesOwner bool
	stopped, ended              bool
	// listener is the one through which it acts in this call. Its number is 0 if there is none.
	listener listening
}

const partyColumns = `p.id, p.account_id, p.handle, p.path, p.kind, p.visibility, p.admits, p.one_way, p.capacity, coalesce(p.team_id, ''),
	coalesce(p.queue, true), p.answers, NOT p.global OR p.owner_visibility = 'public', p.stopped, p.ended_at IS NOT NULL`

func (p *party) targets() []any {
	return []any{
		&p.id, &p.account, &p.handle, &p.path, &p.kind, &p.visibility, &p.admits, &p.oneWay, &p.capacity, &p.team,
		&p.queues, &p.answers, &p.namesOwner, &p.stopped, &p.ended,
	}
}

func (p party) accountHandle() string {
	account, _, _ := strings.Cut(p.path, "/")
	return account
}

// server is the number of the agent's listener that is acting, or 0. Only an agent shares out its conversations.
func (p party) server() int {
	if p.kind != wire.Standing {
		return 0
	}
	return p.listener.number
}

func (p party) mustBeLive(field string) error {
	if p.ended {
		return wire.ErrParticipantNotFound.New("%s has ended.", p.handle).At(field)
	}
	return nil
}

// namedSQL picks the participant p that $1 names: an id, which may have ended, or the live holder of a name, a global agent before an account.
const namedSQL = `p.id = (
	SELECT id FROM participants WHERE id = $1
	UNION ALL SELECT id FROM participants WHERE lower(name) = $1 AND global AND ended_at IS NULL
	UNION ALL SELECT id FROM participants WHERE lower(path) = $1 AND ended_at IS NULL
	LIMIT 1)`

func findParty(ctx context.Context, db postgres.DB, field, name string) (party, error) {
	var p party
	err := db.QueryRow(ctx, `SELECT `+partyColumns+` FROM participants p WHERE `+namedSQL, parseAddress(name).key).Scan(p.targets()...)
	return p, postgres.IfMissing(err, errUnreachable.At(field))
}

// findAccountOf is findParty for an act on a whole account. Of another account's account/name it
// checks only the account, so that it tells nothing of which private participants exist.
func findAccountOf(ctx context.Context, db postgres.DB, asker party, field, name string) (party, error) {
	key := parseAddress(name).key
	account, _, isPath := strings.Cut(key, "/")
	if !isPath || account == asker.accountHandle() || account == "guest" {
		p, err := findParty(ctx, db, field, name)
		if err != nil || !strings.EqualFold(key, p.id) || p.account == asker.account || p.visibility == wire.Public {
			return p, err
		}
		// An id alone does not give away a private participant's handle.
		err = db.QueryRow(ctx, `SELECT FROM readers a JOIN readers b USING (channel_id) WHERE a.account_id = $1 AND b.account_id = $2 LIMIT 1`, asker.account, p.account).Scan()
		return p, postgres.IfMissing(err, errUnreachable.At(field))
	}
	var p party
	err := db.QueryRow(ctx, `SELECT `+partyColumns+` FROM participants p WHERE lower(path) = $1 AND ended_at IS NULL`, account).Scan(p.targets()...)
	if _, rest, _ := strings.Cut(key, "/"); err == nil && check.Name(field, &rest) == nil {
		p.handle = key
	}
	return p, postgres.IfMissing(err, errUnreachable.At(field))
}

// byBareName finds a live participant of the caller's account by its handle with the account left off.
func (s *Service) byBareName(ctx context.Context, c caller, field, name string) (p party, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT `+partyColumns+` FROM participants p
		WHERE lower(path) = (SELECT lower(handle) || '/' || $2 FROM accounts WHERE id = $1) AND ended_at IS NULL`, c.Account, parseAddress(name).key).Scan(p.targets()...)
	return p, postgres.IfMissing(err, errUnreachable.At(field))
}

// ownFirst is findParty, but a bare name means the caller's own participant before anyone else's.
func (s *Service) ownFirst(ctx context.Context, c caller, field, name string) (party, error) {
	p, err := findParty(ctx, s.db, field, name)
	if (err == nil && p.account != c.Account) || wire.ErrParticipantNotFound.Is(err) {
		if own, err := s.byBareName(ctx, c, field, name); !wire.ErrParticipantNotFound.Is(err) {
			return own, err
		}
	}
	return p, err
}

// own finds a participant of the caller's account. Anyone else's looks as if it did not exist.
func (s *Service) own(ctx context.Context, c caller, field, name string) (party, error) {
	p, err := s.ownFirst(ctx, c, field, name)
	if err == nil && p.account != c.Account {
		return party{}, errUnreachable.At(field)
	}
	return p, err
}

func (s *Service) ownLive(ctx context.Context, c caller, field, name string) (party, error) {
	p, err := s.own(ctx, c, field, name)
	return p, cmp.Or(err, p.mustBeLive(field))
}

// connectedSQL is true while the participant whose id is given has a wait open.
func connectedSQL(id string) string {
	return fmt.Sprintf("EXISTS (SELECT FROM waits w WHERE w.participant_id = %s)", id)
}

var presenceSQL = `CASE WHEN p.ended_at IS NOT NULL THEN 'ended' WHEN p.stopped THEN 'stopped' WHEN ` + connectedSQL("p.id") + ` THEN 'connected' ELSE 'away' END`

const ownerSQL = `CASE p.owner_visibility WHEN 'public' THEN split_part(p.path, '/', 1) ELSE '' END`

var participantColumns = `p.id, p.handle, p.kind, ` + presenceSQL + `, ` + ownerSQL + `, ` + profileColumns

func participantTargets(p *wire.Participant) []any {
	return append([]any{&p.ID, &p.Handle, &p.Kind, &p.Presence, &p.Owner}, profileTargets(&p.Profile)...)
}
