package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const minKeyLength = 32

// Key is the installation's master key. It lives in a file, never in the database.
type Key struct{ material []byte }

// ReadKey reads a key file.
func ReadKey(path string) (Key, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fmt.Errorf("cannot read the secret key: %w", err)
	}
	material := strings.TrimSpace(string(content))
	if len(material) < minKeyLength {
		return Key{}, fmt.Errorf("the secret key in %s is shorter than %d characters: make one with `openssl rand -hex 32`", path, minKeyLength)
	}
	return Key{[]byte(material)}, nil
}

// EnsureKey reads a key file, making it first if there is none.
func EnsureKey(path string) (Key, error) {
	key, err := ReadKey(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	fresh, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return Key{}, fmt.Errorf("cannot make the secret key: %w", err)
	}
	defer os.Remove(fresh.Name())
	_, err = fmt.Fprintln(fresh, rand.Text()+rand.Text())
	if err = errors.Join(err, fresh.Sync(), fresh.Close()); err == nil {
		// A link appears whole or not at all, and never replaces the key of a process that got there first.
		err = os.Link(fresh.Name(), path)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return Key{}, fmt.Errorf("cannot make the secret key: %w", err)
	}
	return ReadKey(path)
}

// Derive returns 32 bytes that serve one purpose and reveal nothing about the others.
func (k Key) Derive(purpose string) []byte {
	mac := hmac.New(sha256.New, k.material)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Cipher returns authenticated encryption for one purpose. It takes no nonce.
func (k Key) Cipher(purpose string) (cipher.AEAD, error) {
	block, err := aes.NewCipher(k.Derive(purpose))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
