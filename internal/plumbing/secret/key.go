package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Key is the installation's master key. It lives in a file, never in the database.
type Key struct {
	material []byte
	// During a rotation one of these is set. It opens data, and seals none.
	next, old []byte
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
func (k Key) IDs() []string {
	var ids []string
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
			return nil, fmt.Errorf("create the cipher for %s: %w", purpose, err)
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, fmt.Errorf("create the cipher for %s: %w", purpose, err)
		}
		all = append(all, aead)
	}
	return rotatingCipher{AEAD: all[0], others: all[1:]}, nil
}

// rotatingCipher seals with one key, and opens with that one or the others.
type rotatingCipher struct {
	cipher.AEAD
	others []cipher.AEAD
}

func (c rotatingCipher) Open(dst, nonce, sealed, additionalData []byte) ([]byte, error) {
	// A failed Open may overwrite its destination, which may be the sealed data itself.
	plain, err := c.AEAD.Open(nil, nonce, sealed, additionalData)
	for i := 0; err != nil && i < len(c.others); i++ {
		plain, err = c.others[i].Open(nil, nonce, sealed, additionalData)
	}
	if err != nil {
		return nil, err
	}
	return append(dst, plain...), nil
}
