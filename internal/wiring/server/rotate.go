package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/store"
)

// Rotation is how far a rotation of the key has come.
type Rotation struct {
	// Step is the last of the three that is done.
	Step int
	// Behind counts the running servers that must load the key file before the next step.
	Behind int
}

// ServersWithAnotherKey counts the running servers that can open nothing that key seals, or the other way round.
func (db *Database) ServersWithAnotherKey(ctx context.Context, key secret.Key) (int, error) {
	servers, err := postgres.Servers(ctx, db.Dashboard)
	return len(withoutKey(servers, key)), err
}

func withoutKey(servers [][]string, key secret.Key) [][]string {
	return slices.DeleteFunc(slices.Clone(servers), func(ids []string) bool {
		return slices.ContainsFunc(key.IDs(), func(id string) bool { return slices.Contains(ids, id) })
	})
}

// RotateKey takes as many steps towards a new key in the file at path as the running servers allow. It signs nobody out.
func (db *Database) RotateKey(ctx context.Context, path string) (Rotation, error) {
	key, err := secret.ReadKey(path)
	if err != nil {
		return Rotation{}, err
	}
	servers, err := postgres.Servers(ctx, db.Dashboard)
	if err != nil {
		return Rotation{}, err
	}
	// Handing out the file of another key would sign everybody out.
	if len(servers) > 0 && len(withoutKey(servers, key)) == len(servers) {
		return Rotation{}, fmt.Errorf("no running server uses the key in %s, so nothing was changed: pass their --secret-key-file", path)
	}
	behind := func(ready func(ids []string) bool) int {
		return len(slices.DeleteFunc(slices.Clone(servers), ready))
	}
	if !key.HasNext() && !key.HasOld() {
		key = key.WithNext()
		if err := key.Replace(path); err != nil {
			return Rotation{}, err
		}
	}
	if key.HasNext() {
		key = key.Promoted()
		if n := behind(func(ids []string) bool { return slices.Contains(ids, key.ID()) }); n > 0 {
			return Rotation{Step: 1, Behind: n}, nil
		}
		if err := key.Replace(path); err != nil {
			return Rotation{}, err
		}
	}
	if n := behind(func(ids []string) bool { return slices.Index(ids, key.ID()) == 0 }); n > 0 {
		return Rotation{Step: 2, Behind: n}, nil
	}
	logins, err := store.New(db.Dashboard, key)
	if err == nil {
		err = logins.Reseal(ctx)
	}
	if err == nil {
		err = db.Accounts().Rekey(ctx, key)
	}
	if err != nil {
		return Rotation{}, err
	}
	return Rotation{Step: 3}, key.Alone().Replace(path)
}
