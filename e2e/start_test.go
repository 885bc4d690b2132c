package e2e_test

import (
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var packageStart = regexp.MustCompile(`(?m)^init (\S+) .* (\d+) bytes`)

// Every package starts for each hook. At about 3 MB Go collects garbage, which adds a tenth to a hook's time.
func TestPackagesAllocateLittleAsTheyStart(t *testing.T) {
	t.Parallel()
	const most = 2_800_000
	command := exec.CommandContext(t.Context(), string(program), "version")
	command.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := command.CombinedOutput()
	Check(t, err)
	total := 0
	for _, start := range packageStart.FindAllStringSubmatch(string(trace), -1) {
		bytes, err := strconv.Atoi(start[2])
		Check(t, err)
		total += bytes
	}
	if total == 0 || total > most {
		t.Errorf("packages allocate %d bytes as they start, and may %d: put the largest behind sync.OnceValue\n%s", total, most, trace)
	}
}
