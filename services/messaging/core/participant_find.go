package core

import (
	"context"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// In each of these, field is the argument to blame if the name finds nobody.

// FindParticipant finds anyone by an id, which may have ended, or by a live handle.
func FindParticipant(ctx context.Context, db postgres.DB, field, name string) (Participant, error) {
	p, err := postgres.Row[Participant](ctx, db, "find a participant", `
		SELECT * FROM participant_facts WHERE id = (SELECT id FROM participant_named(@name))`,
		postgres.Args{"name": NameKey(name)})
	return p, postgres.IfMissing(err, ErrUnreachable.At(field))
}

// FindAccountOf is FindParticipant for an act on a whole account. It tells the asker nothing of which private participants exist.
func FindAccountOf(ctx context.Context, db postgres.DB, asker Participant, field, name string) (Participant, error) {
	key := NameKey(name)
	account, _, isPath := strings.Cut(key, "/")
	if isPath && account != asker.AccountHandle() && account != "guest" {
		return findOwnerOfPath(ctx, db, field, key)
	}
	p, err := FindParticipant(ctx, db, field, name)
	if err != nil {
		return Participant{}, err
	}
	if !strings.EqualFold(key, p.ID) || p.Account == asker.Account || p.Visibility == wire.Public {
		return p, nil
	}
	// An id alone does not give away a private participant's handle.
	haveMet, err := postgres.Value[bool](ctx, db, "ask whether two accounts have met", `
		SELECT EXISTS (SELECT FROM readers a JOIN readers b USING (channel_id) WHERE a.account_id = @asker AND b.account_id = @other)`,
		postgres.Args{"asker": asker.Account, "other": p.Account})
	if err != nil {
		return Participant{}, err
	}
	if !haveMet {
		return Participant{}, ErrUnreachable.At(field)
	}
	return p, nil
}

// findOwnerOfPath checks only the account of an account/name. It returns its owner, under that path if it could be someone's.
func findOwnerOfPath(ctx context.Context, db postgres.DB, field, path string) (Participant, error) {
	account, name, _ := strings.Cut(path, "/")
	owner, err := postgres.Row[Participant](ctx, db, "find an account by its handle", `
		SELECT * FROM participant_facts WHERE lower(path) = @account AND NOT ended`,
		postgres.Args{"account": account})
	if err != nil {
		return Participant{}, postgres.IfMissing(err, ErrUnreachable.At(field))
	}
	if check.Name(field, &name) == nil {
		owner.Handle = path
	}
	return owner, nil
}

// findByBareName finds one of an account's live participants by its handle with the account left off.
func findByBareName(ctx context.Context, db postgres.DB, account, field, name string) (Participant, error) {
	p, err := postgres.Row[Participant](ctx, db, "find a participant by its bare name", `
		SELECT * FROM participant_facts
		WHERE lower(path) = (SELECT lower(handle) || '/' || @name FROM accounts WHERE id = @account) AND NOT ended`,
		postgres.Args{"account": account, "name": NameKey(name)})
	return p, postgres.IfMissing(err, ErrUnreachable.At(field))
}

// FindOwn finds one of an account's participants, also by its bare name. Anyone else's looks as if it did not exist.
func FindOwn(ctx context.Context, db postgres.DB, account, field, name string) (Participant, error) {
	p, err := FindParticipant(ctx, db, field, name)
	if err != nil && !wire.ErrParticipantNotFound.Is(err) {
		return Participant{}, err
	}
	if p.Account == account {
		return p, nil
	}
	return findByBareName(ctx, db, account, field, name)
}

func findOwnLive(ctx context.Context, db postgres.DB, account, field, name string) (Participant, error) {
	p, err := FindOwn(ctx, db, account, field, name)
	if err != nil {
		return Participant{}, err
	}
	return p, p.mustBeLive(field)
}
