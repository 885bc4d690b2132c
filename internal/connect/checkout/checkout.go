// Package checkout tells which repository, branch and project a folder belongs to.
package checkout

import (
	"context"
	"iter"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/repo"
)

// projectSetting is the git setting that names a repository's project, where its remotes cannot.
const projectSetting = "meshdeck.project"

// Checkout is a git worktree, or a folder that is in none.
type Checkout struct {
	Root string
	// Branch is empty on a detached HEAD.
	Branch string
	// remotes has each remote's repository, by the remote's name.
	remotes map[string]string
	// chosenProject is the value of projectSetting.
	chosenProject string
}

// Read describes the worktree that a folder is in. What git cannot tell stays empty.
func Read(ctx context.Context, folder string) Checkout {
	found := ReadRemotes(ctx, folder)
	if found.inRepository() {
		found.Branch = git(ctx, found.Root, "branch", "--show-current")
	}
	return found
}

// ReadRemotes is Read without the branch, which is all that Project needs, in one run of git.
func ReadRemotes(ctx context.Context, folder string) Checkout {
	for root := range Roots(folder) {
		found := Checkout{Root: root, remotes: map[string]string{}}
		settings := git(ctx, root, "config", "--get-regexp", `^(remote\..*\.url|meshdeck\.project)$`)
		for setting := range strings.Lines(settings) {
			found.addSetting(setting)
		}
		return found
	}
	return Checkout{Root: folder}
}

func (c Checkout) inRepository() bool { return c.remotes != nil }

func (c *Checkout) addSetting(setting string) {
	name, value, _ := strings.Cut(strings.TrimSpace(setting), " ")
	if name == projectSetting {
		c.chosenProject = strings.TrimSpace(value)
		return
	}
	c.remotes[strings.TrimSuffix(strings.TrimPrefix(name, "remote."), ".url")] = repo.Name(value)
}

func git(ctx context.Context, root string, args ...string) string {
	output, _ := exec.CommandContext(ctx, "git", append([]string{"-C", root}, args...)...).Output()
	return strings.TrimSpace(string(output))
}

// Name is the repository's short name, which all of its worktrees and clones share if it has a remote.
func (c Checkout) Name() string {
	if repositories := c.repositories(); len(repositories) > 0 {
		return path.Base(repositories[0])
	}
	return filepath.Base(c.Root)
}

// repositories lists those of the remotes, with origin's first.
func (c Checkout) repositories() []string {
	var repositories []string
	if origin, ok := c.remotes["origin"]; ok {
		repositories = append(repositories, origin)
	}
	for _, remote := range slices.Sorted(maps.Keys(c.remotes)) {
		repositories = append(repositories, c.remotes[remote])
	}
	return repositories
}

// Roots lists the worktrees that hold a path, the nearest first. A submodule's file is in two.
func Roots(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
				continue
			}
			if !yield(dir) {
				return
			}
		}
	}
}

// RealPath follows the symbolic links in as much of a path as exists.
func RealPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
}
