package aitool

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAPatchsEdits(t *testing.T) {
	patch := strings.Join([]string{
		"*** Begin Patch",
		"  *** Add File: new file.go",
		"+*** Delete File: added text.go",
		"*** Update File: /elsewhere/old.go\r",
		"*** Move to: web/moved.go",
		"@@",
		" *** Delete File: context.go",
		"*** Delete File: gone.go",
		"*** End Patch",
	}, "\n")
	testkit.Equal(t, patchEdits("/repo", patch), []string{"/repo/new file.go", "/elsewhere/old.go", "/repo/web/moved.go", "/repo/gone.go"})
}

func TestAScriptsEdits(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("HOME", filepath.Join(folder, "home"))
	testkit.Check(t, files{"web/one.go": nil, "web/two.go": nil}.write(folder))
	const patch = "*** Begin Patch\n*** Add File: a\n+$(x)\n*** End Patch\n"

	for script, want := range map[string][]string{
		`echo hi > a; echo hi >> b 2> c; ls &> d`:            {"a", "b", "c", "d"},
		`cat a < b 2>&1 >/dev/null | grep '> c'`:             nil,
		"cat > a <<'END'\nrm b\nEND":                         {"a"},
		`echo > 'a b' > "c \"d\"" > e\ f > ~/g`:              {"a b", `c "d"`, "e f", "home/g"},
		`echo > $OUT; rm "$a/b" c`:                           {"c"},
		`date | sudo tee -a a b`:                             {"a", "b"},
		`sed s/x/y/ a; sed -n -e /i/p b`:                     nil,
		`sed -i s/x/y/ a; sed -Ei.safe "s/$x/y/" b`:          {"a", "b"},
		`sed -i '' -e s/x/y/ a; sed s/x/y/ --in-place b`:     {"a", "b"},
		`LC_ALL=C /usr/bin/sed -i -f script web/*.go`:        {"web/one.go", "web/two.go"},
		`rm -rf web -- -a`:                                   {"web", "-a"},
		`cp a b; mv c d`:                                     {"b", "c", "d"},
		`cp a web; cp b c new; mv x/d new/`:                  {"web/a", "new/b", "new/c", "x/d", "new/d"},
		`cp -t web a; cp -rT b web; cp c "$to"; cp $d web`:   {"web/a", "web"},
		`git mv a b; git rm --cached c; git rm -f d; git`:    {"a", "b", "d"},
		`cd web && rm a; cd ..; rm b`:                        {"web/a", "b"},
		`(cd web; rm a); x=$(cd web; rm b); rm c`:            {"web/a", "web/b", "c"},
		`cd "$there" && rm a; cd - && rm b; cd; rm c`:        nil,
		`if true; then rm a; fi; for i in 1; do >b; done`:    {"a", "b"},
		`clean() { rm a; }`:                                  nil,
		`bash -lc 'cd web; rm a'; rm b`:                      {"web/a", "b"},
		"cd web && apply_patch <<'END'\n" + patch + "END":    {"web/a"},
		"apply_patch '" + patch + "'":                        {"a"},
		`rm 'a`:                                              nil,
		`cp; mv a; sed -i; tee; sh -c; sudo; cp -t; rm ''`:   nil,
		strings.Repeat("( ", 2000):                           nil,
		"rm a; echo " + strings.Repeat("long ", maxScript/5): nil,
	} {
		t.Run(script[:min(len(script), 40)], func(t *testing.T) {
			var got []string
			for _, path := range shellEdits(folder, script) {
				got = append(got, strings.TrimPrefix(path, folder+string(os.PathSeparator)))
			}
			testkit.Equal(t, got, want)
		})
	}
}
