package secret

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// A rotation has three steps, so that no replica meets data under a key that it lacks: WithNext, Promoted and Alone.

// WithNext adds a new key, which opens data but seals none yet.
func (k Key) WithNext() Key { return Key{material: k.material, next: newMaterial()} }

// Promoted seals with the next key, and keeps the present one to open what it sealed.
func (k Key) Promoted() Key { return Key{material: k.next, old: k.material} }

// Alone drops every key but the one that seals.
func (k Key) Alone() Key { return Key{material: k.material} }

// HasNext reports whether a rotation has taken its first step and not its second.
func (k Key) HasNext() bool { return k.next != nil }

// HasOld reports whether a rotation has taken its second step and not its third.
func (k Key) HasOld() bool { return k.old != nil }

func newMaterial() []byte { return []byte(rand.Text() + rand.Text()) }

// Replace rewrites a key file whole or not at all, with the same owner and mode.
func (k Key) Replace(path string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	owner, _ := info.Sys().(*syscall.Stat_t)
	err = k.write(path, func(fresh string) error {
		if err := errors.Join(os.Chown(fresh, int(owner.Uid), int(owner.Gid)), os.Chmod(fresh, info.Mode())); err != nil {
			return err
		}
		return os.Rename(fresh, path)
	})
	if err != nil {
		return fmt.Errorf("cannot rewrite the secret key: %w", err)
	}
	return nil
}

// write puts the key in a new file beside path, for place to move there.
func (k Key) write(path string, place func(fresh string) error) error {
	fresh, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(fresh.Name())
	content := fmt.Sprintf("%s\n", k.material)
	if k.HasNext() {
		content += fmt.Sprintf("%s%s\n", nextMark, k.next)
	} else if k.HasOld() {
		content += fmt.Sprintf("%s%s\n", oldMark, k.old)
	}
	_, err = fresh.WriteString(content)
	if err = errors.Join(err, fresh.Sync(), fresh.Close()); err != nil {
		return err
	}
	if err := place(fresh.Name()); err != nil {
		return err
	}
	// Data is about to depend on this key, so its name must survive a power cut too.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
