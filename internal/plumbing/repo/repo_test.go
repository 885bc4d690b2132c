package repo_test

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/meshdeck/meshdeck/internal/plumbing/repo"
)

func TestARepositoryHasOneName(t *testing.T) {
	const shop = "example.com/acme/shop"
	for address, want := range map[string]string{
		"https://example.com/acme/shop": shop, "HTTPS://Example.com/Acme/shop.git/\n": shop, "git@example.com:acme/shop.git": shop,
		"ssh://git@example.com:2222/acme/shop.git": shop, "git+ssh://example.com/acme/shop": shop, "example.com:3000/acme/shop": shop,
		"https://me:p@ss@example.com:8443/acme/shop": shop, "ssh://git@example.com:acme/shop": shop, "example.com:/acme/shop": shop,
		shop: shop, "git@example.com:1234/shop": "example.com/1234/shop", "example.com:shop.git": "example.com/shop",
		"ssh://git@[::1]:22/shop": "[::1]/shop", "file:///srv/shop.git": "/srv/shop", "/srv/shop.git": "/srv/shop", "": "",
	} {
		t.Run(address, func(t *testing.T) {
			if got := repo.Name(address); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

type pair struct {
	a, b string
	want bool
}

var manyChoices = "src/v1." + strings.Repeat("{a,b}", 90) + "/x.go"

func TestWhatAClaimCovers(t *testing.T) {
	for _, test := range []pair{
		{"web/", "web/page.go", true}, {"web", "web/a/b.go", true}, {"web", "webs/page.go", false}, {"web/page.go", "web", false},
		{"v1.2", "v1.2/a.go", true}, {`.\Web\Caf` + "e\u0301.go", "web/CAFÉ.go", true}, {"", "a.go", false}, {"*", "", false},
		{"src/**/*.ts", "src/a/b.ts", true}, {"src/**/*.ts", "src/b.TS", true}, {"src/**/*.ts", "src/b.go", false},
		{"src/*.ts", "src/a/b.ts", false}, {"packages/*/src", "packages/a/src/b.ts", true}, {"*.d/", "conf.d/a", true},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", true}, {"app/[id]/page.tsx", "app/i/page.tsx", false},
		{"app/[id]/*.tsx", "app/[id]/page.tsx", true}, {"app/[id]/*.tsx", "app/d/page.tsx", false},
		{"app/[...slug]*", "app/[...slug].tsx", true}, {"*.[ch]", "a.h", true}, {"*.[ch]", "a.o", false}, {"*.[!ch]", "a.o", true},
		{"*.{ts,tsx}", "a.tsx", true}, {"{a,b{c,d}}.go", "bd.go", true}, {"{a,b}.go", "{a,b}.go", true}, {"{{name}}/a", "name/a", false},
		{"a?.go", "a*.go", true}, {"ab.go", "a*.go", false}, {"*[", "a[", true},
		{manyChoices, "src/v1." + strings.Repeat("a", 90) + "/x.go", true}, {manyChoices, "web/x.go", false},
	} {
		t.Run(test.a+" "+test.b, func(t *testing.T) {
			if got := repo.Covers(test.a, test.b); got != test.want {
				t.Errorf("got %t, want %t", got, test.want)
			}
		})
	}
}

func TestWhichClaimsOverlap(t *testing.T) {
	for _, test := range []pair{
		{"web/", "web/page.go", true}, {"web/", "Web", true}, {"web/a.go", "web/b.go", false},
		{"src/**/*.ts", "src/a/b.ts", true}, {"src/**/*.ts", "src/**/*.go", false}, {"src/**/*.ts", "src/a/", true},
		{"src/**/*.ts", "**/a*", true}, {"src/**/*.ts", "web/**", false}, {"**/*.ts", "main.go", false}, {"**/*.yml", ".github", true},
		{"**/*.ts", "next.js/", true}, {"v1.2", "v1.2/*.go", true}, {"*.{ts,tsx}", "*.{go,templ}", false}, {"*.[ch]", "*.[ch]", true},
		{"app/[id]/page.tsx", "app/[slug]/page.tsx", false}, {"app/[id]/page.tsx", "app/*/page.tsx", true},
		{manyChoices, manyChoices, true},
	} {
		t.Run(test.a+" "+test.b, func(t *testing.T) {
			if there, back := repo.Overlap(test.a, test.b), repo.Overlap(test.b, test.a); there != test.want || back != test.want {
				t.Errorf("got %t and %t, want %t", there, back, test.want)
			}
		})
	}
}

// Each claim is tried on every file of a tree that is deep enough to hold whatever two of them share.
func TestClaimsAgreeWithTryingEveryFile(t *testing.T) {
	folders := []string{"a", "b", "ab"}
	var files []string
	for parents, depth := []string{""}, 0; depth < 5; depth++ {
		var deeper []string
		for _, parent := range parents {
			for _, folder := range folders {
				files = append(files, parent+folder, parent+folder+".x", parent+folder+".y")
				deeper = append(deeper, parent+folder+"/")
			}
		}
		parents = deeper
	}

	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	covered := map[string][]bool{}
	for range 60 {
		claim := pick("", "", "**/", "a/", "b/", "*/", "a*/", "{a,b}/") + pick("a", "b", "ab", "*", "a*", "*b", "{a,ab}", "[a]*")
		extension := pick("", ".x", ".y", ".{x,y}")
		claim += extension
		covered[claim] = make([]bool, len(files))
		for i, file := range files {
			want := doublestar.MatchUnvalidated(claim, file)
			for folder := path.Dir(file); folder != "." && extension == ""; folder = path.Dir(folder) {
				want = want || doublestar.MatchUnvalidated(claim, folder)
			}
			if covered[claim][i] = want; repo.Covers(claim, file) != want {
				t.Fatalf("Covers(%q, %q) should be %t", claim, file, want)
			}
		}
	}
	for a := range covered {
		for b := range covered {
			shared := false
			for i := range files {
				shared = shared || covered[a][i] && covered[b][i]
			}
			// A name with an extension is a file's. Only a glob for folders could also reach inside one, and that is left in doubt.
			inDoubt := repo.IsGlob(a) && repo.IsGlob(b) && strings.Contains(a, ".") != strings.Contains(b, ".")
			if got := repo.Overlap(a, b); got != shared && (shared || !inDoubt) {
				t.Errorf("Overlap(%q, %q) is %t", a, b, got)
			}
		}
	}
}
