package server

import (
	"context"

	"github.com/jackc/pgx/v5"

	identitywire "github.com/meshdeck/meshdeck/api/identity"
	messagingwire "github.com/meshdeck/meshdeck/api/messaging"
	projectswire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/forget"
	"github.com/meshdeck/meshdeck/services/projects"
	"github.com/meshdeck/meshdeck/store"
)

// This file is all that one service asks of another. What changes several of them runs in its caller's
// transaction, which holds however the parts are split across processes, since they share one database.

// Accounts is the operator's side of the identity service.
func (db *Database) Accounts() *identity.Accounts {
	return identity.NewAccounts(db.Identity, identity.Services{
		ClaimHandle: claimHandle, KeysOf: keysOf, EndKeys: endKeys, PreviewDeletion: previewDeletion, DeleteAccount: deleteAccount,
		Projects: func(ctx context.Context, account string) ([]projectswire.Listing, error) {
			return projects.Of(ctx, db.Projects, account)
		},
	})
}

func claimHandle(ctx context.Context, tx pgx.Tx, account, handle string) error {
	return postgres.Within(ctx, tx, messaging.Schema, func() error { return core.AddAccount(ctx, tx, account, handle) })
}

func rename(ctx context.Context, tx pgx.Tx, account, handle string) error {
	err := postgres.Within(ctx, tx, identity.Schema, func() error { return identity.Rename(ctx, tx, account, handle) })
	if err != nil {
		return err
	}
	return postgres.Within(ctx, tx, projects.Schema, func() error { return projects.Rename(ctx, tx, account, handle) })
}

func keysOf(ctx context.Context, tx pgx.Tx, grant string) ([]string, error) {
	ofAgents, err := callWithin(ctx, tx, messaging.Schema, core.KeysOf, grant)
	if err != nil {
		return nil, err
	}
	inProjects, err := callWithin(ctx, tx, projects.Schema, projects.KeysOf, grant)
	if err != nil {
		return nil, err
	}
	return append(ofAgents, inProjects...), nil
}

func endKeys(ctx context.Context, tx pgx.Tx, grant string, keepPrograms bool) error {
	err := postgres.Within(ctx, tx, messaging.Schema, func() error { return core.EndKeysOf(ctx, tx, grant, keepPrograms) })
	if err != nil {
		return err
	}
	return postgres.Within(ctx, tx, projects.Schema, func() error { return projects.EndKeysOf(ctx, tx, grant, keepPrograms) })
}

func previewDeletion(ctx context.Context, tx pgx.Tx, account string) (identitywire.Deletion, error) {
	channels, err := callWithin(ctx, tx, messaging.Schema, forget.SharedChannels, account)
	if err != nil {
		return identitywire.Deletion{}, err
	}
	fates, err := callWithin(ctx, tx, projects.Schema, projects.Fates, account)
	if err != nil {
		return identitywire.Deletion{}, err
	}
	return identitywire.Deletion{Channels: channels, Projects: fates}, nil
}

// deleteAccount starts with projects, which may refuse, and ends with messaging, whose locks others wait for.
func deleteAccount(ctx context.Context, tx pgx.Tx, account string) error {
	err := postgres.Within(ctx, tx, projects.Schema, func() error { return projects.DeleteAccount(ctx, tx, account) })
	if err != nil {
		return err
	}
	err = postgres.Within(ctx, tx, store.Schema, func() error { return store.DeleteAccount(ctx, tx, account) })
	if err != nil {
		return err
	}
	return postgres.Within(ctx, tx, messaging.Schema, func() error { return forget.DeleteAccount(ctx, tx, account) })
}

// sessionHandle is a projects.SessionHandle.
func (db *Database) sessionHandle(ctx context.Context, account, session string) (string, error) {
	return core.SessionHandle(ctx, db.Messaging, account, session)
}

// sessionState is a projects.SessionState.
func (db *Database) sessionState(ctx context.Context, account, session string) (messagingwire.SessionState, bool, error) {
	return core.SessionState(ctx, db.Messaging, account, session)
}

// accountsForProjects implements projects.Accounts.
type accountsForProjects struct{ *identity.Accounts }

func (accountsForProjects) Handle(ctx context.Context, tx pgx.Tx, account string) (string, error) {
	return callWithin(ctx, tx, identity.Schema, identity.HandleOf, account)
}

func (a accountsForProjects) Create(ctx context.Context, tx pgx.Tx, handle string) (string, error) {
	account, err := callWithin(ctx, tx, identity.Schema, a.AddIn, handle)
	if err != nil {
		return "", err
	}
	return account.ID, nil
}

func (accountsForProjects) Welcome(ctx context.Context, tx pgx.Tx, account string) (string, error) {
	return callWithin(ctx, tx, identity.Schema, identity.WelcomeLink, account)
}

func (a accountsForProjects) Disconnect(ctx context.Context, tx pgx.Tx, account, project string) error {
	return postgres.Within(ctx, tx, identity.Schema, func() error { return a.DisconnectFrom(ctx, tx, account, project) })
}

// callWithin is postgres.Within for a function that takes one string and returns a result.
func callWithin[T any](
	ctx context.Context, tx pgx.Tx, schema postgres.Schema, fn func(context.Context, pgx.Tx, string) (T, error), argument string,
) (T, error) {
	var result T
	err := postgres.Within(ctx, tx, schema, func() (err error) {
		result, err = fn(ctx, tx, argument)
		return err
	})
	return result, err
}
