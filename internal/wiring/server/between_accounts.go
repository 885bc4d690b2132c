package server

import (
	"context"

	"github.com/jackc/pgx/v5"

	identitywire "github.com/meshdeck/meshdeck/api/identity"
	projectswire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/forget"
	"github.com/meshdeck/meshdeck/services/messaging/space"
	"github.com/meshdeck/meshdeck/services/projects"
	"github.com/meshdeck/meshdeck/store"
)

// Accounts is the operator's side of the identity service.
func (db *Database) Accounts() *identity.Accounts {
	return identity.NewAccounts(db.Identity, identity.Services{
		ClaimHandle: claimHandle, KeysOf: keysOf, EndKeys: endKeys,
		PreviewDeletion: previewDeletion, PassOnProjects: passOnProjects, DeleteAccount: deleteAccount,
		Holdings: func(ctx context.Context, accounts []string) (map[string]identitywire.Holdings, error) {
			return space.Holdings(ctx, db.Messaging, accounts)
		},
		Projects: func(ctx context.Context, account string) ([]projectswire.Listing, error) {
			return projects.ListActive(ctx, db.Projects, account)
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

func passOnProjects(ctx context.Context, tx pgx.Tx, account string) error {
	return postgres.Within(ctx, tx, projects.Schema, func() error { return projects.PassOn(ctx, tx, setRoster, account) })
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
