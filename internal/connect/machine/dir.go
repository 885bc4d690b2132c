// Package machine is what `meshdeck connect` keeps on a machine: a private folder with the sign-in, the settings and a copy of the
// program. It also calls the server under that sign-in.
package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/renameio/v2"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
)

// Dir is the folder's absolute path. Only its user may enter it, which is also all that guards the daemon's socket.
type Dir string

// Private is the mode of the folder and of the program in it.
const Private = 0o700

// DefaultDir is where the user's folder is, or would be.
func DefaultDir() (Dir, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for the plugins: %w", err)
	}
	return Dir(filepath.Join(config, "meshdeck-connect")), nil
}

// OwnDir is the folder that the running program is in. The plugins run their copy, and so need nothing from a tool's environment.
func OwnDir() (Dir, error) {
	program, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program: %w", err)
	}
	return Dir(filepath.Dir(program)), nil
}

// Path is that of a file in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Program is the copy of meshdeck that the plugins run. It stays where it is, wherever the original goes.
func (d Dir) Program() string { return d.Path("meshdeck") }

// Socket is where the daemon listens.
func (d Dir) Socket() string { return d.Path("daemon.sock") }

// Log is the daemon's.
func (d Dir) Log() string { return d.Path("daemon.log") }

// File is a JSON file in the folder that holds a T.
type File[T any] string

// Path is where the file is.
func (f File[T]) Path(dir Dir) string { return dir.Path(string(f)) }

// Read returns the zero value if there is no such file.
func (f File[T]) Read(dir Dir) (T, error) {
	var value T
	data, err := os.ReadFile(f.Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged (%w): delete it, and run `meshdeck connect`", f.Path(dir), err)
	}
	return value, nil
}

// Write replaces the file whole or not at all.
func (f File[T]) Write(dir Dir, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", f, err)
	}
	err = renameio.WriteFile(f.Path(dir), data, 0o600, renameio.WithTempDir(string(dir)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return fmt.Errorf("write %s: %w", f, err)
	}
	return nil
}

// Plugins has the setup of each tool that has a plugin, by the tool's ID.
const Plugins File[map[string]aitool.Setup] = "plugins.json"
