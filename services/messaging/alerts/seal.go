package alerts

import (
	"context"
	"crypto/cipher"
	"fmt"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"
	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const cipherPurpose = "alert destinations"

// secrets is what a destination keeps sealed.
type secrets struct {
	URL  string        `json:"url"`
	Keys wire.PushKeys `json:"keys,omitzero"`
	// Secret signs a webhook. After a rotation OldSecret does too, until OldUntil.
	Secret    string    `json:"secret,omitempty"`
	OldSecret string    `json:"old_secret,omitempty"`
	OldUntil  time.Time `json:"old_until,omitzero"`
}

// pushKey is the VAPID key pair, by which push services know this server.
type pushKey struct {
	Private string `json:"private"`
	Public  string `json:"public"`
}

// sealedRow is bound to its id, so that it opens in no other row.
type sealedRow struct {
	ID     string
	Sealed []byte
}

func (s *Service) seal(id string, value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode what is to be sealed: %w", err)
	}
	return s.cipher.Seal(nil, nil, plain, []byte(id)), nil
}

// unseal reports false for what a lost key sealed.
func unseal[T any](aead cipher.AEAD, id string, sealed []byte) (T, bool) {
	var value T
	plain, err := aead.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return value, false
	}
	if err := json.Unmarshal(plain, &value); err != nil {
		return value, false
	}
	return value, true
}

func (s *Service) loadPushKey(ctx context.Context) (pushKey, error) {
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (pushKey, error) {
		// Replicas that start at once must agree on one key. A backup's lock does not stand in the way of this one.
		if err := postgres.Exec(ctx, tx, "lock the push keys", `LOCK push_keys IN SHARE ROW EXCLUSIVE MODE`, nil); err != nil {
			return pushKey{}, err
		}
		rows, err := postgres.Rows[sealedRow](ctx, tx, "read the push keys", `SELECT id, sealed FROM push_keys ORDER BY id`, nil)
		if err != nil {
			return pushKey{}, err
		}
		for _, row := range rows {
			if key, ok := unseal[pushKey](s.cipher, row.ID, row.Sealed); ok {
				return key, nil
			}
		}
		return s.createPushKey(ctx, tx)
	})
}

func (s *Service) createPushKey(ctx context.Context, tx pgx.Tx) (pushKey, error) {
	private, public, err := webpush.GenerateVAPIDKeys()
	if err != nil {
		return pushKey{}, fmt.Errorf("create a push key: %w", err)
	}
	id, key := secret.NewID("vapid_"), pushKey{Private: private, Public: public}
	sealed, err := s.seal(id, key)
	if err != nil {
		return pushKey{}, err
	}
	err = postgres.Exec(ctx, tx, "store a push key", `INSERT INTO push_keys (id, sealed) VALUES (@id, @sealed)`,
		postgres.Args{"id": id, "sealed": sealed})
	if err != nil {
		return pushKey{}, err
	}
	return key, nil
}

// Reseal moves all that a rotation's old key sealed to the new one. What a lost key sealed stays as it is.
func Reseal(ctx context.Context, db postgres.DB, key secret.Key) error {
	aead, err := key.Cipher(cipherPurpose)
	if err != nil {
		return err
	}
	rows, err := postgres.Rows[sealedRow](ctx, db, "read the alerts' secrets", `
		SELECT id, sealed FROM push_keys UNION ALL SELECT id, sealed FROM destinations`, nil)
	if err != nil {
		return err
	}
	for _, row := range rows {
		plain, err := aead.Open(nil, nil, row.Sealed, []byte(row.ID))
		if err != nil {
			continue
		}
		// A row that has changed since it was read is under the new key already.
		err = postgres.Exec(ctx, db, "reseal an alert's secret", `
			WITH keys AS (UPDATE push_keys SET sealed = @new WHERE id = @id AND sealed = @old)
			UPDATE destinations SET sealed = @new WHERE id = @id AND sealed = @old`,
			postgres.Args{"id": row.ID, "old": row.Sealed, "new": aead.Seal(nil, nil, plain, []byte(row.ID))})
		if err != nil {
			return err
		}
	}
	return nil
}
