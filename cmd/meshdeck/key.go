package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// keyFile is the flag that says where the secret key is.
type keyFile struct {
	SecretKeyFile string `type:"path" placeholder:"FILE" help:"The key that encrypts tokens. By default one is made in the data folder."`
}

func (k keyFile) path(where *storage) (string, error) {
	if k.SecretKeyFile != "" {
		return k.SecretKeyFile, nil
	}
	dir, err := where.ensureDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "secret.key"), nil
}

// load creates a key only in the data folder: a file that was named and is missing is a mistake.
func (k keyFile) load(where *storage) (secret.Key, error) {
	path, err := k.path(where)
	if err != nil {
		return secret.Key{}, err
	}
	if k.SecretKeyFile != "" {
		return secret.ReadKey(path)
	}
	return secret.EnsureKey(path)
}

type keyCommand struct {
	Rotate rotateCommand `cmd:"" help:"Replace the secret key, and sign nobody out. With servers running, it says when to restart them."`
}

type rotateCommand struct {
	Key keyFile `embed:""`
}

func (c rotateCommand) Run(ctx context.Context, where *storage) error {
	return where.withData(ctx, func(db *server.Database) error {
		path, err := c.Key.path(where)
		if err != nil {
			return err
		}
		rotation, err := db.RotateKey(ctx, path)
		if err != nil {
			return err
		}
		if rotation.Behind > 0 {
			fmt.Printf("Step %d of 3 is done. Restart each server with the new %s (%d to go), then run this again.\n",
				rotation.Step, path, rotation.Behind)
			return nil
		}
		fmt.Printf("The key is rotated: %s holds only the new one, and the old one opens nothing in the database.\n", path)
		return nil
	})
}
