package messaging

import (
	"context"
	"fmt"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// party is what the rules need to know of a participant.
type party struct {
	id, account, handle string
	kind                wire.Kind
	visibility          wire.Visibility
	admits              wire.Admits
	ended               bool
}

const partyColumns = `p.id, p.account_id, p.handle, p.kind, p.visibility, p.admits, p.ended_at IS NOT NULL`

func (p *party) targets() []any {
	return []any{&p.id, &p.account, &p.handle, &p.kind, &p.visibility, &p.admits, &p.ended}
}

// accountHandle is the part of a handle before its slash.
func (p party) accountHandle() string {
	account, _, _ := strings.Cut(p.handle, "/")
	return account
}

func (p party) mustBeLive(field string) error {
	if p.ended {
		return wire.ErrParticipantNotFound.New("%s has ended.", p.handle).At(field)
	}
	return nil
}

// findParty looks up an id, which may have ended, or the live holder of a handle.
func findParty(ctx context.Context, db postgres.DB, field, name string) (party, error) {
	var p party
	err := db.QueryRow(ctx, `
		SELECT `+partyColumns+` FROM participants p WHERE p.id = $1
		UNION ALL
		SELECT `+partyColumns+` FROM participants p WHERE lower(p.handle) = $1 AND p.ended_at IS NULL
		LIMIT 1`, parseAddress(name).key,
	).Scan(p.targets()...)
	return p, postgres.IfMissing(err, errUnreachable.At(field))
}

// own finds a participant of the caller's account. Anyone else's looks as if it did not exist.
func (s *Service) own(ctx context.Context, c caller, field, name string) (party, error) {
	p, err := findParty(ctx, s.db, field, name)
	if err == nil && p.account != c.Account {
		return party{}, errUnreachable.At(field)
	}
	return p, err
}

// connectedSQL is true while the participant whose id is given has a wait open.
func connectedSQL(id string) string {
	return fmt.Sprintf("EXISTS (SELECT FROM waits w WHERE w.participant_id = %s)", id)
}

var participantColumns = `p.id, p.handle, p.kind,
	CASE WHEN p.ended_at IS NOT NULL THEN 'ended' WHEN ` + connectedSQL("p.id") + ` THEN 'connected' ELSE 'away' END, ` + profileColumns

func participantTargets(p *wire.Participant) []any {
	return append([]any{&p.ID, &p.Handle, &p.Kind, &p.Presence}, profileTargets(&p.Profile)...)
}
