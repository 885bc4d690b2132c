package identity

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// consent is what a person agreed to.
type consent struct {
	accessRequest
	// access says it in words.
	access   string
	project  string
	canWrite bool
}

// grantedScopes is in alphabetical order, and never nil.
func (c consent) grantedScopes() []string {
	scopes := []string{}
	if slices.Contains(c.audiences(), auth.Messaging) {
		scopes = append(scopes, auth.ScopeMessaging)
	}
	if slices.Contains(c.scopes, oidc.ScopeOpenID) {
		scopes = append(scopes, oidc.ScopeOpenID)
	}
	if slices.Contains(c.audiences(), auth.Projects) {
		scopes = append(scopes, auth.ScopeRead)
	}
	if c.canWrite {
		scopes = append(scopes, auth.ScopeWrite)
	}
	return scopes
}

// firstToken is the code or the device code that a client trades for a new grant's tokens.
type firstToken struct {
	hash []byte
	life time.Duration
	// request is nil for a device code.
	request *codeRequest
}

// insertGrant records what was agreed. One browser's same answer to the same request is one grant, however often it is sent.
func insertGrant(ctx context.Context, tx pgx.Tx, signedIn *browser, agreed consent, first firstToken) error {
	c, scopes := agreed.client, agreed.grantedScopes()
	audiences := agreed.audiences()
	var browserID, formID string
	if c.dashboard {
		audiences, browserID = allAudiences, signedIn.ID
	} else if first.request != nil {
		formID = "consent " + api.Fingerprint(fmt.Sprintln(signedIn.ID, c.id, first.request.Challenge, audiences, agreed.project, scopes))
	}

	// Unlike DO NOTHING, the update on a conflict returns the earlier grant's id.
	isNew, err := postgres.Value[bool](ctx, tx, "record a grant", `
		WITH granted AS (
			INSERT INTO grants (
				id, account_id, client_id, browser_id, audiences, scopes, is_owner, name, access, project_id, can_write, form_id
			) VALUES (
				@id, @account, @client, nullif(@browser, ''), @audiences, @scopes, @is_owner, @name, @access, @project, @can_write,
				nullif(@form, '')
			)
			ON CONFLICT (account_id, form_id) WHERE form_id IS NOT NULL DO UPDATE SET access = @access
			RETURNING id
		), kept_client AS (
			UPDATE clients SET expires_at = NULL WHERE id = @client
		)
		INSERT INTO tokens (hash, grant_id, expires_at, request) SELECT @hash, id, now() + @life, @request FROM granted
		RETURNING grant_id = @id`,
		postgres.Args{
			"id": secret.NewID("g_"), "account": signedIn.AccountID, "browser": browserID, "form": formID,
			"client": c.id, "name": c.name, "is_owner": c.dashboard,
			"audiences": audiences, "scopes": scopes, "access": agreed.access, "project": agreed.project, "can_write": agreed.canWrite,
			"hash": first.hash, "life": first.life, "request": first.request,
		})
	if err != nil {
		return err
	}
	if !isNew || c.dashboard {
		return nil
	}
	return audit.Record(ctx, tx, signedIn.actor(), audit.Act{Action: "Connected an app", Object: c.name})
}
