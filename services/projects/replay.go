package projects

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

const (
	replayWindow = time.Minute
	// formReplayWindow allows for a person who sends a form again long after its answer was lost.
	formReplayWindow = 24 * time.Hour
	maxReplayKey     = 120
)

// once does a write, unless its idempotency key says that it has just been done, and then gives the same answer.
func once[Out any](ctx context.Context, v *visit, call string, in any, do func() (Out, error)) (out Out, repeated bool, err error) {
	keyed, ok := in.(interface{ ReplayKey() string })
	if !ok || keyed.ReplayKey() == "" {
		out, err = do()
		return out, false, err
	}
	key := keyed.ReplayKey()
	if err := check.Line("idempotencyKey", &key, maxReplayKey); err != nil {
		return out, false, err
	}
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode([]any{call, in}); err != nil {
		return out, false, err
	}
	var request, answer []byte
	err = v.db.QueryRow(ctx, `SELECT request, answer FROM replays WHERE project_id = $1 AND actor_id = $2 AND key = $3 AND expires_at > now()`,
		v.project.ID, v.actor().ID, key).Scan(&request, &answer)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
	case err != nil:
		return out, false, err
	case bytes.Equal(request, sum.Sum(nil)):
		err = json.Unmarshal(answer, &out)
		return out, true, err
	default:
		return out, false, wire.ErrConflict.New(
			"A different request was just made with this idempotencyKey, and was carried out. Give each request a key of its own.")
	}
	if out, err = do(); err != nil {
		return out, false, err
	}
	if answer, err = json.Marshal(out); err != nil {
		return out, false, err
	}
	window := replayWindow
	if strings.HasPrefix(key, wire.FormKeyPrefix) {
		window = formReplayWindow
	}
	return out, false, v.exec(ctx, `
		INSERT INTO replays VALUES ($1, $2, $3, $4, $5, now() + $6::interval)
		ON CONFLICT (project_id, actor_id, key) DO UPDATE SET request = $4, answer = $5, expires_at = excluded.expires_at`,
		v.project.ID, v.actor().ID, key, sum.Sum(nil), answer, window)
}
