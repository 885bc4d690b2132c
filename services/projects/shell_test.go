package projects

import "testing"

func FuzzALineThatPrintsAFileNeverPassesForAPlainTest(f *testing.F) {
	for _, rest := range []string{"go test ./...", "> out", "A[1]=x B+=(y) pytest", "<<E\nx\nE", "! time (f() { :; }) |& tail", `""`, "'"} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if line := "cat .env && " + rest; !readShellLine(line, line).mayPrintMore {
			t.Errorf("the output of %q would be kept", line)
		}
	})
}
