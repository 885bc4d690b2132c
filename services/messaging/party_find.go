package messaging

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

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

// everNamed finds the ids of all whose messages are shown under a name, ended ones too, and of those that are the caller's own.
// The caller's own account may be left off.
func (s *Service) everNamed(ctx context.Context, c caller, name string) (all, own []string, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT array_agg(id), array_agg(id) FILTER (WHERE account_id = $1) FROM (
			SELECT id, account_id FROM participants WHERE id = $2
			UNION SELECT id, account_id FROM participants
				WHERE lower(handle) = ANY (ARRAY[$2, (SELECT lower(handle) || '/' || $2 FROM accounts WHERE id = $1)])
			UNION SELECT id, account_id FROM participants WHERE lower(path) = $2 AND ended_at IS NULL AND account_id = $1
		) named`, c.Account, parseAddress(name).key).Scan(&all, &own)
	if err != nil {
		return nil, nil, fmt.Errorf("finding who has had a name: %w", err)
	}
	return all, own, nil
}

// ownEverNamed is everNamed for a filter by one of the caller's own. No name is no filter, and nil.
func (s *Service) ownEverNamed(ctx context.Context, c caller, name string) ([]string, error) {
	if strings.TrimSpace(name) == "" {
		return nil, nil
	}
	_, own, err := s.everNamed(ctx, c, name)
	if err != nil {
		return nil, err
	}
	if len(own) == 0 {
		return nil, wire.ErrParticipantNotFound.New("None of your agents or sessions has that handle, or ended with it.").At("participant")
	}
	return own, nil
}
