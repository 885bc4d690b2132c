package localdb

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const oldestMajor = 14

// installPatterns are where Debian, Red Hat, Homebrew, Postgres.app and conda put PostgreSQL's programs.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
	"$CONDA_PREFIX/bin",
}

var versionOutput = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findBinaries returns a folder of PostgreSQL's programs: of the wanted major version, or the newest if want is "".
func findBinaries(ctx context.Context, want string, progress io.Writer) (string, error) {
	best, bestMajor := "", oldestMajor-1
	for _, dir := range candidates() {
		major := majorOf(ctx, dir)
		if strconv.Itoa(major) == want {
			return dir, nil
		}
		if want == "" && major > bestMajor {
			best, bestMajor = dir, major
		}
	}
	if best != "" {
		return best, nil
	}
	cache, err := cacheDir()
	if err != nil {
		return "", notInstalled(want, err)
	}
	return download(ctx, want, cache, "", progress)
}

func candidates() []string {
	var dirs []string
	if dir := dirOnPath(); dir != "" {
		dirs = append(dirs, dir)
	}
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(os.ExpandEnv(pattern))
		dirs = append(dirs, matches...)
	}
	return dirs
}

// dirOnPath is the real folder of the initdb that PATH finds, or "".
func dirOnPath() string {
	link, err := exec.LookPath("initdb")
	if err != nil {
		return ""
	}
	program, err := filepath.EvalSymlinks(link)
	if err != nil {
		return ""
	}
	return filepath.Dir(program)
}

// majorOf returns 0 for a folder that holds no working server.
func majorOf(ctx context.Context, dir string) int {
	out, _ := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	match := versionOutput.FindSubmatch(out)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}

// notInstalled says how to get the programs that could be neither found nor downloaded.
func notInstalled(want string, cause error) error {
	if want != "" {
		return fmt.Errorf("this data folder was made by PostgreSQL %s, which is not installed (%w): "+
			"install it with `apt install postgresql-%[1]s` or `brew install postgresql@%[1]s`", want, cause)
	}
	return fmt.Errorf("PostgreSQL is not installed and could not be downloaded (%w): "+
		"install it with `apt install postgresql` or `brew install postgresql@17`, or pass --database-url", cause)
}
