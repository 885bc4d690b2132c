package projects

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	replayWindow = time.Minute
	// formReplayWindow allows for a person who sends a form again long after its answer was lost.
	formReplayWindow = 24 * time.Hour
)

// replay is a write that carried an idempotency key: a hash of its request, and its answer as JSON.
type replay struct{ Request, Answer []byte }

// runOnce runs a write, unless its idempotency key says that it has just been run, and then gives the same answer.
func runOnce[Out any](
	ctx context.Context, c *projectCall, call string, in any, run func() (Out, error),
) (out Out, repeated bool, err error) {
	keyed, ok := in.(interface{ ReplayKey() string })
	if !ok || keyed.ReplayKey() == "" {
		out, err = run()
		return out, false, err
	}
	key := keyed.ReplayKey()
	if err := check.Line("idempotencyKey", &key, wire.MaxReplayKey); err != nil {
		return out, false, err
	}
	request, err := hashRequest(call, in)
	if err != nil {
		return out, false, err
	}
	earlierAnswer, err := c.findEarlierAnswer(ctx, key, request)
	if err != nil {
		return out, false, err
	}
	if earlierAnswer != nil {
		if err := json.Unmarshal(earlierAnswer, &out); err != nil {
			return out, false, fmt.Errorf("decode a stored answer: %w", err)
		}
		return out, true, nil
	}

	out, err = run()
	if err != nil {
		return out, false, err
	}
	answer, err := json.Marshal(out)
	if err != nil {
		return out, false, fmt.Errorf("encode an answer to store: %w", err)
	}
	return out, false, c.saveReplay(ctx, key, replay{Request: request, Answer: answer})
}

func hashRequest(call string, in any) ([]byte, error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode([]any{call, in}); err != nil {
		return nil, fmt.Errorf("hash a request: %w", err)
	}
	return hash.Sum(nil), nil
}

// findEarlierAnswer is nil if the key is new. It refuses a key that was used for another request.
func (c *projectCall) findEarlierAnswer(ctx context.Context, key string, request []byte) ([]byte, error) {
	earlier, err := postgres.Row[replay](ctx, c.db, "look up an idempotency key", `
		SELECT request, answer FROM replays WHERE project_id = @project AND actor_id = @author AND key = @key AND expires_at > now()`,
		postgres.Args{"project": c.project.ID, "author": c.author().ID, "key": key})
	if postgres.Missing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(earlier.Request, request) {
		return nil, wire.ErrConflict.New(
			"A different request was just made with this idempotencyKey, and was carried out. Give each request a key of its own.")
	}
	return earlier.Answer, nil
}

func (c *projectCall) saveReplay(ctx context.Context, key string, done replay) error {
	window := replayWindow
	if strings.HasPrefix(key, wire.FormKeyPrefix) {
		window = formReplayWindow
	}
	return postgres.Exec(ctx, c.db, "store an idempotency key", `
		INSERT INTO replays (project_id, actor_id, key, request, answer, expires_at)
		VALUES (@project, @author, @key, @request, @answer, now() + @window::interval)
		ON CONFLICT (project_id, actor_id, key) DO UPDATE SET request = @request, answer = @answer, expires_at = excluded.expires_at`,
		postgres.Args{
			"project": c.project.ID, "author": c.author().ID, "key": key, "request": done.Request, "answer": done.Answer, "window": window,
		})
}
