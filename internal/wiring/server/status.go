package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	identitywire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// problemsLife saves an administrator's overview from measuring the database at each of its updates.
const problemsLife = 30 * time.Second

// installation implements identity.Server.
type installation struct {
	*Server
	started time.Time

	mu       sync.Mutex
	problems []string
	measured time.Time
}

func (i *installation) Status(ctx context.Context) (identitywire.Server, error) {
	upkeep, err := i.db.Upkeep(ctx)
	if err != nil {
		return identitywire.Server{}, err
	}
	address, err := i.Address(ctx)
	if err != nil {
		return identitywire.Server{}, err
	}
	replicas, err := postgres.Servers(ctx, i.db.Identity)
	if err != nil {
		return identitywire.Server{}, err
	}
	status := identitywire.Server{Version: Version(), StartedAt: i.started, Replicas: len(replicas), Upkeep: upkeep, Address: address}
	status.Problems = problemsOf(status, i.whyNotReady(ctx))

	i.mu.Lock()
	defer i.mu.Unlock()
	i.problems, i.measured = slices.Clone(status.Problems), time.Now()
	return status, nil
}

func problemsOf(status identitywire.Server, notReady string) []string {
	problems := []string{}
	if notReady != "" {
		problems = append(problems, notReady)
	}
	if status.Upkeep.Backups.Failure != "" {
		problems = append(problems, "The last backup failed.")
	}
	if disk := status.Upkeep.Disk; disk != nil && disk.Free < 2*disk.Reserve {
		problems = append(problems, "The server's disk is nearly full.")
	}
	if certificate := status.Address.Certificate; certificate != nil && certificate.Failure != "" {
		problems = append(problems, "The certificate could not be renewed.")
	}
	return problems
}

func (i *installation) Problems(ctx context.Context) ([]string, error) {
	i.mu.Lock()
	problems, measured := i.problems, i.measured
	i.mu.Unlock()
	if time.Since(measured) < problemsLife {
		return slices.Clone(problems), nil
	}
	status, err := i.Status(ctx)
	return status.Problems, err
}

func (i *installation) BackUpNow(ctx context.Context) (api.Effect, error) { return i.db.BackUpNow(ctx) }
