package secret_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

var keyA, keyB = strings.Repeat("a", 32), strings.Repeat("b", 32)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want an error with %q", err, part)
	}
}

func keyFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readKey(t *testing.T, path string) secret.Key {
	t.Helper()
	key, err := secret.ReadKey(path)
	check(t, err)
	return key
}

// wantOnlyFile expects a file with this mode, and no temporary one left beside it.
func wantOnlyFile(t *testing.T, path string, mode fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	equal(t, info.Mode(), mode)
	entries, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	equal(t, len(entries), 1)
}

func TestAKeyFileIsReadAsEditorsSaveIt(t *testing.T) {
	idA, idB := readKey(t, keyFile(t, keyA)).ID(), readKey(t, keyFile(t, keyB)).ID()
	for _, c := range []struct {
		name, content   string
		ids             []string
		hasNext, hasOld bool
	}{
		{name: "with a line end", content: keyA + "\n", ids: []string{idA}},
		{name: "with spaces and CRLF", content: "\r\n " + keyA + " \r\n", ids: []string{idA}},
		{name: "with a next key", content: keyA + "\r\nnext " + keyB + "\r\n", ids: []string{idA, idB}, hasNext: true},
		{name: "with an old key", content: keyB + "\nold  " + keyA, ids: []string{idB, idA}, hasOld: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			key := readKey(t, keyFile(t, c.content))
			equal(t, key.IDs(), c.ids)
			equal(t, key.HasNext(), c.hasNext)
			equal(t, key.HasOld(), c.hasOld)
		})
	}
}

func TestAShortKeyIsRefusedAndLeftAsItIs(t *testing.T) {
	for name, content := range map[string]string{
		"empty":               "",
		"one character short": keyA[1:],
		"padded with spaces":  keyA[1:] + "  \n",
		"a short next key":    keyA + "\nnext short",
		"a short old key":     keyA + "\nold short",
		"a short first key":   "short\nnext " + keyB,
	} {
		t.Run(name, func(t *testing.T) {
			path := keyFile(t, content)
			_, err := secret.EnsureKey(path)
			wantError(t, err, path+" is shorter than 32 characters")
			after, err := os.ReadFile(path)
			check(t, err)
			equal(t, string(after), content)
		})
	}
}

func TestAKeyFileThatCannotBeUsedIsReported(t *testing.T) {
	dir := t.TempDir()
	t.Run("missing", func(t *testing.T) {
		_, err := secret.ReadKey(filepath.Join(dir, "key"))
		equal(t, errors.Is(err, fs.ErrNotExist), true)
	})
	t.Run("a folder", func(t *testing.T) {
		_, err := secret.EnsureKey(dir)
		wantError(t, err, "cannot read the secret key")
	})
	t.Run("in a missing folder", func(t *testing.T) {
		_, err := secret.EnsureKey(filepath.Join(dir, "missing", "key"))
		wantError(t, err, "cannot make the secret key")
	})
	t.Run("gone before a rotation", func(t *testing.T) {
		wantError(t, readKey(t, keyFile(t, keyA)).Replace(filepath.Join(dir, "key")), "cannot rewrite the secret key")
	})
}

func TestReplicasThatStartAtOnceShareOnePrivateKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	keys, errs := make([]secret.Key, 8), make([]error, 8)
	var replicas sync.WaitGroup
	for i := range keys {
		replicas.Go(func() { keys[i], errs[i] = secret.EnsureKey(path) })
	}
	replicas.Wait()
	check(t, errors.Join(errs...))
	for _, key := range keys {
		equal(t, key.ID(), readKey(t, path).ID())
	}
	wantOnlyFile(t, path, 0o600)
}

func TestEachStepOfARotationIsSavedThroughALinkWithTheFilesMode(t *testing.T) {
	path, link := keyFile(t, keyA), filepath.Join(t.TempDir(), "link")
	check(t, os.Chmod(path, 0o440))
	check(t, os.Symlink(path, link))
	added := readKey(t, path).WithNext()
	for name, key := range map[string]secret.Key{"added": added, "promoted": added.Promoted(), "alone": added.Promoted().Alone()} {
		t.Run(name, func(t *testing.T) {
			check(t, key.Replace(link))
			saved := readKey(t, path)
			equal(t, saved.IDs(), key.IDs())
			equal(t, saved.HasNext(), name == "added")
			equal(t, saved.HasOld(), name == "promoted")
			wantOnlyFile(t, path, 0o440)
		})
	}
}

func seal(t *testing.T, key secret.Key) []byte {
	t.Helper()
	aead, err := key.Cipher("tokens")
	check(t, err)
	return aead.Seal(nil, nil, []byte("plain"), []byte("row 1"))
}

// opens decrypts in place, which is the hardest case for a cipher that tries two keys.
func opens(t *testing.T, key secret.Key, purpose, row string, sealed []byte) bool {
	t.Helper()
	aead, err := key.Cipher(purpose)
	check(t, err)
	sealed = slices.Clone(sealed)
	plain, err := aead.Open(sealed[:0], nil, sealed, []byte(row))
	if err != nil {
		return false
	}
	equal(t, string(plain), "plain")
	return true
}

func TestReplicasOneStepApartInARotationOpenEachOthersData(t *testing.T) {
	before := readKey(t, keyFile(t, keyA))
	added := before.WithNext()
	promoted := added.Promoted()
	after := promoted.Alone()
	for _, c := range []struct {
		name           string
		sealer, opener secret.Key
		want           bool
	}{
		{"before, then added", before, added, true},
		{"added, then before", added, before, true},
		{"added, then promoted", added, promoted, true},
		{"promoted, then added", promoted, added, true},
		{"promoted, then after", promoted, after, true},
		{"after, then promoted", after, promoted, true},
		{"the old key is gone at the end", before, after, false},
		{"the old key opens nothing new", promoted, before, false},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, opens(t, c.opener, "tokens", "row 1", seal(t, c.sealer)), c.want) })
	}
}

func TestSealedDataOpensOnlyAsItWasSealed(t *testing.T) {
	key := readKey(t, keyFile(t, keyA)).WithNext()
	sealed := seal(t, key)
	changed := slices.Clone(sealed)
	changed[len(changed)/2] ^= 1
	equal(t, bytes.Equal(sealed, seal(t, key)), false)
	for _, c := range []struct {
		name, purpose, row string
		data               []byte
		want               bool
	}{
		{"the same", "tokens", "row 1", sealed, true},
		{"another purpose", "cookies", "row 1", sealed, false},
		{"another row", "tokens", "row 2", sealed, false},
		{"one bit changed", "tokens", "row 1", changed, false},
		{"cut short", "tokens", "row 1", sealed[:5], false},
		{"empty", "tokens", "row 1", nil, false},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, opens(t, key, c.purpose, c.row, c.data), c.want) })
	}
}

// Stored data depends on these. The expected values come from another implementation of HMAC and SHA-256.
func TestDerivedKeysAndHashesAreFixed(t *testing.T) {
	key := readKey(t, keyFile(t, keyA))
	equal(t, key.ID(), "0a7cf14246f99392")
	equal(t, hex.EncodeToString(key.Derive("tokens")), "9ba4ad911a020350120ad83acf33a043ab3b56a3c5aba22656ec378b3b080610")
	equal(t, hex.EncodeToString(secret.Hash("abc")), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
}

func TestATokenIsOfItsOwnKindAlone(t *testing.T) {
	kinds := []secret.Kind{
		secret.AccessToken, secret.RefreshToken, secret.PersonalToken, secret.ListenerKey, secret.ProjectKey,
		secret.ClientSecret, secret.DeviceCode, secret.Code, secret.Link, secret.Browser,
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			token, hash := kind.New()
			equal(t, regexp.MustCompile(`^`+string(kind)+`[0-9a-z]{40}$`).MatchString(token), true)
			equal(t, hash, secret.Hash(token))
			for _, other := range kinds {
				equal(t, other.Is(token), other == kind)
			}
			second, _ := kind.New()
			equal(t, second == token, false)
		})
	}
}

func TestOnlyTheSameValuesGiveTheSameToken(t *testing.T) {
	token, hash := secret.Code.From("ab", "c")
	equal(t, hash, secret.Hash(token))
	for name, values := range map[string][]string{
		"the same": {"ab", "c"}, "split elsewhere": {"a", "bc"}, "reversed": {"c", "ab"}, "joined": {`ab" "c`}, "one more": {"ab", "c", ""},
	} {
		t.Run(name, func(t *testing.T) {
			other, _ := secret.Code.From(values...)
			equal(t, other == token, name == "the same")
		})
	}
}

func TestIDsDifferAndSortByAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ids []string
		for range 100 {
			id := secret.NewID("m_")
			equal(t, strings.HasPrefix(id, "m_"), true)
			equal(t, id == secret.NewID("m_"), false)
			ids = append(ids, id)
			time.Sleep(time.Millisecond)
		}
		equal(t, slices.IsSorted(ids), true)
	})
}
