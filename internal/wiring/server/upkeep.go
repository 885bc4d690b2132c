package server

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	identitywire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/wiring/backup"
	"github.com/meshdeck/meshdeck/services/identity"
)

var errBackupsOff = api.Errorf(http.StatusConflict,
	"This server takes no backups. It needs --keep-backups above 0, and with a database of your own also --backup-dir.")

// upkeep is how this process's backups stand. What replicas share is in the folder.
type upkeep struct {
	Housekeeping
	job backup.Job
	// asked wakes the loop for a requested backup.
	asked chan struct{}

	mu sync.Mutex
	// started is true while the loop runs, and running from when a backup is asked for or begun until it has ended.
	started, running bool
	failure          error
	failedAt         time.Time
}

// Upkeep says how the database and its backups stand.
func (db *Database) Upkeep(ctx context.Context) (identitywire.Upkeep, error) {
	out, err := postgres.Row[identitywire.Upkeep](ctx, db.Identity, "measure the database", `
		SELECT split_part(current_setting('server_version'), ' ', 1) AS database_version,
			pg_database_size(current_database()) AS database_bytes`, nil)
	if err != nil {
		return identitywire.Upkeep{}, err
	}
	out.Backups = db.upkeep.backups()
	builtIn := db.upkeep.BuiltIn
	if builtIn == nil {
		return out, nil
	}
	usage, err := disk.Measure(builtIn.Folder)
	if err != nil {
		return identitywire.Upkeep{}, err
	}
	out.BuiltIn, out.UpgradeTo = true, builtIn.UpgradeTo
	out.Disk = &identitywire.Disk{Total: usage.Total, Free: usage.Free, Reserve: usage.Reserve}
	return out, nil
}

func (u *upkeep) backups() identitywire.Backups {
	out := identitywire.Backups{Folder: u.Backups.Path, Kept: []identitywire.Backup{}}
	if u.Backups.Path == "" {
		return out
	}
	// This comes before the list, so that a backup which has just ended is in one or the other.
	u.mu.Lock()
	running, failure, failedAt := u.running, u.failure, u.failedAt
	u.mu.Unlock()
	out.Keep, out.Running = u.Backups.Keep, u.Backups.IsOn() && (running || u.Backups.IsWriting())
	all, err := u.Backups.List()
	if err != nil {
		out.Failure = sentence(err)
		return out
	}
	for _, kept := range all {
		out.Kept = append(out.Kept, identitywire.Backup{
			Name: kept.Name(), At: kept.At, Bytes: kept.Bytes,
			BeforeUpgrade: kept.Reason == backup.BeforeUpgrade, Requested: kept.Reason == backup.Requested,
		})
	}
	// Another replica may have taken one since.
	if failure != nil && (len(all) == 0 || !all[0].At.After(failedAt) || all[0].At.After(time.Now())) {
		out.Failure = sentence(failure)
	}
	return out
}

func sentence(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// BackUpNow starts a backup in the background, unless one is running.
func (db *Database) BackUpNow(ctx context.Context) (api.Effect, error) {
	effect, err := db.upkeep.ask()
	if err != nil {
		return api.Effect{}, err
	}
	if effect.Unchanged {
		return effect, nil
	}
	db.tellAdministrators(ctx)
	return effect, nil
}

func (u *upkeep) ask() (api.Effect, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.started {
		return api.Effect{}, errBackupsOff
	}
	if u.running || u.Backups.IsWriting() {
		return api.Effect{Unchanged: true}, nil
	}
	u.running = true
	select {
	case u.asked <- struct{}{}:
	default:
	}
	return api.Effect{}, nil
}

// tellAdministrators has their pages look again. If the database is away, they do that anyway once it is back.
func (db *Database) tellAdministrators(ctx context.Context) {
	_ = identity.TellAdministrators(ctx, db.Identity)
}
