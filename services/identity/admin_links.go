package identity

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	invitationLife = 7 * 24 * time.Hour
	maxInvitations = 100
)

// adminLink is a link that an administrator is making.
type adminLink struct {
	purpose                 Purpose
	account, note, clientID string
	life                    time.Duration
}

func (s *Service) invite(ctx context.Context, tx pgx.Tx, c caller, in wire.InviteRequest) (wire.Link, error) {
	if err := check.Line("note", &in.Note, maxLabel); err != nil {
		return wire.Link{}, err
	}
	link, err := s.makeLink(ctx, tx, c, adminLink{purpose: invitation, note: in.Note, clientID: in.ClientID, life: invitationLife})
	if err != nil {
		return wire.Link{}, err
	}
	if link.Unchanged {
		return link, nil
	}
	open, err := listInvitations(ctx, tx)
	if err != nil {
		return wire.Link{}, err
	}
	if len(open) > maxInvitations {
		return wire.Link{}, api.Errorf(http.StatusConflict,
			"%d invitations are open, which is the most. Withdraw one first.", maxInvitations)
	}
	audit.Note(ctx, "Invited someone to the server", cmp.Or(in.Note, "No note"))
	return link, nil
}

func listInvitations(ctx context.Context, db postgres.DB) ([]wire.Invitation, error) {
	return postgres.Rows[wire.Invitation](ctx, db, "list the invitations", `
		SELECT l.id, l.note, a.login AS made_by, l.created_at, l.expires_at FROM open_links l JOIN accounts a ON a.id = l.made_by
		WHERE l.purpose = @purpose ORDER BY l.id DESC`,
		postgres.Args{"purpose": invitation})
}

func endInvitation(ctx context.Context, tx pgx.Tx, c caller, in wire.InvitationRequest) (api.Effect, error) {
	note, err := postgres.Value[string](ctx, tx, "withdraw an invitation", `
		DELETE FROM links WHERE id = @id AND purpose = @purpose AND spent_by IS NULL RETURNING note`,
		postgres.Args{"id": in.ID, "purpose": invitation})
	if postgres.Missing(err) {
		return repeatEnding(ctx, tx, c.Account, in.ID, api.Errorf(http.StatusNotFound,
			"That invitation is no longer open. If it was used, the account is among the people."))
	}
	if err != nil {
		return api.Effect{}, err
	}
	audit.Note(ctx, "Withdrew an invitation to the server", cmp.Or(note, "No note"))
	return api.Effect{}, noteEnding(ctx, tx, c.Account, in.ID)
}

func (s *Service) makeResetLink(ctx context.Context, tx pgx.Tx, c caller, in wire.ResetRequest) (wire.Link, error) {
	account, err := findPerson(ctx, tx, in.ID)
	if err != nil {
		return wire.Link{}, err
	}
	if account.ID == c.Account {
		return wire.Link{}, api.Errorf(http.StatusConflict, "Change how you sign in yourself in Settings.")
	}
	if account.Suspended {
		return wire.Link{}, api.Errorf(http.StatusConflict,
			"%s is suspended, so a link would not work. Reinstate them first.", account.Login)
	}
	link, err := s.makeLink(ctx, tx, c, adminLink{purpose: ChoosePassword, account: account.ID, clientID: in.ClientID, life: LinkLife})
	if err != nil {
		return wire.Link{}, err
	}
	if link.Unchanged {
		return link, nil
	}
	if err := recordReset(ctx, tx, account.ID, c.Login); err != nil {
		return wire.Link{}, err
	}
	if err := postgres.Announce(ctx, tx, audit.Topic(account.ID), api.Event{Kind: wire.EventReset}); err != nil {
		return wire.Link{}, err
	}
	audit.Note(ctx, "Created a reset link for an account", account.Login)
	return link, audit.Record(ctx, tx, c.actingOn(account), audit.Act{Action: "Created a reset link", Object: account.Login})
}

// makeLink works the token out, and does not draw it, so that a repeat gets the same one though only its hash is stored.
// An account's earlier links for that purpose stop working.
func (s *Service) makeLink(ctx context.Context, tx pgx.Tx, c caller, link adminLink) (wire.Link, error) {
	if err := check.Line("client_id", &link.clientID, maxLabel); err != nil {
		return wire.Link{}, err
	}
	form := api.Fingerprint(link.account + " " + cmp.Or(link.clientID, rand.Text()))
	derive := func(id string) (string, []byte) {
		return secret.Link.From(string(s.config.Key.Derive("link "+id)), c.Grant, form)
	}
	id := secret.NewID("l_")
	_, hash := derive(id)

	type storedLink struct {
		ID         string
		Hash       []byte
		ExpiresAt  time.Time
		Repeatable bool
	}
	// Unlike DO NOTHING, the update on a conflict returns the earlier link.
	stored, err := postgres.Row[storedLink](ctx, tx, "create an administrator's link", `
		WITH earlier AS (
			DELETE FROM links WHERE account_id = @account AND purpose = @purpose AND form_id IS DISTINCT FROM @form
		)
		INSERT INTO links (id, hash, purpose, account_id, made_by, form_id, note, expires_at)
		VALUES (@id, @hash, @purpose, nullif(@account, ''), @made_by, @form, @note, now() + @life)
		ON CONFLICT (made_by, form_id) DO UPDATE SET form_id = @form
		RETURNING id, hash, expires_at, spent_by IS NULL AND note = @note AND created_at > now() - @window::interval AS repeatable`,
		postgres.Args{
			"id": id, "hash": hash, "purpose": link.purpose, "account": link.account, "made_by": c.Account, "form": form,
			"note": link.note, "life": link.life, "window": guard.RepeatWindow,
		})
	if err != nil {
		return wire.Link{}, err
	}
	token, hash := derive(stored.ID)
	if !stored.Repeatable || !bytes.Equal(hash, stored.Hash) {
		return wire.Link{}, messaging.ErrAlreadyDone.New(
			"This link was already made, and cannot be shown again. Make another if you need one.")
	}
	return wire.Link{
		Effect: api.Effect{Unchanged: stored.ID != id}, URL: s.config.Site.Origin + linkPath + token, ExpiresAt: stored.ExpiresAt,
	}, nil
}
