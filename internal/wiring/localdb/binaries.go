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

// binaries returns a folder of PostgreSQL's programs: of the wanted major version, or the newest if want is "".
func binaries(ctx context.Context, want string, progress io.Writer) (string, error) {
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
		return "", missing(want, err)
	}
	return download(ctx, want, cache, "", progress)
}

func candidates() []string {
	var dirs []string
	if program, err := exec.LookPath("initdb"); err == nil {
		if program, err = filepath.EvalSymlinks(program); err == nil {
			dirs = append(dirs, filepath.Dir(program))
		}
	}
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(os.ExpandEnv(pattern))
		dirs = append(dirs, matches...)
	}
	return dirs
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

// missing says how to get the programs that could be neither found nor downloaded.
func missing(want string, cause error) error {
	if want != "" {
		return fmt.Errorf("this data folder was made by PostgreSQL %s, which is not installed (%w): "+
			"install it with `apt install postgresql-%[1]s` or `brew install postgresql@%[1]s`", want, cause)
	}
	return fmt.Errorf("PostgreSQL is not installed and could not be downloaded (%w): "+
		"install it with `apt install postgresql` or `brew install postgresql@17`, or pass --database-url", cause)
}
