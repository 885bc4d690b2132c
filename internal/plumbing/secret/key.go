package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

const minKeyLength = 32

// While a rotation is under way, the key file has a second line that starts with one of these.
const (
	nextMark = "next "
	oldMark  = "old "
)

// Key is the installation's master key. It lives in a file, never in the database.
type Key struct {
	material []byte
	// During a rotation one of these is set. It opens data, and seals none.
	next, old []byte
}

// ReadKey reads a key file.
func ReadKey(path string) (key Key, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fmt.Errorf("cannot read the secret key: %w", err)
	}
	text := strings.TrimSpace(string(content))
	if before, after, ok := strings.Cut(text, "\n"+nextMark); ok {
		text, key.next = before, []byte(strings.TrimSpace(after))
	} else if before, after, ok := strings.Cut(text, "\n"+oldMark); ok {
		text, key.old = before, []byte(strings.TrimSpace(after))
	}
	key.material = []byte(strings.TrimSpace(text))
	for _, each := range key.All() {
		if len(each.material) < minKeyLength {
			return Key{}, fmt.Errorf("the secret key in %s is shorter than %d characters: make one with `openssl rand -hex 32`", path, minKeyLength)
		}
	}
	return key, nil
}

// EnsureKey reads a key file, making it first if there is none.
func EnsureKey(path string) (Key, error) {
	key, err := ReadKey(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	// A link appears whole or not at all, and never replaces the key of a process that got there first.
	err = Key{material: newMaterial()}.write(path, func(fresh string) error { return os.Link(fresh, path) })
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return Key{}, fmt.Errorf("cannot make the secret key: %w", err)
	}
	return ReadKey(path)
}

// All returns the key that seals, and then the other one of a rotation.
func (k Key) All() []Key {
	all := []Key{k.Alone()}
	for _, other := range [][]byte{k.next, k.old} {
		if other != nil {
			all = append(all, Key{material: other})
		}
	}
	return all
}

// ID names the key that seals, and reveals nothing of it.
func (k Key) ID() string { return hex.EncodeToString(k.Derive("key id")[:8]) }

// IDs names All.
func (k Key) IDs() (ids []string) {
	for _, each := range k.All() {
		ids = append(ids, each.ID())
	}
	return ids
}

// Derive returns 32 bytes that serve one purpose and reveal nothing about the others.
func (k Key) Derive(purpose string) []byte {
	mac := hmac.New(sha256.New, k.material)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Cipher returns authenticated encryption for one purpose, which opens what any of All sealed. It takes no nonce.
func (k Key) Cipher(purpose string) (cipher.AEAD, error) {
	var all []cipher.AEAD
	for _, each := range k.All() {
		block, err := aes.NewCipher(each.Derive(purpose))
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		all = append(all, aead)
	}
	return ring{all[0], all}, nil
}

type ring struct {
	cipher.AEAD
	all []cipher.AEAD
}

func (r ring) Open(dst, nonce, sealed, bound []byte) (plain []byte, err error) {
	for _, aead := range r.all {
		if plain, err = aead.Open(nil, nonce, sealed, bound); err == nil {
			return append(dst, plain...), nil
		}
	}
	return nil, err
}
