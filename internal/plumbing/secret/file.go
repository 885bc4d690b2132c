package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
)

const minKeyLength = 32

// While a rotation is under way, the key file has a second line that starts with one of these.
const (
	nextMark = "next "
	oldMark  = "old "
)

// ReadKey reads a key file.
func ReadKey(path string) (Key, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fmt.Errorf("cannot read the secret key: %w", err)
	}
	key := parseKey(string(content))
	for _, each := range key.All() {
		if len(each.material) < minKeyLength {
			return Key{}, fmt.Errorf("the secret key in %s is shorter than %d characters: make one with `openssl rand -hex 32`",
				path, minKeyLength)
		}
	}
	return key, nil
}

func parseKey(content string) Key {
	trimmed := func(text string) []byte { return []byte(strings.TrimSpace(text)) }
	content = strings.TrimSpace(content)
	if current, next, ok := strings.Cut(content, "\n"+nextMark); ok {
		return Key{material: trimmed(current), next: trimmed(next)}
	}
	if current, old, ok := strings.Cut(content, "\n"+oldMark); ok {
		return Key{material: trimmed(current), old: trimmed(old)}
	}
	return Key{material: []byte(content)}
}

func (k Key) fileContent() string {
	switch {
	case k.HasNext():
		return fmt.Sprintf("%s\n%s%s\n", k.material, nextMark, k.next)
	case k.HasOld():
		return fmt.Sprintf("%s\n%s%s\n", k.material, oldMark, k.old)
	default:
		return fmt.Sprintf("%s\n", k.material)
	}
}

// EnsureKey reads a key file, creating it first if there is none.
func EnsureKey(path string) (Key, error) {
	key, err := ReadKey(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	// A link appears whole or not at all, and never replaces the key of a process that got there first.
	err = Key{material: newMaterial()}.write(path, func(temporary string) error { return os.Link(temporary, path) })
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return Key{}, fmt.Errorf("cannot make the secret key: %w", err)
	}
	return ReadKey(path)
}

// Replace rewrites a key file whole or not at all, with the same owner and mode.
func (k Key) Replace(path string) error {
	if err := k.replace(path); err != nil {
		return fmt.Errorf("cannot rewrite the secret key: %w", err)
	}
	return nil
}

func (k Key) replace(path string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	owner, _ := info.Sys().(*syscall.Stat_t)
	return k.write(path, func(temporary string) error {
		if err := os.Chown(temporary, int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
		if err := os.Chmod(temporary, info.Mode()); err != nil {
			return err
		}
		return os.Rename(temporary, path)
	})
}

// write puts the key in a temporary file beside path, for install to move there. The errors of os name their own step and file.
func (k Key) write(path string, install func(temporary string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if _, err := file.WriteString(k.fileContent()); err != nil {
		return errors.Join(err, file.Close())
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := install(file.Name()); err != nil {
		return err
	}
	// Data is about to depend on this key, so its name must survive a power cut too.
	return disk.SyncFolder(filepath.Dir(path))
}
