package leaks

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// Credential is one of Meshdeck's own that works now, or would again once its agent or account is started.
type Credential struct {
	Hash []byte
	Kind api.CredentialKind
	// Account is whose it is, or "" if it is nobody's.
	Account string
	// Title says which it is, to its owner.
	Title string
	// ID is what its kind says, and Participant or Project where that is found.
	ID, Participant, Project string
}

// Finder returns the live credentials among some hashes.
type Finder func(ctx context.Context, hashes [][]byte) ([]Credential, error)

// ownToken is the shape of every secret.Kind. A token in capitals is as good as given away.
var ownToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i)mdk_[a-z]{2,8}_[0-9a-z]{40}`) })

// findOwn finds whatever has the shape of one of Meshdeck's credentials. A text with none costs one search for a byte.
func findOwn(text string) (found []span) {
	const mark, longest = "mdk_", 53
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], '_')
		if next < 0 {
			return found
		}
		at += next
		start := at + 1 - len(mark)
		if start < 0 || !strings.EqualFold(text[start:at+1], mark) {
			continue
		}
		if token := ownToken().FindString(text[start:min(len(text), start+longest)]); token != "" {
			found = append(found, span{start, start + len(token)})
		}
	}
}

// OwnHashes returns the stored form of whatever has the shape of one of Meshdeck's credentials in some texts.
func OwnHashes(texts ...string) (hashes [][]byte) {
	for _, text := range texts {
		for _, token := range findOwn(text) {
			hashes = append(hashes, secret.Hash(strings.ToLower(text[token.start:token.end])))
		}
	}
	return hashes
}
