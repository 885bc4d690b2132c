// Package secret creates ids, bearer tokens and the keys that protect data at rest.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"strings"
	"time"
)

// Kind is the recognisable prefix of a token, which lets scanners and people tell what leaked.
type Kind string

// Every kind of token that Meshdeck hands out.
const (
	AccessToken   Kind = "mdk_at_"
	RefreshToken  Kind = "mdk_rt_"
	PersonalToken Kind = "mdk_pat_"
	ListenerKey   Kind = "mdk_key_"
	ProjectKey    Kind = "mdk_prj_"
	ClientSecret  Kind = "mdk_client_"
	DeviceCode    Kind = "mdk_dev_"
	Code          Kind = "mdk_code_"
	Link          Kind = "mdk_link_"
	Browser       Kind = "mdk_web_"
)

// alphabet is in ASCII order, so that ids sort by age.
var alphabet = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// New returns a token of this kind and the hash under which to store it.
func (k Kind) New() (token string, hash []byte) {
	var random [25]byte
	_, _ = rand.Read(random[:])
	token = string(k) + alphabet.EncodeToString(random[:])
	return token, Hash(token)
}

// From returns the token that some values stand for, so that a repeated request gets the same one. Together they must be unguessable.
func (k Kind) From(values ...string) (token string, hash []byte) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", values))
	token = string(k) + alphabet.EncodeToString(sum[:25])
	return token, Hash(token)
}

// Is reports whether token claims to be of this kind.
func (k Kind) Is(token string) bool { return strings.HasPrefix(token, string(k)) }

// Hash is a token's stored form. Tokens are random, so a fast hash is enough.
func Hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// NewID returns an unguessable id. Its leading time keeps index inserts close together.
func NewID(prefix string) string {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	_, _ = rand.Read(id[6:])
	return prefix + alphabet.EncodeToString(id[:])
}
